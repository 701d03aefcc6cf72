#include "server/workers/worker_roster.h"

#include <algorithm>

namespace kiln {

WorkerRoster::WorkerRoster(JobTable& table) : table_(table) {
  for (KnownWorker& worker : table.workers()) add(std::move(worker));
}

const KnownWorker& WorkerRoster::admit(const v1::Hello& hello, const std::function<bool(int64_t)>& is_connected) {
  const std::string& run = hello.profile().run();
  const std::string& identity = hello.identity().empty() ? run : hello.identity();
  KnownWorker* match = nullptr;
  for (auto entry = by_identity_.lower_bound({identity, 0}); entry != by_identity_.end() && entry->first == identity;
       ++entry) {
    KnownWorker& known = workers_.at(entry->second);
    if (known.run == run) return known;
    const bool preferred = match == nullptr || known.run == hello.crashed_run();
    if (preferred && !is_connected(known.id)) match = &known;
  }
  if (match == nullptr) {
    const int64_t id = workers_.empty() ? 1 : workers_.rbegin()->first + 1;
    if (std::ssize(workers_) >= JobTable::kMostWorkers) forget_oldest(is_connected);
    match = &add({.id = id, .identity = identity});
  }
  match->run = run;
  if (hello.after_clean_exit()) match->drained = false;
  unsaved_.insert(match->id);
  return *match;
}

void WorkerRoster::set_drained(int64_t id, bool drained) {
  KnownWorker changed = workers_.at(id);
  changed.drained = drained;
  table_.set_drained(changed);
  workers_[id] = std::move(changed);
}

void WorkerRoster::save() {
  if (unsaved_.empty()) return;
  std::vector<KnownWorker> changed;
  changed.reserve(unsaved_.size());
  for (const int64_t id : unsaved_) changed.push_back(workers_.at(id));
  table_.save_workers(changed);
  unsaved_.clear();
}

KnownWorker& WorkerRoster::add(KnownWorker worker) {
  by_identity_.emplace(worker.identity, worker.id);
  KnownWorker& added = workers_[worker.id];
  added = std::move(worker);
  return added;
}

void WorkerRoster::forget_oldest(const std::function<bool(int64_t)>& is_connected) {
  const auto oldest = std::ranges::find_if(
      workers_, [&](const auto& entry) { return !entry.second.drained && !is_connected(entry.first); });
  if (oldest == workers_.end()) return;
  by_identity_.erase({oldest->second.identity, oldest->first});
  unsaved_.erase(oldest->first);
  workers_.erase(oldest);
}

}  // namespace kiln
