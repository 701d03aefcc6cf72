// Which results the store has, which it must keep, and who may add more when it is nearly full.
#include <algorithm>

#include "server/scheduler/scheduler.h"

namespace kiln {
namespace {

// Ready tasks are looked up only some way ahead of the workers, so that a huge job starts at once.
constexpr int64_t kLookahead = 8192;
constexpr int64_t kLeastLookahead = 16;

// A job that the store cannot hold whole waits once this share of the store is pinned. One whose client is attached
// may go further, so that it still runs ahead beside jobs that wait.
constexpr double kDetachedShare = 2.0 / 3;
constexpr double kAttachedShare = 5.0 / 6;
constexpr double kInputShare = 0.5;
// A job fits if the rest of it takes no more than this share of the room, which leaves some for the next.
constexpr double kFittingShare = 0.75;

// Stands for a task that no one needs and the store does not have.
StoredResult skipped() { return {.maker = {.worker = "none"}}; }

double bytes_under_way(const ScheduledJob& job) {
  return static_cast<double>(job.holders.size() + job.committing.size()) * job.task_bytes;
}

}  // namespace

int Scheduler::consult_store(int budget, const StoreView& store) {
  const int64_t share = std::max(kLookahead, 2 * slots_) / std::max<int64_t>(std::ssize(jobs_), 1);
  const int64_t lookahead = std::max(share, kLeastLookahead);
  int total = 0;
  ration_store();
  for (auto& [id, job] : jobs_) {
    if (!job.terms.after.empty()) continue;
    if (job.awaits_class()) pin_class(job);
    if (job.awaits_class() || job.failure) continue;
    // Each job has a budget of its own, so that a huge one that is cached does not hold a small one up.
    int spent = 0;
    const int64_t wanted = std::max(lookahead, std::ssize(job.holders) + std::ssize(job.committing));
    for (; spent < budget; ++spent) {
      const std::optional<int> task = job.graph.first_ready();
      if (!task || (std::ssize(job.queued) >= wanted && *task > *job.queued.rbegin())) break;
      if (!look_up(job, *task, store)) break;
    }
    // This comes last, since a stage whose readers turn out to be done need not be there.
    if (spent < budget && !job.unchecked.empty()) spent += check_stages(job, budget, store);
    total += spent;
  }
  return total;
}

bool Scheduler::look_up(ScheduledJob& job, int task, const StoreView& store) {
  const int stage = job.graph.place(task).stage;
  if (job.demand.is_abandoned(stage)) return job.graph.take(task);
  const bool needed = job.demand.needs(stage);
  std::optional<StoredResult> stored = store.find_result(job.name_of(task));
  // The job's own intermediate results are taken on trust, so that a restart does not repeat the evicted ones.
  if (stored && needed && (stored->job != job.id || job.graph.is_output(stage) || job.lost.contains(task))) {
    stored->bytes = store.blob_size(stored->blob).value_or(0);
    if (stored->bytes == 0) stored.reset();
  }
  // A job that runs again finds the store full of its last frames. Pinning them all would leave no room for its first.
  if (stored && needed && !pins_.contains(stored->blob) && task >= limit_within(job, kDetachedShare)) return false;
  job.graph.take(task);
  if (stored) {
    if (stored->job != job.id) ++counters_.cache_hits;
    finish(job, task, *stored, stored->job != job.id);
  } else if (needed) {
    job.queued.insert(task);
  } else {
    finish(job, task, skipped(), true);
  }
  return true;
}

int Scheduler::check_stages(ScheduledJob& job, int budget, const StoreView& store) {
  int spent = 0;
  for (; spent < budget && !job.unchecked.empty(); ++spent) {
    const int stage = job.unchecked.extract(job.unchecked.begin()).value();
    for (const int task : job.graph.tasks_of(stage)) {
      if (!job.graph.is_done(task) || job.pinned[task]) continue;
      ++spent;
      if (const std::optional<int64_t> bytes = store.blob_size(job.graph.result(task))) {
        pin(job, task, *bytes);
      } else {
        undo(job, task);
      }
    }
  }
  // These were looked up under names that may now change.
  std::erase_if(job.queued, [&](int task) {
    if (job.graph.inputs_done(task)) return false;
    job.graph.put_back(task);
    return true;
  });
  return spent;
}

void Scheduler::lose_blob(const Hash& blob) {
  for (auto& [id, job] : jobs_) {
    if (std::ranges::binary_search(job.graph.input_blobs(), blob)) {
      job.wanted.insert(blob);
      continue;
    }
    for (const int task : job.graph.makers_of(blob)) {
      if (job.needs(task)) undo(job, task);
    }
  }
}

void Scheduler::regain_blob(const Hash& blob) {
  for (auto& [id, job] : jobs_) job.wanted.erase(blob);
}

void Scheduler::finish(ScheduledJob& job, int task, const StoredResult& result, bool cached) {
  const int stage = job.graph.place(task).stage;
  job.graph.finish(task, result.blob);
  if (job.demand.is_abandoned(stage)) --job.abandoned_tasks;
  job.tally.add(job.graph, task, result, cached);
  job.lost.erase(task);
  job.troubles.erase(task);
  if (job.demand.needs(stage) && result.bytes > 0) pin(job, task, result.bytes);
  if (job.demand.needs(stage) && result.bytes == 0) job.unchecked.insert(stage);
  job.demand.update(job.graph, stage);
  follow_demand(job);
}

void Scheduler::undo(ScheduledJob& job, int task) {
  unpin(job, task);
  job.graph.undo(task);
  job.tally.remove(job.graph, task);
  job.lost.insert(task);
  job.demand.update(job.graph, job.graph.place(task).stage);
  follow_demand(job);
}

void Scheduler::pin(ScheduledJob& job, int task, int64_t bytes) {
  job.pinned[task] = true;
  if (!pins_.contains(job.graph.result(task))) reserved_ += static_cast<double>(bytes);
  job.footprint += pins_.results.add(job.graph.result(task), bytes);
  job.tally.weigh_task(job.graph, task, bytes);
}

void Scheduler::unpin(ScheduledJob& job, int task) {
  if (!job.pinned[task]) return;
  job.footprint -= pins_.results.remove(job.graph.result(task));
  job.pinned[task] = false;
}

void Scheduler::follow_demand(ScheduledJob& job) {
  for (const int stage : job.demand.take_changes()) {
    if (job.demand.needs(stage)) {
      job.unchecked.insert(stage);
      continue;
    }
    job.unchecked.erase(stage);
    // What another job made may be its result, and a frame that was given up may be tried again.
    const bool is_superseded = job.graph.plan().stages[stage].is_transient && !job.demand.is_abandoned(stage);
    for (const int task : job.graph.tasks_of(stage)) {
      if (is_superseded && job.pinned[task] && !job.tally.is_cached(task))
        superseded_.push_back(job.graph.result(task));
      unpin(job, task);
      if (job.queued.erase(task) > 0) job.graph.put_back(task);
    }
  }
}

FetcherId Scheduler::attach(JobId id, std::span<const int> finished, std::span<const int> unwanted) {
  ScheduledJob& job = jobs_.at(id);
  ScheduledJob::Fetcher& fetcher = job.fetchers[++last_fetcher_];
  fetcher.lacks.resize(job.graph.plan().stages.size());
  for (const PlanOutput& output : job.graph.plan().outputs) fetcher.lacks[output.stage] = true;
  for (const std::span<const int> stages : {finished, unwanted}) {
    for (const int stage : stages) {
      if (job.has_output(stage)) fetcher.lacks[stage] = false;
    }
  }
  for (auto stage = static_cast<int>(fetcher.lacks.size()) - 1; stage >= 0; --stage) {
    if (!fetcher.lacks[stage]) continue;
    job.demand.claim(job.graph, stage, 1);
    fetcher.awaited = stage;
  }
  acknowledge(id, last_fetcher_, finished, fetcher.awaited);
  return last_fetcher_;
}

void Scheduler::acknowledge(JobId id, FetcherId fetcher_id, std::span<const int> finished, int awaited) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  ScheduledJob& job = found->second;
  const auto entry = job.fetchers.find(fetcher_id);
  ScheduledJob::Fetcher* fetcher = entry == job.fetchers.end() ? nullptr : &entry->second;
  if (fetcher != nullptr) fetcher->awaited = std::clamp(awaited, 0, static_cast<int>(fetcher->lacks.size()) - 1);
  for (const int stage : finished) {
    if (!job.has_output(stage)) continue;
    if (job.delivered.insert(stage).second) job.demand.claim(job.graph, stage, -1);
    if (fetcher == nullptr || !fetcher->lacks[stage]) continue;
    fetcher->lacks[stage] = false;
    job.demand.claim(job.graph, stage, -1);
  }
  follow_demand(job);
}

