// Which worker gets which task.
#include <algorithm>
#include <ranges>
#include <tuple>

#include "server/scheduler/scheduler.h"

namespace kiln {
namespace {

// For a worker that holds a job's scene, the job's share counts for this much of what it is.
constexpr double kHeldSceneDiscount = 0.75;
// A worker stays with a job for this many times as long as a scene takes to prepare, which bounds the time lost in
// changing scenes. The slowest scene of a priority sets the length for all, so that their turns are equal.
constexpr double kSetupsInTurn = 16;
constexpr FarmTime kRebalancePeriod{0.02};
// A lease waits this long behind others before it is worth another worker's loading the scene.
constexpr FarmTime kColdMoveAfter{1};
// A straggler has had at least this long, and this many times its stage's mean.
constexpr FarmTime kStragglerAge{2};
constexpr double kStragglerFactor = 3;
// Each lease compares every job. Past this many comparisons the caller has a turn, to answer its own callers.
constexpr int64_t kComparisonsAtOnce = 500'000;

int surplus(const ScheduledWorker& worker) { return static_cast<int>(worker.leases.size()) - worker.profile.threads(); }

}  // namespace

bool Scheduler::dispatch() {
  const int64_t grants_before = grants_;
  ration_store();
  std::vector<JobEntry*> jobs = list_contenders();
  std::vector<WorkerEntry*> hungry;
  for (WorkerEntry& worker : workers_) {
    if (!jobs.empty() && has_room(worker.second)) hungry.push_back(&worker);
  }
  // Where tasks are few, they go to workers with a thread free, and among those to ones that hold the scene.
  const auto rank = [&](const WorkerEntry* worker) {
    return std::tuple(surplus(worker->second) >= 0, !worker->second.has_scene(jobs.back()->second.scene),
                      worker->first);
  };
  std::ranges::sort(hungry, {}, rank);
  int64_t leases_left = std::max<int64_t>(kComparisonsAtOnce / std::max<int64_t>(std::ssize(jobs), 1), 1);
  while (!hungry.empty() && !jobs.empty()) {
    std::vector<WorkerEntry*> still_hungry;
    for (WorkerEntry* worker : hungry) {
      if (!serve(*worker, jobs)) continue;
      if (--leases_left == 0) return true;
      if (has_room(worker->second)) still_hungry.push_back(worker);
    }
    hungry = std::move(still_hungry);
  }

  // A queue that has just been drawn on may be refilled, and that comes first.
  if (grants_ != grants_before) return true;
  if (now_ >= next_rebalance_ && !jobs_.empty()) {
    next_rebalance_ = now_ + kRebalancePeriod;
    spread_waiting_leases();
    second_stragglers();
  }
  return false;
}

std::vector<Scheduler::JobEntry*> Scheduler::list_contenders() {
  std::vector<JobEntry*> jobs;
  longest_setups_.clear();
  for (JobEntry& entry : jobs_) entry.second.share->leases = 0;
  for (JobEntry& entry : jobs_) {
    ScheduledJob& job = entry.second;
    job.share->leases += std::ssize(job.holders);
    if (job.queued.empty() || !job.may_run() || *job.queued.begin() >= task_limit(job)) continue;
    jobs.push_back(&entry);
    job.next_uses_scene = job.uses_scene(*job.queued.begin());
    if (!job.setup) continue;
    FarmTime& longest = longest_setups_[job.terms.priority];
    longest = std::max(longest, *job.setup);
  }
  return jobs;
}

int64_t Scheduler::queue_depth() const {
  int64_t depth = 0;
  for (const ScheduledJob& job : jobs_ | std::views::values) {
    const auto suits = [&](const ScheduledWorker& worker) { return can_run(worker, job); };
    const bool suited =
        workers_.empty() ? !departed_ || suits(*departed_) : std::ranges::any_of(workers_ | std::views::values, suits);
    if (!suited || !job.may_run()) continue;
    const int limit = task_limit(job);
    depth += limit == job.graph.size() ? std::ssize(job.queued) + job.graph.ready_count()
                                       : std::distance(job.queued.begin(), job.queued.lower_bound(limit));
  }
  return depth;
}

bool Scheduler::has_room(const ScheduledWorker& worker) const {
  return worker.has_free_slot() && worker.takes_work() && (worker.leases.empty() || !worker.leases.back().alone) &&
         !is_set_aside(worker);
}

bool Scheduler::should_avoid(const ScheduledWorker& worker, const ScheduledJob& job, int task) const {
  const auto trouble = job.troubles.find(task);
  if (trouble == job.troubles.end()) return false;
  const std::set<std::string>& failed_on = trouble->second.failed_on;
  const auto untried = [&](const ScheduledWorker& other) {
    return !failed_on.contains(other.profile.name()) && is_usable(other, job);
  };
  return failed_on.contains(worker.profile.name()) && std::ranges::any_of(workers_ | std::views::values, untried);
}

// Picks the class with the most threads.
void Scheduler::pin_class(ScheduledJob& job) const {
  std::map<std::string, int> threads;
  for (const ScheduledWorker& worker : workers_ | std::views::values) {
    if (can_run(worker, job) && worker.takes_work()) threads[worker.profile.cpu_class()] += worker.profile.threads();
  }
  if (threads.empty()) return;
  job.terms.cpu_class = std::ranges::max_element(threads, {}, [](const auto& entry) { return entry.second; })->first;
}

const ScheduledJob* Scheduler::turn_holder(const ScheduledWorker& worker) const {
  const auto found = jobs_.find(worker.turn.job);
  if (found == jobs_.end()) return nullptr;
  const ScheduledJob& job = found->second;
  const int limit = task_limit(job);
  const bool has_work =
      job.queued.empty() ? job.graph.ready_count() > 0 && limit == job.graph.size() : *job.queued.begin() < limit;
  if (!has_work || !job.may_run()) return nullptr;
  // Until a result says what the scene cost, it may have cost much.
  if (!job.setup) return &job;
  const auto longest = longest_setups_.find(job.terms.priority);
  const FarmTime setup = longest == longest_setups_.end() ? *job.setup : std::max(longest->second, *job.setup);
  return now_ - worker.turn.began < kSetupsInTurn * setup ? &job : nullptr;
}

// Gives the worker one lease, of the highest priority: to the person who has the smallest share of the farm, and to
// that person's job with the smallest share. During one job's turn, the tasks that would load another scene come last.
bool Scheduler::serve(WorkerEntry& worker, std::vector<JobEntry*>& jobs) {
  const ScheduledJob* holder = turn_holder(worker.second);
  // Its queue is about to be refilled.
  if (holder != nullptr && holder->queued.empty()) return false;
  const auto last_job = jobs_.find(worker.second.turn.job);
  const OwnerShare* last_owner = last_job == jobs_.end() ? nullptr : last_job->second.share.get();
  const auto rank = [&](const JobEntry* entry) {
    const ScheduledJob& job = entry->second;
    const bool out_of_turn = holder != nullptr && holder != &job && job.next_uses_scene;
    const double share =
        static_cast<double>(job.holders.size()) * (worker.second.has_scene(job.scene) ? kHeldSceneDiscount : 1);
    const double owners_share =
        static_cast<double>(job.share->leases) * (job.share.get() == last_owner ? kHeldSceneDiscount : 1);
    return std::tuple(-job.terms.priority, out_of_turn, owners_share, job.share->last_lease, share, job.last_lease,
                      entry->first);
  };
  // Jobs that have nothing for this worker move past `end`.
  for (auto end = jobs.end(); end != jobs.begin();) {
    const auto best = std::ranges::min_element(jobs.begin(), end, {}, rank);
    ScheduledJob& job = (*best)->second;
    const std::optional<int> task = can_run(worker.second, job) ? choose_task(worker, job) : std::nullopt;
    if (task) {
      grant(worker, **best, *task);
      job.next_uses_scene = !job.queued.empty() && job.uses_scene(*job.queued.begin());
      if (job.queued.empty()) jobs.erase(best);
      return true;
    }
    if (job.reserved_worker == worker.first) return false;
    std::iter_swap(best, --end);
  }
  return false;
}

// A task that may be killing workers runs alone, so that its neighbours are not blamed with it.
std::optional<int> Scheduler::choose_task(const WorkerEntry& worker, ScheduledJob& job) const {
  if (job.reserved_worker == worker.first) job.reserved_worker = 0;
  const int limit = task_limit(job);
  for (auto next = job.queued.begin(); next != job.queued.end() && *next < limit;) {
    const int task = *next++;
    if (!job.graph.inputs_done(task)) {
      job.queued.erase(task);
      job.graph.put_back(task);
      continue;
    }
    if (should_avoid(worker.second, job, task)) continue;
    if (!job.is_suspect(task) || worker.second.leases.empty()) return task;
    if (!workers_.contains(job.reserved_worker)) {
      job.reserved_worker = worker.first;
      break;
    }
  }
  return std::nullopt;
}

// Moves prefetched leases that are waiting for a thread to workers that have one free.
void Scheduler::spread_waiting_leases() {
  std::vector<WorkerEntry*> donors;
  for (WorkerEntry& worker : workers_) {
    if (surplus(worker.second) > 0) donors.push_back(&worker);
  }
  for (WorkerEntry& taker : workers_) {
    if (surplus(taker.second) >= 0) continue;
    for (WorkerEntry* donor : donors) {
      if (surplus(taker.second) >= 0 || !has_room(taker.second)) break;
      if (surplus(donor->second) <= 0) continue;
      const Held held = donor->second.leases.back();
      JobEntry& job = *jobs_.find(held.lease.id.job);
      const int task = held.lease.id.task;
      const bool worthwhile = taker.second.has_scene(job.second.scene) || now_ - held.granted > kColdMoveAfter;
      if (held.checkpoints || !worthwhile || !may_share(taker.second, job.second, task)) continue;
      grant(taker, job, task);
      release(donor->first, held.lease.id);
    }
  }
}

// Idle workers repeat tasks that are taking far longer than their like, or whose worker is stalled. The first result
// wins.
void Scheduler::second_stragglers() {
  std::vector<WorkerEntry*> idle;
  for (WorkerEntry& worker : workers_) {
    if (worker.second.leases.empty() && has_room(worker.second) && worker.second.trouble.empty())
      idle.push_back(&worker);
  }
  for (const ScheduledWorker& worker : workers_ | std::views::values) {
    if (idle.empty()) return;
    for (const Held& held : worker.leases) {
      if (now_ - held.granted < kStragglerAge) continue;
      JobEntry& job = *jobs_.find(held.lease.id.job);
      const int task = held.lease.id.task;
      const FarmTime usual{job.second.tally.mean_seconds(job.second.graph.place(task).stage)};
      const bool is_slow = usual.count() > 0 && now_ - held.granted >= kStragglerFactor * usual;
      if (!is_slow && worker.trouble.empty()) continue;
      const auto helper = std::ranges::find_if(
          idle, [&](const WorkerEntry* other) { return may_share(other->second, job.second, task); });
      if (helper == idle.end()) continue;
      grant(**helper, job, task);
      idle.erase(helper);
      ++counters_.second_attempts;
    }
  }
}

// Whether a worker may be given a task that another holds.
bool Scheduler::may_share(const ScheduledWorker& worker, const ScheduledJob& job, int task) const {
  return job.holders.at(task).size() == 1 && job.may_run() && job.needs(task) && can_run(worker, job) &&
         !should_avoid(worker, job, task) && !job.is_suspect(task) && job.graph.inputs_done(task);
}

}  // namespace kiln
