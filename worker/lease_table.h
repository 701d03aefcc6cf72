#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <thread>

#include "core/waiting.h"
#include "wire/limits.h"
#include "worker/leased_task.h"

namespace kiln {

// The tasks that a worker holds, and the threads that see them through. A task outlives the connection that brought
// it, and its result is kept until the coordinator releases the lease. Safe from several threads.
class LeaseTable {
 public:
  using Run = std::function<v1::Result(LeasedTask&)>;

  LeaseTable(int slots, Run run) : slots_(slots), run_(std::move(run)) {}
  // Cancels every task.
  ~LeaseTable();
  LeaseTable(const LeaseTable&) = delete;
  LeaseTable& operator=(const LeaseTable&) = delete;

  void obey(v1::Orders& orders);
  // For a new connection. Results are sent again for the leases that it grants.
  void list_held(v1::Hello& hello);
  // Waits until there is a result to send, or a heartbeat is due.
  v1::WorkerNews next_news(const std::stop_token& stop);

  // Gives back the tasks that have not begun, and any that come later.
  void drain();
  // While there is a reason, every unfinished task is stopped and given back.
  void set_away(const std::string& reason);
  // Whether a task has yet to let go of its thread.
  bool is_running();
  // Zero while any task is held.
  Clock::duration idle_time();

 private:
  using Key = std::pair<int64_t, int>;
  struct Entry {
    std::shared_ptr<LeasedTask> task;
    std::optional<v1::Result> result;
  };

  static Key key_of(const v1::TaskRef& task) { return {task.job(), task.task()}; }
  void accept(v1::Lease lease);
  void give_back(Entry& entry);
  void forget(Key key);
  void serve(const std::stop_token& stop);

  int slots_;
  Run run_;
  std::mutex mutex_;
  std::condition_variable_any task_waiting_;
  std::condition_variable_any news_waiting_;
  std::array<std::shared_ptr<LeasedStage>, limits::kStagePlaces> stages_;
  std::map<Key, Entry> entries_;
  std::deque<std::shared_ptr<LeasedTask>> waiting_;
  std::vector<Key> unsent_;
  bool draining_ = false;
  std::string away_;
  bool announce_ = false;
  Clock::time_point idle_since_ = Clock::now();
  Clock::time_point next_pulse_;
  int64_t last_number_ = 0;
  int free_threads_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace kiln
