#include "server/coordinator.h"

#include <algorithm>
#include <ranges>

#include "core/farm_errors.h"
#include "server/jobs/listings.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

using std::chrono_literals::operator""ms;

constexpr auto kBusyTick = 25ms;
constexpr auto kIdleTick = 250ms;
constexpr auto kTidyTick = 50ms;
constexpr auto kWriteRetry = 250ms;
// When this process is stopped or starved, that time does not count as the workers' silence.
constexpr FarmTime kLongestStep{1};
constexpr int kLookupsPerStep = 512;
// No more tasks are given out while this much waits for the disk.
constexpr int64_t kMostWaitingBytes = int64_t{32} << 20;
constexpr size_t kMostWaitingResults = 16'384;

void mark_read_only(const Caller& caller, google::protobuf::RepeatedPtrField<v1::JobStatus>& jobs) {
  for (v1::JobStatus& status : jobs) status.set_read_only(!caller.may_manage(status.owner()));
}

}  // namespace

Coordinator::Coordinator(JobTable& table, ResultStore& store, CoordinatorOptions options)
    : table_(table),
      store_(store),
      options_(std::move(options)),
      registry_(table, store, scheduler_,
                {.planner = options_.planner,
                 .engine = options_.engine,
                 .log = options_.log,
                 .memory = options_.memory,
                 .announces = options_.announces,
                 .store_trouble = [this] { return evictor_.trouble(); }}),
      roster_(table),
      sessions_(scheduler_, roster_, store, options_.log,
                [this](double seconds) {
                  const auto& bounds = FarmFigures::kSecondsBounds;
                  ++figures_.tasks_by_seconds.at(std::ranges::lower_bound(bounds, seconds) - bounds.begin());
                  figures_.task_seconds += seconds;
                }),
      evictor_(
          store, options_.store_cap, scheduler_.pins(),
          [this](const Hash& blob) { return registry_.is_of_failed_job(blob); }, options_.log) {
  // Nothing may be evicted or leased before the jobs know what they have already finished.
  while (consult_store(kLookupsPerStep) > 0) {
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  storing_thread_ = std::jthread([this](const std::stop_token& stop) { store_results(stop); });
  tidying_thread_ = std::jthread([this](const std::stop_token& stop) { tidy_store(stop); });
}

v1::SubmitReply Coordinator::submit(const Caller& caller, const v1::JobSpec& spec) {
  caller.require(Role::kArtist, "submit a job");
  JobRegistry::Planned planned = registry_.plan(spec);
  const std::vector<Hash> inputs = planned.graph.input_blobs();
  std::unique_lock lock(mutex_);
  evictor_.shield_inputs(inputs);
  lock.unlock();

  v1::SubmitReply reply;
  reply.set_missing_blobs(pack(store_.missing_blobs(inputs)));
  if (!reply.missing_blobs().empty()) return reply;

  lock.lock();
  reply.set_job(registry_.add(caller, spec, std::move(planned)));
  for (const Hash& blob : inputs) evictor_.unshield(blob);
  lock.unlock();
  wake();
  table_.sync();
  return reply;
}

v1::JobStatus Coordinator::control(const Caller& caller, const v1::ControlRequest& request) {
  std::unique_lock lock(mutex_);
  caller.require(Role::kArtist, "change a job");
  v1::JobStatus status = registry_.status(request.job());
  registry_.control(caller, request);
  if (const std::string action(action_name(request.action())); !action.empty()) {
    log().info("job changed", {{"job", request.job()}, {"action", action}, {"by", caller.name}});
  }
  if (request.action() != v1::ControlRequest::ACTION_REMOVE) status = registry_.status(request.job());
  if (end_listener_ && !scheduler_.jobs().contains(request.job())) end_listener_(request.job());
  lock.unlock();
  try {
    table_.sync();
  } catch (const DiskFull&) {
    // Fetching is what makes room, so it must go on.
    if (request.action() != v1::ControlRequest::ACTION_ACKNOWLEDGE) throw;
  }
  wake();
  return status;
}

v1::JobUpdate Coordinator::watch(const Caller& caller, const v1::WatchRequest& request, WatchCursor& cursor) {
  const std::scoped_lock lock(mutex_);
  v1::JobUpdate update = registry_.update(caller, request, cursor);
  if (update.fetcher() != 0) wake();
  return update;
}

void Coordinator::unwatch(const v1::WatchRequest& request, const WatchCursor& cursor) {
  if (cursor.fetcher == 0) return;
  const std::scoped_lock lock(mutex_);
  scheduler_.detach(request.job(), cursor.fetcher);
}

void Coordinator::set_end_listener(std::function<void(JobId)> listener) {
  const std::scoped_lock lock(mutex_);
  end_listener_ = std::move(listener);
}

v1::JobPage Coordinator::jobs(const Caller& caller, const v1::PageRequest& request) {
  const std::scoped_lock lock(mutex_);
  v1::JobPage page = job_page(registry_, request);
  mark_read_only(caller, *page.mutable_jobs());
  return page;
}

v1::WorkerPage Coordinator::workers(const v1::PageRequest& request) {
  const std::scoped_lock lock(mutex_);
  return worker_page(scheduler_, sessions_, request);
}

v1::WorkerStatus Coordinator::drain(const Caller& caller, const v1::DrainRequest& request) {
  caller.require(Role::kAdmin, "manage workers");
  std::unique_lock lock(mutex_);
  if (request.forget()) {
    v1::WorkerStatus lost = sessions_.forget(request.worker());
    log().info("worker forgotten", {{"worker", lost.id()}, {"name", lost.profile().name()}, {"by", caller.name}});
    return lost;
  }
  const std::string name = worker_status(scheduler_, request.worker()).profile().name();
  const ScheduledWorker& worker = scheduler_.workers().at(request.worker());
  if (worker.draining && !request.drained()) throw Error("{} was told to exit, and is finishing its tasks", name);
  roster_.set_drained(request.worker(), request.drained());
  scheduler_.set_drained(request.worker(), request.drained());
  log().info(request.drained() ? "worker drained" : "worker enabled",
             {{"worker", request.worker()}, {"name", name}, {"by", caller.name}});
  v1::WorkerStatus status = worker_status(scheduler_, request.worker());
  lock.unlock();
  table_.sync();
  wake();
  return status;
}

v1::JobList Coordinator::search_jobs(const Caller& caller, const ListQuery& query) {
  const std::scoped_lock lock(mutex_);
  v1::JobList list = kiln::search_jobs(registry_, query);
  mark_read_only(caller, *list.mutable_jobs());
  list.set_workers(static_cast<int>(scheduler_.workers().size()));
  list.set_lost_workers(static_cast<int>(sessions_.lost().size()));
  return list;
}

v1::WorkerList Coordinator::search_workers(const ListQuery& query) {
  const std::scoped_lock lock(mutex_);
  return kiln::search_workers(registry_, scheduler_, sessions_, query);
}

v1::JobStatus Coordinator::status(JobId job) {
  const std::scoped_lock lock(mutex_);
  return registry_.status(job);
}

v1::JobOutline Coordinator::outline(JobId job) {
  const std::scoped_lock lock(mutex_);
  return registry_.outline(job);
}

v1::TileSheet Coordinator::sheet(JobId job, int stage) {
  const std::scoped_lock lock(mutex_);
  return registry_.sheet(job, stage);
}

FarmFigures Coordinator::figures() {
  const std::scoped_lock lock(mutex_);
  FarmFigures figures = figures_;
  for (const auto& [id, stored] : registry_.stored_statuses()) ++figures.jobs[registry_.state_of(stored)];
  for (const auto& [id, job] : scheduler_.jobs()) figures.leased_tasks += std::ssize(job.holders);
  figures.workers = std::ssize(scheduler_.workers());
  for (const auto& [id, worker] : scheduler_.workers()) figures.threads += worker.profile.threads();
  figures.counters = scheduler_.counters();
  figures.store_bytes = store_.bytes();
  figures.store_writable = evictor_.trouble().empty();
  figures.queued_tasks = figures.store_writable ? scheduler_.queue_depth() : 0;
  return figures;
}

std::vector<v1::JobStatus> Coordinator::unannounced() {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::JobStatus> jobs;
  for (const JobId id : registry_.unannounced() | std::views::take(limits::kPageEntries))
    jobs.push_back(registry_.status(id));
  return jobs;
}

void Coordinator::mark_announced(const v1::JobStatus& job) {
  const std::scoped_lock lock(mutex_);
  registry_.mark_announced(job);
}

void Coordinator::post(WorkerEvent event) {
  const std::scoped_lock lock(inbox_mutex_);
  inbox_.push_back(std::move(event));
  inbox_filled_.notify_one();
}

void Coordinator::wake() {
  const std::scoped_lock lock(inbox_mutex_);
  woken_ = true;
  inbox_filled_.notify_one();
}

std::vector<WorkerEvent> Coordinator::collect(Clock::duration patience, const std::stop_token& stop) {
  std::unique_lock lock(inbox_mutex_);
  inbox_filled_.wait_for(lock, stop, patience, [&] { return woken_ || !inbox_.empty(); });
  woken_ = false;
  return std::exchange(inbox_, {});
}

void Coordinator::run(const std::stop_token& stop) {
  Clock::time_point last = Clock::now();
  for (Clock::duration patience{}; !stop.stop_requested();) {
    std::vector<WorkerEvent> events = collect(patience, stop);
    std::unique_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    scheduler_.advance(std::min<FarmTime>(now - std::exchange(last, now), kLongestStep));
    for (WorkerEvent& event : events) sessions_.receive(std::move(event), claimed_);
    if (!claimed_.results.empty()) claims_waiting_.notify_one();
    sessions_.write_orders();

    patience = kBusyTick;
    if (now >= next_write_) {
      write_or_pause(lock, [&] {
        if (schedule()) patience = {};
        if (scheduler_.jobs().empty()) patience = kIdleTick;
      });
    }
    sessions_.write_orders();
    auto mail = sessions_.take_mail();
    lock.unlock();
    for (auto& [link, orders] : mail) link->send(std::move(orders));
    if (table_.needs_sync()) sync_table();
  }
}

void Coordinator::write_or_pause(std::unique_lock<std::mutex>& lock, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    // Orders must be written before the lock is released.
    sessions_.write_orders();
    next_write_ = Clock::now() + kWriteRetry;
    evictor_.report_failure(error, lock);
  }
}

