#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "server/scheduler/scheduler.h"

namespace kiln {

class Scheduling : public testing::Test {
 protected:
  static constexpr int64_t kTileBytes = 16;

  // Jobs with one `scene` share their assets.
  void add_job(JobId id, int tasks, JobTerms terms = {}, std::optional<int> scene = {}) {
    const Stage stage{.kernel = "trace",
                      .parameters = id,
                      .assets = {Hash::of(std::to_string(scene.value_or(id)))},
                      .tiling = {{tasks, 1}, {1, 1}}};
    scheduler_.add_job(id, TaskGraph({{stage}}, {}), std::move(terms));
  }

  static v1::WorkerProfile profile(WorkerId id, int threads = 1, int slots = 1) {
    v1::WorkerProfile profile;
    profile.set_name("worker" + std::to_string(id));
    profile.set_run("run" + std::to_string(id));
    profile.set_threads(threads);
    profile.set_slots(slots);
    return profile;
  }
  void add_worker(WorkerId id, int threads = 1, int slots = 1) { scheduler_.connect(id, profile(id, threads, slots)); }

  void consult_empty_store() {
    scheduler_.consult_store(100, {[](const Hash&) { return std::nullopt; }, [](const Hash&) { return std::nullopt; }});
  }

  // Every worker but the silent one sends heartbeats meanwhile.
  void pass(double seconds = 0.1, WorkerId silent = 0) {
    for (auto steps = std::lround(10 * seconds); steps > 0; --steps) {
      for (const auto& [id, worker] : scheduler_.workers()) {
        if (id != silent) scheduler_.hear_from(id, false);
      }
      scheduler_.advance(FarmTime(0.1));
      do {
        consult_empty_store();
      } while (scheduler_.dispatch());
    }
  }

  std::vector<Lease> leases(WorkerId id) const {
    std::vector<Lease> held;
    for (const auto& each : scheduler_.workers().at(id).leases) held.push_back(each.lease);
    return held;
  }
  int64_t count(WorkerId id, JobId job) const {
    return std::ranges::count(leases(id), job, [](const Lease& lease) { return lease.id.job; });
  }
  void finish_oldest(WorkerId id, double seconds = 0.1, double setup_seconds = 0) {
    const Lease lease = leases(id).at(0);
    ASSERT_TRUE(scheduler_.claim(id, lease, seconds, setup_seconds));
    scheduler_.commit(id, lease, {.blob = lease.name, .bytes = kTileBytes});
    pass();
  }
  const ScheduledJob& job(JobId id) const { return scheduler_.jobs().at(id); }

  Scheduler scheduler_;
};

}  // namespace kiln
