// Workers that come, go, fail and fall silent.
#include <fmt/core.h>

#include <algorithm>

#include "server/scheduler/scheduler.h"

namespace kiln {
namespace {

constexpr FarmTime kExpiryPeriod{0.25};
// How long a lost worker has to come back and say whether it crashed.
constexpr FarmTime kTimeToExplain{600};

}  // namespace

void Scheduler::connect(WorkerId id, v1::WorkerProfile profile) {
  dismiss_run(profile.run());
  // Only the connection was lost, which is not its tasks' doing.
  if (const auto lost = lost_runs_.extract(profile.run())) strike(lost.mapped(), -1, "");
  slots_ += profile.slots();
  workers_[id] = {.profile = std::move(profile), .heard = now_};
}

void Scheduler::disconnect(WorkerId id) {
  const auto found = workers_.find(id);
  if (found == workers_.end()) return;
  const ScheduledWorker& worker = found->second;
  LostRun lost{.worker = worker.profile.name(), .when = now_};
  while (!worker.leases.empty()) {
    lost.tasks.push_back(worker.leases.back().lease.id);
    drop(id, lost.tasks.back());
    ++counters_.retries;
  }
  strike(lost, 1, "was killed or cut off, as happens when memory runs out");
  if (!lost.tasks.empty()) lost_runs_[worker.profile.run()] = std::move(lost);
  slots_ -= worker.profile.slots();
  departed_ = {.profile = worker.profile, .heard = now_};
  workers_.erase(found);
}

void Scheduler::report_crash(const std::string& run, const std::string& cause) {
  dismiss_run(run);
  const auto lost = lost_runs_.extract(run);
  if (!lost) return;
  strike(lost.mapped(), kCrashStrikes - 1, fmt::format("crashed ({})", cause));
  // With one task there is no doubt which failed, so the worker can be blamed if another runs it.
  if (const std::vector<TaskId>& tasks = lost.mapped().tasks; tasks.size() == 1 && jobs_.contains(tasks[0].job)) {
    jobs_.at(tasks[0].job).troubles[tasks[0].task].failed_on.insert(lost.mapped().worker);
  }
}

void Scheduler::fail(WorkerId id, const Lease& lease, v1::Fault fault, const std::string& message) {
  if (!holds(id, lease)) return;
  release(id, lease.id);
  if (fault == v1::FAULT_RETURNED) return;
  ++counters_.retries;
  ScheduledJob& job = jobs_.at(lease.id.job);
  if (fault == v1::FAULT_MISSING_BLOB || job.failure) return;
  if (fault == v1::FAULT_BAD_INPUT) {
    give_up(job, {lease.id.task, message, true});
    return;
  }
  note_failure(id, message);
  const ScheduledWorker& worker = workers_.at(id);
  ScheduledJob::Trouble& trouble = job.troubles[lease.id.task];
  trouble.failed_on.insert(worker.profile.name());
  if (++trouble.errors < kErrorLimit) return;
  give_up(job, {lease.id.task, fmt::format("{} failed {} times, last on {}: {}", job.describe(lease.id.task),
                                           trouble.errors, worker.profile.name(), message)});
}

void Scheduler::give_up(ScheduledJob& job, ScheduledJob::Failure failure) {
  const int stage = job.graph.place(failure.task).stage;
  if (job.demand.is_abandoned(stage)) return;
  const JobFrames::Loss loss =
      job.frames.count() > 1 ? job.frames.drop_stage(job.graph.plan(), stage) : JobFrames::Loss();
  if (loss.stages.empty() || std::ssize(loss.frames) == job.frames.count()) {
    job.failure = std::move(failure);
    return;
  }
  for (const int frame : loss.frames) job.failed_frames[frame] = job.partial_failures.size();
  job.partial_failures.push_back(std::move(failure));
  abandon(job, loss.stages);
}

void Scheduler::abandon(ScheduledJob& job, std::span<const int> stages) {
  for (const int stage : stages) {
    job.demand.abandon(job.graph, stage);
    for (const int task : job.graph.tasks_of(stage)) {
      if (job.graph.is_done(task)) continue;
      ++job.abandoned_tasks;
      job.tally.abandon(job.graph, task);
      while (job.holders.contains(task)) release(job.holders.at(task).back(), {job.id, task});
    }
  }
  follow_demand(job);
}

void Scheduler::note_failure(WorkerId id, std::string reason) {
  ScheduledWorker& worker = workers_.at(id);
  ++worker.failed;
  worker.last_failure = std::move(reason);
}

bool Scheduler::is_set_aside(const ScheduledWorker& worker) const {
  const auto reputation = reputations_.find(worker.profile.name());
  return reputation != reputations_.end() && now_ < reputation->second.aside_until;
}

void Scheduler::dismiss(WorkerId id) {
  disconnect(id);
  orders_.push_back({Order::Kind::kDismiss, id});
}

void Scheduler::dismiss_run(const std::string& run) {
  const auto stale =
      std::ranges::find_if(workers_, [&](const auto& entry) { return entry.second.profile.run() == run; });
  if (stale != workers_.end()) dismiss(stale->first);
}

void Scheduler::strike(const LostRun& run, int strikes, const std::string& cause) {
  for (const auto& [job_id, task] : run.tasks) {
    const auto found = jobs_.find(job_id);
    if (found == jobs_.end() || found->second.failure || found->second.graph.is_done(task)) continue;
    ScheduledJob& job = found->second;
    job.troubles[task].strikes += strikes;
    if (job.troubles[task].strikes < kStrikeLimit) continue;
    give_up(job, {task, fmt::format("{} keeps taking workers down: the last one, {}, {}", job.describe(task),
                                    run.worker, cause)});
  }
}

void Scheduler::settle_blame(ScheduledJob& job, int task, const std::string& succeeded_on) {
  if (const auto own = reputations_.find(succeeded_on); own != reputations_.end()) own->second.blames = 0;
  const auto trouble = job.troubles.extract(task);
  if (!trouble) return;
  for (const std::string& worker : trouble.mapped().failed_on) {
    if (worker == succeeded_on) continue;
    Reputation& reputation = reputations_[worker];
    if (++reputation.blames >= kBlameLimit) reputation.aside_until = now_ + kTimeAside;
  }
}

void Scheduler::expire() {
  if (now_ < next_expiry_) return;
  next_expiry_ = now_ + kExpiryPeriod;
  std::vector<WorkerId> silent;
  std::vector<std::pair<WorkerId, Lease>> stalled;
  for (const auto& [id, worker] : workers_) {
    if (now_ - worker.heard > kSilenceLimit) silent.push_back(id);
    for (const Held& held : worker.leases) {
      if (held.checkpoints && now_ - held.progressed > kStallLimit) stalled.emplace_back(id, held.lease);
    }
  }
  for (const WorkerId id : silent) dismiss(id);
  for (const auto& [id, lease] : stalled) {
    fail(id, lease, v1::FAULT_ERROR, fmt::format("it made no progress for {} minutes", kStallLimit.count() / 60));
  }
  if (departed_ && now_ - departed_->heard > kTimeToExplain) departed_.reset();
  std::erase_if(lost_runs_, [&](const auto& entry) { return now_ - entry.second.when > kTimeToExplain; });
}

}  // namespace kiln
