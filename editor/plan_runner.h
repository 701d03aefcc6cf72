#pragma once

#include <map>
#include <set>

#include "core/error.h"
#include "core/stage.h"
#include "core/waiting.h"
#include "wire/versions.h"

namespace kiln {

class PreviewCache;

// A kernel refused its input.
class StageError : public InputError {
 public:
  StageError(std::string label, std::string_view cause) : InputError("{}", cause), label_(std::move(label)) {}
  const std::string& label() const { return label_; }

 private:
  std::string label_;
};

// What all previews share.
struct PreviewEngine {
  PreviewCache& cache;
  EngineVersion version;
};

// Runs just the tasks of a terrain's plan that some of its cells need, on this machine and with no coordinator between.
// The plan may gain stages meanwhile. Everything here throws StageError, and Interrupted once a stop is requested.
class PlanRunner {
 public:
  struct Area {
    int stage = 0;
    Rect cells;
  };

  // `imports` has the tiles that the plan is given.
  PlanRunner(const Plan& plan, const PreviewEngine& engine, BlobSource& imports, std::stop_token stop)
      : plan_(plan), engine_(engine), imports_(imports), stop_(std::move(stop)) {}

  // Returns false as soon as it seems that the deadline would pass. What has been computed by then is kept.
  bool compute(std::span<const Area> areas, Clock::time_point deadline);
  // The most cells that the areas need of any one stage.
  int64_t largest_stage(std::span<const Area> areas) const;

  // These three are for an area that has been computed.
  Image read(const Area& area);
  Image read_lists(const Area& area);
  // It changes whenever the cells do.
  Hash name(const Area& area) const;

 private:
  struct Task {
    int stage = 0;
    int tile = 0;
    Hash name;
  };
  struct Result {
    Hash task;
    Hash tile;
  };
  using TilesByStage = std::map<int, std::set<int>>;

  TilesByStage missing_tiles(std::span<const Area> areas) const;
  std::vector<Task> name_tasks(int stage, const std::set<int>& tiles) const;
  void run_all(const std::vector<Task>& tasks);
  Blob run(int index, int tile);
  Blob load(int stage, int tile);
  const Hash& name_of(int stage, int tile) const;

  const Plan& plan_;
  const PreviewEngine& engine_;
  BlobSource& imports_;
  std::stop_token stop_;
  std::map<std::pair<int, int>, Result> results_;
  // By task, so that each node after a faulty one does not try it again.
  std::map<Hash, std::exception_ptr> failures_;
};

}  // namespace kiln
