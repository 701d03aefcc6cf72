#pragma once

#include "editor/edited_job.h"
#include "editor/plan_runner.h"
#include "plan/terrain/graph_planner.h"

namespace kiln {

// A node cannot be computed.
class NodeError : public InputError {
 public:
  NodeError(std::string node, std::string_view cause) : InputError("{}", cause), node_(std::move(node)) {}
  JobFault fault() const { return {node_, "", what()}; }

 private:
  std::string node_;
};

// The job's own size, or less, so that no side has more samples than `longest`.
Size reduced_size(const MapGrid& grid, int longest);

// Computes a job's nodes over a window of one grid. Everything here throws NodeError and Interrupted.
class NodeSampler {
 public:
  struct Options {
    Size size;
    // By default the whole grid.
    std::optional<Rect> window;
    GraphPlanner::Quality quality = GraphPlanner::Quality::kExact;
  };

  // `wanted` lists what will be asked for, so that what those share is computed once.
  NodeSampler(const EditedJob& job, const PreviewEngine& engine, const Options& options,
              const std::vector<NodePort>& wanted, std::stop_token stop);

  const MapGrid& grid() const { return grid_; }
  const Rect& window() const { return window_; }

  // Returns false as soon as it seems that the deadline would pass.
  bool compute(const std::vector<NodePort>& ports, Clock::time_point deadline = Clock::time_point::max());
  // Whether the cache has room for what they need. Erosion needs the whole map, however small the window.
  bool has_room_for(const std::vector<NodePort>& ports);

  // Each computes the port if it has to. Points and lines come as a list, which may reach beyond the window.
  Image read(NodePort port);
  // It changes whenever the values do.
  Hash name(NodePort port);

 private:
  bool is_list(NodePort port) const;
  PlanRunner::Area area_of(NodePort port);
  std::vector<PlanRunner::Area> areas_of(const std::vector<NodePort>& ports);
  [[noreturn]] void blame(const StageError& error) const;

  const TerrainBake& bake_;
  const PreviewEngine& engine_;
  MapGrid grid_;
  Rect window_;
  Plan plan_;
  StageList stages_;
  GraphPlanner planner_;
  PlanRunner runner_;
  std::map<NodePort, PlanRunner::Area> areas_;
};

}  // namespace kiln
