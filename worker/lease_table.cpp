#include "worker/lease_table.h"

#include "core/error.h"

namespace kiln {
namespace {

constexpr int kResultsPerMessage = 256;

}  // namespace

LeaseTable::~LeaseTable() {
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [key, entry] : entries_) entry.task->cancel.request_stop();
  }
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
}

void LeaseTable::obey(v1::Orders& orders) {
  const std::scoped_lock lock(mutex_);
  for (v1::Order& order : *orders.mutable_orders()) {
    if (order.has_lease()) accept(std::move(*order.mutable_lease()));
    if (!order.has_release()) continue;
    const auto entry = entries_.find(key_of(order.release()));
    if (entry != entries_.end() && entry->second.task->lease.task().name() == order.release().name())
      forget(entry->first);
  }
}

void LeaseTable::accept(v1::Lease lease) {
  std::shared_ptr<LeasedStage>& stage = stages_.at(lease.stage_place());
  if (lease.has_stage()) stage = std::make_shared<LeasedStage>(lease.stage());
  if (!stage) throw Error("the coordinator leased a task without its stage");
  lease.clear_stage();

  const Key key = key_of(lease.task());
  if (const auto known = entries_.find(key); known != entries_.end()) {
    if (known->second.task->lease.task().name() == lease.task().name()) {
      if (known->second.result) unsent_.push_back(key);
      news_waiting_.notify_one();
      return;
    }
    forget(key);
  }
  const auto task = std::make_shared<LeasedTask>(std::move(lease), stage, ++last_number_);
  entries_[key] = {task};
  if (draining_ || !away_.empty()) {
    give_back(entries_[key]);
    return;
  }
  waiting_.push_back(task);
  // A cancelled task keeps its thread until its next checkpoint, so there can be more tasks than slots.
  if (free_threads_ < std::ssize(waiting_) && std::ssize(threads_) < 2 * slots_) {
    ++free_threads_;
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  }
  task_waiting_.notify_one();
}

void LeaseTable::forget(Key key) {
  entries_.at(key).task->cancel.request_stop();
  entries_.erase(key);
  idle_since_ = Clock::now();
  if (draining_ && entries_.empty()) {
    announce_ = true;
    news_waiting_.notify_one();
  }
}

void LeaseTable::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (task_waiting_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const std::shared_ptr<LeasedTask> task = std::move(waiting_.front());
    waiting_.pop_front();
    --free_threads_;
    lock.unlock();
    v1::Result result = run_(*task);
    lock.lock();
    ++free_threads_;
    const auto entry = entries_.find(key_of(task->lease.task()));
    if (entry == entries_.end() || entry->second.task != task || entry->second.result) continue;
    entry->second.result = std::move(result);
    unsent_.push_back(entry->first);
    news_waiting_.notify_one();
  }
}

void LeaseTable::list_held(v1::Hello& hello) {
  const std::scoped_lock lock(mutex_);
  unsent_.clear();
  announce_ = draining_;
  for (const auto& [key, entry] : entries_) *hello.add_held() = entry.task->lease.task();
}

v1::WorkerNews LeaseTable::next_news(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  news_waiting_.wait_until(lock, stop, next_pulse_, [&] { return announce_ || !unsent_.empty(); });
  announce_ = false;
  v1::WorkerNews news;
  news.set_draining(draining_);
  news.set_away(away_);
  for (; !unsent_.empty() && news.results_size() < kResultsPerMessage; unsent_.pop_back()) {
    const auto entry = entries_.find(unsent_.back());
    if (entry != entries_.end() && entry->second.result) *news.add_results() = *entry->second.result;
  }
  if (Clock::now() < next_pulse_) return news;
  next_pulse_ = Clock::now() + limits::kHeartbeat;
  for (const auto& [key, entry] : entries_) {
    const int64_t checkpoints = entry.task->checkpoints;
    if (checkpoints == LeasedTask::kNotRunning) continue;
    v1::Pulse& pulse = *news.add_pulses();
    *pulse.mutable_task() = entry.task->lease.task();
    pulse.set_checkpoints(checkpoints);
  }
  return news;
}

void LeaseTable::drain() {
  const std::scoped_lock lock(mutex_);
  draining_ = announce_ = true;
  for (auto& [key, entry] : entries_) {
    if (!entry.task->begun) give_back(entry);
  }
  news_waiting_.notify_one();
}

void LeaseTable::set_away(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  away_ = reason;
  announce_ = true;
  for (auto& [key, entry] : entries_) {
    if (!reason.empty() && !entry.result) give_back(entry);
  }
}

bool LeaseTable::is_running() {
  const std::scoped_lock lock(mutex_);
  return free_threads_ < std::ssize(threads_);
}

void LeaseTable::give_back(Entry& entry) {
  entry.task->cancel.request_stop();
  v1::Result& result = entry.result.emplace();
  *result.mutable_task() = entry.task->lease.task();
  result.set_fault(v1::FAULT_RETURNED);
  unsent_.push_back(key_of(result.task()));
  news_waiting_.notify_one();
}

Clock::duration LeaseTable::idle_time() {
  const std::scoped_lock lock(mutex_);
  return entries_.empty() ? std::max(Clock::now() - idle_since_, Clock::duration(1)) : Clock::duration::zero();
}

}  // namespace kiln
