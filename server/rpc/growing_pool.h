#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace kiln {

// Threads for tasks that block. It gains one whenever a task would otherwise wait, up to a limit.
class GrowingPool {
 public:
  explicit GrowingPool(size_t most_threads) : most_threads_(most_threads) {}
  ~GrowingPool() { close(); }

  void post(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) return;
    tasks_.push_back(std::move(task));
    if (tasks_.size() > idle_ && threads_.size() < most_threads_) threads_.emplace_back([this] { work(); });
    changed_.notify_one();
  }

  // Waits for the tasks that have begun, and drops the others.
  void close() {
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    tasks_.clear();
    lock.unlock();
    changed_.notify_all();
    threads_.clear();
  }

 private:
  void work() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      ++idle_;
      changed_.wait(lock, [&] { return is_closed_ || !tasks_.empty(); });
      --idle_;
      if (is_closed_) return;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  size_t idle_ = 0;
  bool is_closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace kiln
