// The coordinator and its real store under many threads, with no gRPC, so that ThreadSanitizer can judge them.
#include "server/coordinator.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <deque>

#include "core/farm_errors.h"
#include "server/store/durable_store.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/toy_job.h"
#include "wire/messages.h"

namespace kiln {
namespace {

class Mailbox : public WorkerLink {
 public:
  void send(v1::Orders orders) override {
    const std::scoped_lock lock(mutex_);
    letters_.push_back(std::move(orders));
    filled_.notify_one();
  }
  void close() override {}

  // Empty after a moment with no mail.
  v1::Orders next() {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_for(lock, std::chrono::milliseconds(50), [&] { return !letters_.empty(); })) return {};
    v1::Orders orders = std::move(letters_.front());
    letters_.pop_front();
    return orders;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<v1::Orders> letters_;
};

// Sends every other result inline, and uploads the rest.
void work(Coordinator& coordinator, WorkerId id, const std::stop_token& stop) {
  const auto mailbox = std::make_shared<Mailbox>();
  v1::WorkerNews greeting;
  v1::WorkerProfile& profile = *greeting.mutable_hello()->mutable_profile();
  profile.set_name(std::to_string(id));
  profile.set_run(profile.name());
  profile.set_threads(2);
  profile.set_slots(4);
  coordinator.post({id, mailbox, greeting});
  while (!stop.stop_requested()) {
    v1::WorkerNews news;
    for (const v1::Orders orders = mailbox->next(); const v1::Order& order : orders.orders()) {
      if (!order.has_lease()) continue;
      const std::string content = order.lease().task().name() + std::string(2000, ' ');
      v1::Result& result = *news.add_results();
      *result.mutable_task() = order.lease().task();
      result.set_blob(std::string(Hash::of(content).bytes()));
      try {
        if (order.lease().tile() % 2 == 0) result.set_content(content);
        if (order.lease().tile() % 2 == 1)
          coordinator.put_blob(Hash::of(content), BlobStream(std::make_shared<std::string>(content)));
      } catch (const DiskFull&) {
        result.set_fault(v1::FAULT_RETURNED);
      }
    }
    coordinator.post({.stream = id, .news = news});
  }
}

// Returns how many of the job's output tiles could be read.
int run_job(Coordinator& coordinator, int seed) {
  v1::JobSpec spec;
  spec.set_key(std::to_string(seed));
  spec.set_settings(Value::object({{"seed", seed}, {"gain", 1}}).dump());
  v1::WatchRequest request;
  request.set_job(coordinator.submit(Caller::of_farm(), spec).job());
  request.set_with_tiles(true);
  WatchCursor cursor;
  int tiles = 0;
  for (v1::JobUpdate update; !update.has_report();) {
    update = coordinator.watch(Caller::of_farm(), request, cursor);
    for (const Hash& blob : unpack(update.tiles().blobs()))
      tiles += coordinator.get_blob(blob, 0, &BlobStream::read_all) ? 1 : 0;
    coordinator.jobs(Caller::of_farm(), {});
    coordinator.workers({});
    coordinator.figures();
    std::this_thread::yield();
  }
  coordinator.unwatch(request, cursor);
  v1::ControlRequest fetched;
  fetched.set_job(request.job());
  fetched.set_action(v1::ControlRequest::ACTION_MARK_FETCHED);
  coordinator.control(Caller::of_farm(), fetched);
  return tiles;
}

TEST(Coordinator, ServesManyClientsAndWorkersAtOnceWhileEvicting) {
  constexpr int64_t kCap = 1'500'000;
  constexpr int kClients = 3;
  constexpr int kJobsEach = 10;
  const ScratchFolder folder;
  JobTable table(folder / "jobs.db");
  DurableStore store(folder.path());
  Coordinator coordinator(table, store, {.planner = plan_toy_job, .store_cap = kCap});
  std::vector<std::jthread> workers;
  for (WorkerId id = 1; id <= 4; ++id) {
    workers.emplace_back([&, id](const std::stop_token& stop) { work(coordinator, id, stop); });
  }
  std::vector<std::jthread> clients(kClients);
  for (int first = 0; std::jthread& client : clients) {
    client = std::jthread([&, first] {
      for (int seed = first; seed < first + kJobsEach; ++seed) EXPECT_EQ(run_job(coordinator, seed), 16);
    });
    first += kJobsEach;
  }
  clients.clear();
  EXPECT_EQ(coordinator.figures().committed, kClients * kJobsEach * (3 * 16 + 1));
  // Twice the cap was written. The cap is checked before each commit, which adds rows of its own.
  EXPECT_LT(store.bytes(), kCap + kCap / 10);
}

}  // namespace
}  // namespace kiln