void Scheduler::detach(JobId id, FetcherId fetcher_id) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  ScheduledJob& job = found->second;
  const auto fetcher = job.fetchers.extract(fetcher_id);
  for (int stage = 0; fetcher && stage < std::ssize(fetcher.mapped().lacks); ++stage) {
    if (fetcher.mapped().lacks[stage]) job.demand.claim(job.graph, stage, -1);
  }
  follow_demand(job);
}

void Scheduler::ration_store() {
  const auto capacity = static_cast<double>(room_.capacity);
  // Inputs, or one frame or bake, may outgrow the store. That excess must not take the room of other jobs.
  double excess = std::max(static_cast<double>(pins_.inputs.bytes()) - kInputShare * capacity, 0.0);
  reserved_ = static_cast<double>(pins_.bytes());
  for (const auto& [id, job] : jobs_) {
    reserved_ += bytes_under_way(job);
    excess = std::max(excess, static_cast<double>(job.footprint) - kAttachedShare * capacity);
  }
  reserved_ -= excess;
  double room = capacity - reserved_;
  for (auto& [id, job] : jobs_) {
    const double rest = std::max(job.tally.bytes_to_come() - bytes_under_way(job), 0.0);
    job.fits = !job.terms.paused && rest <= kFittingShare * room;
    if (job.fits) room -= rest;
  }
}

int Scheduler::task_limit(const ScheduledJob& job) const {
  return is_disk_full() ? 0 : limit_within(job, job.fetchers.empty() ? kDetachedShare : kAttachedShare);
}

int Scheduler::limit_within(const ScheduledJob& job, double share) const {
  const double taken = std::max(reserved_, static_cast<double>(job.footprint));
  if (job.fits || taken < share * static_cast<double>(room_.capacity)) return job.graph.size();
  if (job.fetchers.empty()) return 0;
  // The slowest client sets the pace, since all that it lacks stays pinned.
  int awaited = INT32_MAX;
  for (const auto& [id, fetcher] : job.fetchers) awaited = std::min(awaited, fetcher.awaited);
  // A client waits for a failed frame until the job ends, so the next that can be made stands in for it.
  if (job.demand.is_abandoned(awaited)) {
    const auto is_pending = [&](int stage) {
      return job.graph.is_output(stage) && job.demand.needs(stage) && !job.graph.is_complete(stage);
    };
    while (awaited + 1 < std::ssize(job.graph.plan().stages) && !is_pending(awaited)) ++awaited;
  }
  return job.graph.first_task(awaited + 1);
}

}  // namespace kiln
