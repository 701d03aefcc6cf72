#pragma once

#include <memory>

#include "server/scheduler/scheduler.h"
#include "server/workers/worker_roster.h"
#include "wire/log.h"

namespace kiln {

// The coordinator's end of a worker's stream. Neither call blocks.
class WorkerLink {
 public:
  virtual ~WorkerLink() = default;
  virtual void send(v1::Orders orders) = 0;
  virtual void close() = 0;
};

struct WorkerEvent {
  // Never the same for two streams.
  int64_t stream = 0;
  // Set on a stream's first event, whose news has a hello that check_hello() passed.
  std::shared_ptr<WorkerLink> link;
  // Empty when the stream has ended.
  std::optional<v1::WorkerNews> news;
  // Whatever should last until the news has been dealt with.
  std::shared_ptr<void> claim;
};

// Results that are claimed, and not yet stored. The two lists run in parallel.
struct ClaimedResults {
  std::vector<NewResult> results;
  std::vector<std::pair<WorkerId, Lease>> leases;
  // Of the content that came inline.
  int64_t bytes = 0;
};

// Throws InputError if there is no such worker.
v1::WorkerStatus worker_status(const Scheduler& scheduler, WorkerId id);

// Throws Error if the worker may not join.
void check_hello(const v1::Hello& hello, const std::string& engine);

// Translates between the workers' messages and the scheduler.
class WorkerSessions {
 public:
  WorkerSessions(Scheduler& scheduler, WorkerRoster& roster, ResultStore& store, Log log,
                 std::function<void(double seconds)> time_task)
      : scheduler_(scheduler), roster_(roster), store_(store), log_(std::move(log)), time_task_(std::move(time_task)) {}

  void receive(WorkerEvent event, ClaimedResults& claimed);
  // Turns the scheduler's orders into messages.
  void write_orders();
  // Returns those messages, to be sent in order.
  std::vector<std::pair<std::shared_ptr<WorkerLink>, v1::Orders>> take_mail();

  // Those that left without a word. Each stays until it comes back, is forgotten, or is the oldest of very many.
  const std::map<WorkerId, v1::WorkerStatus>& lost() const { return lost_; }
  v1::WorkerStatus forget(WorkerId id);

 private:
  struct Session {
    int64_t stream = 0;
    std::shared_ptr<WorkerLink> link;
    v1::WorkerProfile profile;
    // The plan and stage that the worker has in each place.
    std::vector<std::pair<int64_t, int>> stage_places;
    int next_place = 0;
    // Its message in `mail_`, and how large that is.
    std::optional<size_t> letter;
    size_t letter_bytes = 0;
    // Leases whose results are stored. While it has other work, their releases wait to share a message.
    std::vector<Lease> stored;
  };

  void greet(int64_t stream, std::shared_ptr<WorkerLink> link, const v1::Hello& hello);
  void close(WorkerId id);
  void note_lost(WorkerId id, const char* cause);
  void take_result(WorkerId id, v1::Result& result, ClaimedResults& claimed);
  void write_stored(WorkerId id, Session& session);
  void write_lease(Session& session, const Lease& lease);
  v1::Order& next_order(Session& session);

  Scheduler& scheduler_;
  WorkerRoster& roster_;
  ResultStore& store_;
  Log log_;
  std::function<void(double)> time_task_;
  std::map<WorkerId, Session> sessions_;
  std::unordered_map<int64_t, WorkerId> workers_by_stream_;
  std::vector<std::pair<std::shared_ptr<WorkerLink>, v1::Orders>> mail_;
  std::vector<WorkerId> addressees_;
  std::map<WorkerId, v1::WorkerStatus> lost_;
};

}  // namespace kiln
