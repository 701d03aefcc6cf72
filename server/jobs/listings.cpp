#include "server/jobs/listings.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "core/error.h"
#include "core/text.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

bool mentions(const std::string& name, const ListQuery& query) {
  return query.text.empty() || strcasestr(name.c_str(), query.text.c_str()) != nullptr;
}

bool is_on_page(int match, const ListQuery& query) {
  return match >= query.offset && match - query.offset < query.count;
}

std::string_view state_of(const Scheduler& scheduler, const ScheduledWorker& worker) {
  if (worker.drained && worker.leases.empty()) return "drained";
  if (!worker.takes_work()) return "draining";
  if (scheduler.is_set_aside(worker)) return "set aside";
  return worker.leases.empty() ? "idle" : "busy";
}

void describe(const std::vector<int>& tasks, v1::History& history) {
  history.set_period_seconds(Throughput::kPeriod.count());
  history.mutable_tasks()->Assign(tasks.begin(), tasks.end());
}

v1::WorkerDetail worker_detail(const JobRegistry& registry, const Scheduler& scheduler, WorkerId id) {
  const ScheduledWorker& worker = scheduler.workers().at(id);
  v1::WorkerDetail detail;
  *detail.mutable_status() = worker_status(scheduler, id);
  describe(worker.throughput.history(scheduler.now()), *detail.mutable_history());
  detail.set_last_failure(worker.last_failure);
  if (worker.leases.empty()) return detail;
  const auto [job, task] = worker.leases.front().lease.id;
  const TaskGraph& graph = scheduler.jobs().at(job).graph;
  detail.set_job(job);
  detail.set_job_name(registry.stored_statuses().at(job).name());
  detail.set_stage(printable_line(graph.plan().stages[graph.place(task).stage].label));
  return detail;
}

}  // namespace

v1::JobList search_jobs(const JobRegistry& registry, const Scheduler& scheduler, const ListQuery& query) {
  v1::JobList list;
  std::map<v1::JobState, int> counts;
  int matches = 0;
  for (const auto& [id, stored] : registry.stored_statuses() | std::views::reverse) {
    if (!mentions(stored.name(), query) && query.text != std::to_string(id)) continue;
    const v1::JobState state = registry.state_of(stored);
    ++counts[state];
    if (!query.state.empty() && query.state != state_name(state)) continue;
    if (is_on_page(matches++, query)) *list.add_jobs() = registry.status(id);
  }
  list.set_matches(matches);
  for (const auto& [state, count] : counts) (*list.mutable_counts())[std::string(state_name(state))] = count;
  list.set_workers(static_cast<int>(scheduler.workers().size()));
  return list;
}

v1::WorkerList search_workers(const JobRegistry& registry, const Scheduler& scheduler, const ListQuery& query) {
  v1::WorkerList list;
  int matches = 0;
  for (const auto& [id, worker] : scheduler.workers()) {
    list.set_threads(list.threads() + worker.profile.threads());
    if (!worker.leases.empty()) list.set_busy(list.busy() + 1);
    const bool match = mentions(worker.profile.name(), query) || mentions(worker.profile.cpu_class(), query) ||
                       query.text == state_of(scheduler, worker);
    if (match && is_on_page(matches++, query)) *list.add_workers() = worker_detail(registry, scheduler, id);
  }
  list.set_matches(matches);
  list.set_connected(static_cast<int>(scheduler.workers().size()));
  describe(scheduler.throughput().history(scheduler.now()), *list.mutable_history());
  return list;
}

v1::WorkerStatus worker_status(const Scheduler& scheduler, WorkerId id) {
  const auto found = scheduler.workers().find(id);
  if (found == scheduler.workers().end()) throw InputError("there is no worker {}", id);
  const ScheduledWorker& worker = found->second;
  v1::WorkerStatus status;
  status.set_id(id);
  *status.mutable_profile() = worker.profile;
  // Whoever knows a run can take its place.
  status.mutable_profile()->clear_run();
  status.set_state(std::string(state_of(scheduler, worker)));
  status.set_leases(static_cast<int>(worker.leases.size()));
  status.set_completed(worker.completed);
  status.set_failed(worker.failed);
  return status;
}

v1::WorkerPage worker_page(const Scheduler& scheduler, WorkerId after) {
  v1::WorkerPage page;
  auto entry = scheduler.workers().upper_bound(after);
  for (; entry != scheduler.workers().end() && page.workers_size() < limits::kPageEntries; ++entry) {
    *page.add_workers() = worker_status(scheduler, entry->first);
  }
  return page;
}

}  // namespace kiln
