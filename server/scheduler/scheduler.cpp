// Jobs, leases and results.
#include "server/scheduler/scheduler.h"

#include <algorithm>

namespace kiln {
namespace {

constexpr size_t kScenesPerWorker = 3;

}  // namespace

void Scheduler::add_job(JobId id, TaskGraph graph, JobTerms terms) {
  ScheduledJob& job = jobs_.emplace(id, ScheduledJob(id, std::move(graph), std::move(terms))).first->second;
  job.plan_number = ++plans_;
  join_share(job);
  abandon(job, job.frames.drop_frames(job.graph.plan(), job.terms.left_out).stages);
}

void Scheduler::set_priority(JobId id, int priority) {
  ScheduledJob& job = jobs_.at(id);
  job.terms.priority = priority;
  join_share(job);
}

void Scheduler::note_done(JobId id) {
  for (auto& [other, job] : jobs_) job.terms.after.erase(id);
}

void Scheduler::join_share(ScheduledJob& job) {
  const std::pair key(job.terms.owner, job.terms.priority);
  job.share = shares_[key].lock();
  if (job.share) return;
  std::erase_if(shares_, [](const auto& entry) { return entry.second.expired(); });
  shares_[key] = job.share = std::make_shared<OwnerShare>();
}

void Scheduler::remove_job(JobId id) {
  const auto job = jobs_.find(id);
  if (job == jobs_.end()) return;
  // A lease is written out from its job's plan.
  std::erase_if(orders_, [&](const Order& one) { return one.kind == Order::Kind::kLease && one.lease.id.job == id; });
  for (auto& [run, lost] : lost_runs_) std::erase_if(lost.tasks, [&](const TaskId& task) { return task.job == id; });
  for (const auto& [task, holders] : std::map(job->second.holders)) {
    for (const WorkerId holder : holders) release(holder, {id, task});
  }
  for (int task = 0; task < job->second.graph.size(); ++task) unpin(job->second, task);
  jobs_.erase(job);
}

void Scheduler::set_paused(JobId id, bool paused) {
  const auto job = jobs_.find(id);
  if (job == jobs_.end()) return;
  job->second.terms.paused = paused;
  if (!paused) return;
  for (const auto& [worker_id, worker] : workers_) release_waiting(worker_id, id);
}

void Scheduler::set_drained(WorkerId id, bool drained) {
  const auto worker = workers_.find(id);
  if (worker == workers_.end()) return;
  worker->second.drained = drained;
  if (drained) release_waiting(id);
}

void Scheduler::adopt(WorkerId id, const Lease& lease) {
  const auto worker = workers_.find(id);
  if (worker == workers_.end()) return;
  const auto entry = jobs_.find(lease.id.job);
  const int task = lease.id.task;
  if (entry != jobs_.end() && entry->second.queued.contains(task)) {
    const ScheduledJob& job = entry->second;
    const bool fits = has_room(worker->second) && can_run(worker->second, job) && !job.failure && job.unchecked.empty();
    if (fits && job.graph.inputs_done(task) && job.name_of(task) == lease.name) {
      grant(*worker, *entry, task);
      return;
    }
  }
  orders_.push_back({Order::Kind::kRelease, id, lease});
}

void Scheduler::hear_from(WorkerId id, bool draining, std::string away, std::string trouble) {
  const auto worker = workers_.find(id);
  if (worker == workers_.end()) return;
  worker->second.heard = now_;
  worker->second.draining |= draining;
  worker->second.away = std::move(away);
  worker->second.trouble = std::move(trouble);
}

void Scheduler::pulse(WorkerId id, const Lease& lease, int64_t checkpoints) {
  Held* held = find_held(id, lease);
  if (held == nullptr || held->checkpoints == checkpoints) return;
  held->checkpoints = checkpoints;
  held->progressed = now_;
}

bool Scheduler::claim(WorkerId id, const Lease& lease, double seconds, double setup_seconds) {
  if (!holds(id, lease)) return false;
  ScheduledJob& job = jobs_.at(lease.id.job);
  const int task = lease.id.task;
  job.committing.emplace(task, lease.name);
  drop(id, lease.id);
  while (job.holders.contains(task)) release(job.holders.at(task).back(), lease.id);
  job.tally.time_task(job.graph, task, seconds);
  if (job.uses_scene(task)) job.setup = std::max(job.setup.value_or(FarmTime()), FarmTime(setup_seconds));
  ScheduledWorker& worker = workers_.at(id);
  ++worker.completed;
  worker.throughput.count(now_);
  throughput_.count(now_);
  settle_blame(job, task, worker.profile.name());
  return true;
}

void Scheduler::commit(WorkerId id, const Lease& lease, const StoredResult& result) {
  const auto job = jobs_.find(lease.id.job);
  if (job != jobs_.end()) {
    std::map<int, Hash>& committing = job->second.committing;
    if (const auto claim = committing.find(lease.id.task); claim != committing.end() && claim->second == lease.name) {
      committing.erase(claim);
      finish(job->second, lease.id.task, result, false);
    }
  }
  // The job may have been retried meanwhile, and the worker given the task again.
  if (workers_.contains(id) && !holds(id, lease)) orders_.push_back({Order::Kind::kRelease, id, lease, true});
}

bool Scheduler::holds(WorkerId id, const Lease& lease) const {
  const auto worker = workers_.find(id);
  return worker != workers_.end() &&
         std::ranges::find(worker->second.leases, lease, &Held::lease) != worker->second.leases.end();
}

void Scheduler::advance(FarmTime elapsed) {
  now_ += elapsed;
  for (auto& [id, job] : jobs_) {
    if (!job.holders.empty() || !job.committing.empty()) job.tally.add_busy_time(elapsed.count());
  }
  expire();
}

Scheduler::Held* Scheduler::find_held(WorkerId id, const Lease& lease) {
  return holds(id, lease) ? &*std::ranges::find(workers_.at(id).leases, lease, &Held::lease) : nullptr;
}

void Scheduler::grant(WorkerEntry& worker, JobEntry& job, int task) {
  ScheduledJob& granted = job.second;
  const Lease lease{{job.first, task}, granted.name_of(task)};
  const bool alone = granted.is_suspect(task);
  if (alone) granted.reserved_worker = 0;
  granted.queued.erase(task);
  granted.holders[task].push_back(worker.first);
  granted.last_lease = granted.share->last_lease = ++grants_;
  ++granted.share->leases;
  granted.task_bytes = granted.tally.bytes_per_cell() * static_cast<double>(granted.graph.cells_of(task));
  reserved_ += granted.task_bytes;
  worker.second.leases.push_back({.lease = lease, .granted = now_, .alone = alone, .is_brief = granted.is_brief(task)});
  if (worker.second.leases.back().is_brief) ++worker.second.brief_leases;

  if (worker.second.turn.job != job.first && granted.uses_scene(task)) worker.second.turn = {job.first, now_};
  std::vector<size_t>& scenes = worker.second.scenes;
  if (!worker.second.has_scene(granted.scene)) scenes.push_back(granted.scene);
  if (scenes.size() > kScenesPerWorker) scenes.erase(scenes.begin());
  orders_.push_back({Order::Kind::kLease, worker.first, lease});
}

Lease Scheduler::drop(WorkerId id, TaskId task) {
  std::vector<Held>& leases = workers_.at(id).leases;
  const auto held = std::ranges::find(leases, task, [](const Held& each) { return each.lease.id; });
  const Lease lease = held->lease;
  if (held->is_brief) --workers_.at(id).brief_leases;
  leases.erase(held);

  ScheduledJob& job = jobs_.at(task.job);
  const auto holders = job.holders.find(task.task);
  std::erase(holders->second, id);
  if (!holders->second.empty()) return lease;
  job.holders.erase(holders);
  if (job.committing.contains(task.task)) return lease;
  if (job.needs(task.task)) {
    job.queued.insert(task.task);
  } else {
    job.graph.put_back(task.task);
  }
  return lease;
}

void Scheduler::release(WorkerId id, TaskId task) { orders_.push_back({Order::Kind::kRelease, id, drop(id, task)}); }

void Scheduler::release_waiting(WorkerId id, std::optional<JobId> job) {
  for (const Held& held : std::vector(workers_.at(id).leases)) {
    if (!held.checkpoints && (!job || job == held.lease.id.job)) release(id, held.lease.id);
  }
}

}  // namespace kiln