void Coordinator::sync_table() try { table_.sync(); } catch (const Error& error) {
  std::unique_lock lock(mutex_);
  evictor_.report_failure(error, lock);
}

// Whatever is claimed while one batch is being synced makes the next.
void Coordinator::store_results(const std::stop_token& stop) {
  ClaimedResults batch;
  std::unique_lock lock(mutex_);
  while (claims_waiting_.wait(lock, stop, [&] { return !batch.results.empty() || !claimed_.results.empty(); })) {
    if (batch.results.empty()) batch = std::exchange(claimed_, {});
    write_or_pause(lock, [&] { store_batch(batch, lock); });
    wake();
    if (!batch.results.empty() && !unlocked(lock, [&] { return sleep_unless_stopped(kWriteRetry, stop); })) return;
    if (stop.stop_requested()) return;
  }
}

void Coordinator::store_batch(ClaimedResults& batch, std::unique_lock<std::mutex>& lock) {
  for (const NewResult& result : batch.results) evictor_.shield(result.result.blob);
  {
    storing_ = Storing::kUnderWay;
    const AtExit finish([&] { storing_ = Storing::kFailed; });
    evictor_.write(batch.bytes, lock, [&] { store_.commit(batch.results); });
  }
  storing_ = Storing::kIdle;
  for (size_t index = 0; const auto& [worker, lease] : batch.leases) {
    const StoredResult& result = batch.results[index++].result;
    scheduler_.commit(worker, lease, result);
    evictor_.unshield(result.blob);
  }
  const auto count = static_cast<int>(std::exchange(batch, {}).results.size());
  figures_.committed += count;
  // The next batch may begin at once, so this is the moment to replace the tasks that it will use up.
  look_ahead(kLookupsPerStep + std::max(count, static_cast<int>(claimed_.results.size())));
}

