#pragma once

#include <functional>
#include <map>
#include <set>

#include "server/jobs/job_table.h"

namespace kiln {

// Gives each worker an id that lasts through restarts of either end, and remembers which are drained. No id is given
// to two workers.
class WorkerRoster {
 public:
  explicit WorkerRoster(JobTable& table);

  // Machines that were cloned share an identity, and are told apart by their runs while both are connected.
  const KnownWorker& admit(const v1::Hello& hello, const std::function<bool(int64_t id)>& is_connected);
  // Changes nothing if it throws.
  void set_drained(int64_t id, bool drained);
  // Stores what admit() has changed, with one sync. A worker is let in even when this fails.
  void save();

 private:
  KnownWorker& add(KnownWorker worker);
  void forget_oldest(const std::function<bool(int64_t id)>& is_connected);

  JobTable& table_;
  std::map<int64_t, KnownWorker> workers_;
  std::set<std::pair<std::string, int64_t>> by_identity_;
  std::set<int64_t> unsaved_;
};

}  // namespace kiln
