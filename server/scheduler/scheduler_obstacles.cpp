// Which workers can run a job, and what to tell people when none does.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/text.h"
#include "server/scheduler/scheduler.h"

namespace kiln {
namespace {

// Completes "waiting for a worker", or is empty if this one has all that the job needs.
std::string describe_lack(const v1::WorkerProfile& worker, const ScheduledJob& job) {
  if (worker.memory() > 0 && worker.memory() < job.terms.memory) {
    return fmt::format(" {} {} of memory", job.terms.needs.empty() ? "with" : "and", describe_bytes(job.terms.memory));
  }
  for (const std::string& kernel : worker.absent_kernels()) {
    if (job.kernels.contains(kernel)) return " that was built with " + kernel;
  }
  return "";
}

}  // namespace

bool Scheduler::has_tags(const ScheduledWorker& worker, const ScheduledJob& job) {
  return std::ranges::all_of(
      job.terms.needs, [&](const std::string& tag) { return std::ranges::count(worker.profile.tags(), tag) > 0; });
}

bool Scheduler::can_run(const ScheduledWorker& worker, const ScheduledJob& job) {
  const v1::WorkerProfile& profile = worker.profile;
  return (job.terms.cpu_class.empty() || job.terms.cpu_class == profile.cpu_class()) &&
         (profile.memory() == 0 || job.terms.memory <= profile.memory()) && has_tags(worker, job) &&
         std::ranges::none_of(profile.absent_kernels(), [&](const auto& name) { return job.kernels.contains(name); });
}

bool Scheduler::is_usable(const ScheduledWorker& worker, const ScheduledJob& job) const {
  return can_run(worker, job) && worker.takes_work() && !is_set_aside(worker);
}

bool Scheduler::is_moving(const ScheduledJob& job) const {
  const auto is_sound = [&](WorkerId holder) { return workers_.at(holder).trouble.empty(); };
  return !job.committing.empty() ||
         std::ranges::any_of(job.holders, [&](const auto& task) { return std::ranges::any_of(task.second, is_sound); });
}

std::string Scheduler::obstacle(const ScheduledJob& job) const {
  if (!job.wanted.empty())
    return "an input was damaged or evicted from the store; watch or submit the job again from its machine";
  if (!job.may_run() || is_moving(job)) return "";
  if (!job.holders.empty()) {
    const ScheduledWorker& stalled = workers_.at(job.holders.begin()->second.front());
    return fmt::format("paused: on {}, {}", stalled.profile.name(), stalled.trouble);
  }
  if (task_limit(job) == 0) {
    if (is_disk_full()) return "paused: the coordinator's disk is full";
    return fmt::format("waiting for `kiln fetch {}`: the store is full of results that no one has fetched", job.id);
  }
  if (!job.queued.empty() && *job.queued.begin() >= task_limit(job)) {
    return "waiting for its client to write the frames that are done: the store is full";
  }
  const auto usable = std::ranges::find_if(workers_, [&](const auto& entry) { return is_usable(entry.second, job); });
  return usable == workers_.end() ? describe_missing_worker(job) : describe_rivals(usable->second, job);
}

// One worker is enough to go by: if any had room, it would have been given this job's tasks.
std::string Scheduler::describe_rivals(const ScheduledWorker& worker, const ScheduledJob& job) const {
  if (has_room(worker) || worker.leases.empty()) return "";
  const ScheduledJob& rival = jobs_.at(worker.leases.back().lease.id.job);
  if (rival.terms.priority <= job.terms.priority) return "waiting for its turn: the workers are busy with other jobs";
  return fmt::format("waiting behind job {}, which has the higher priority {}", rival.id, rival.terms.priority);
}

std::string Scheduler::describe_missing_worker(const ScheduledJob& job) const {
  std::string need = "waiting for a worker";
  const std::vector<std::string>& tags = job.terms.needs;
  if (!tags.empty()) need += fmt::format(" with the tag{} {}", tags.size() > 1 ? "s" : "", fmt::join(tags, ", "));
  if (!job.terms.cpu_class.empty()) need += " of class " + job.terms.cpu_class;
  for (const ScheduledWorker& worker : workers_ | std::views::values) {
    if (!can_run(worker, job)) continue;
    const std::string& name = worker.profile.name();
    if (worker.drained) return fmt::format("{}: {} is drained", need, name);
    if (!worker.away.empty()) return fmt::format("{}: {} is away, as {}", need, name, worker.away);
    if (is_set_aside(worker)) return fmt::format("{}: {} is set aside after its failures", need, name);
  }
  for (const ScheduledWorker& worker : workers_ | std::views::values) {
    const std::string lack = has_tags(worker, job) ? describe_lack(worker.profile, job) : "";
    if (!lack.empty()) return need + lack;
  }
  return need;
}

}  // namespace kiln
