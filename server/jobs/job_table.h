#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "proto/farm.pb.h"
#include "server/store/result_store.h"

namespace kiln {

class Database;
struct JobViews;
namespace v1 {
class JobOutline;
class TileSheet;
}  // namespace v1

struct KnownWorker {
  int64_t id = 0;
  std::string identity;
  // Its latest.
  std::string run;
  bool drained = false;
};

// The jobs that a coordinator has accepted, and the workers that it has met, in SQLite. A write survives a kill once it
// returns, and power loss after sync(), so that the coordinator need not hold its lock while it waits for the disk.
class JobTable {
 public:
  // Most workers that leave are never heard of again, so the oldest are forgotten unless they are drained.
  static constexpr int64_t kMostWorkers = 100'000;

  // An empty path keeps the jobs in memory.
  explicit JobTable(const std::filesystem::path& file);
  ~JobTable();

  void sync();
  bool needs_sync() const;
  void copy_to(const std::filesystem::path& file);

  // An id is never used twice.
  JobId add(const v1::JobSpec& spec, const v1::JobStatus& status);
  void update(const v1::JobStatus& status);
  // The views are left out if the disk is full. The outputs then stand in for them.
  void end(const v1::JobStatus& status, const v1::JobOutcome& outcome, const JobViews* views = nullptr);
  void remove(JobId id);
  void save_workers(std::span<const KnownWorker> workers);
  // The same for one worker, and even on a full disk.
  void set_drained(const KnownWorker& worker);

  std::optional<JobId> find(const std::string& key);
  std::vector<v1::JobStatus> statuses();
  v1::JobSpec spec(JobId id);
  v1::JobOutcome outcome(JobId id);
  std::optional<v1::JobOutline> outline(JobId id);
  std::optional<v1::TileSheet> sheet(JobId id, int stage);
  std::vector<KnownWorker> workers();

 private:
  // Fetching, cancelling and removing jobs are how a full disk gets room, so a reserve file gives way to those writes.
  void write_even_if_full(const std::function<void()>& write);
  void refill_reserve() const;

  std::unique_ptr<Database> database_;
  std::filesystem::path reserve_;
};

}  // namespace kiln