// Deleting from a bucket can take long, and only writes wait for it.
void Coordinator::tidy_store(const std::stop_token& stop) {
  const auto tidy = [&] {
    std::unique_lock lock(mutex_);
    try {
      evictor_.tidy(lock);
      evictor_.discard(scheduler_.take_superseded(), lock);
    } catch (const std::exception& error) {
      evictor_.report_failure(error, lock);
    }
  };
  tidy();
  for (bool goes_on = true; goes_on; tidy()) goes_on = sleep_unless_stopped(kTidyTick, stop);
}

bool Coordinator::schedule() {
  roster_.save();
  // A look-up would wait for the batch that is being stored, with the lock held.
  const int looked_up = storing_ == Storing::kUnderWay ? 0 : look_ahead(kLookupsPerStep);
  const std::vector<JobId> ended = registry_.settle();
  if (end_listener_) std::ranges::for_each(ended, end_listener_);
  scheduler_.set_room(evictor_.room());
  const bool is_backed_up = storing_ == Storing::kFailed || claimed_.bytes > kMostWaitingBytes ||
                            claimed_.results.size() > kMostWaitingResults;
  const bool leased = !is_backed_up && scheduler_.dispatch();
  return looked_up > 0 || !ended.empty() || leased;
}

int Coordinator::look_ahead(int budget) {
  const int looked_up = consult_store(budget);
  // Before any task of a plan that is about to change is given out.
  return registry_.revise_jobs() ? looked_up + 1 + consult_store(budget) : looked_up;
}

int Coordinator::consult_store(int budget) {
  return scheduler_.consult_store(budget, {[this](const Hash& task) { return store_.find_result(task); },
                                           [this](const Hash& blob) { return store_.blobs().size(blob); }});
}

}  // namespace kiln
