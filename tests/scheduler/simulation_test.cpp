// Drives the scheduler through seeded schedules of crashes, delays, duplicates, restarts, evictions and clients
// that come and go, with a store that is often too small.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "core/error.h"
#include "server/scheduler/scheduler.h"
#include "tests/support/toy_job.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr int kSchedules = 10'000;
constexpr int kStormSteps = 120;
constexpr int kStepLimit = 20'000;
constexpr int64_t kTileBytes = 16;

Hash result_of(const Hash& task) { return Hash::of(task.bytes()); }

struct SimulatedWorker {
  v1::WorkerProfile profile;
  // Zero while it is not connected.
  WorkerId id = 0;
  int frozen_steps = 0;
  std::vector<Lease> running;
  std::deque<Order> arriving;
};

// A result on its way, which may be overtaken or repeated.
struct Report {
  WorkerId worker = 0;
  Lease lease;
  v1::Fault fault = v1::FAULT_NONE;
};

struct SimulatedJob {
  TaskGraph graph;
  // With the results of running its tasks one by one.
  TaskGraph undisturbed = graph;
  // What the coordinator has stored.
  std::vector<int> delivered;
  // The client's own. The id is zero while it is not attached.
  std::vector<int> written;
  FetcherId fetcher = 0;
};

class Simulation {
 public:
  explicit Simulation(int seed) : random_(seed), workers_(1 + below(4)) {
    for (JobId id = 1 + below(3); id > 0; --id) {
      TaskGraph& undisturbed =
          jobs_.emplace(id, SimulatedJob{TaskGraph(plan_frames(id), {"simulated"})}).first->second.undisturbed;
      for (int task = 0; task < undisturbed.size(); ++task)
        undisturbed.finish(task, result_of(undisturbed.name(task, "")));
    }
    if (chance(60)) room_.capacity = kTileBytes * (1 + below(30));
    for (SimulatedWorker& worker : workers_) replace(worker);
    restart_coordinator();
  }

  // Returns how many jobs were done, as opposed to failed.
  int run() {
    for (int step = 0; ended_.size() < jobs_.size(); ++step) {
      if (step == kStepLimit) throw Error("a job never ended");
      storm_ = step < kStormSteps;
      if (storm_) inject_fault();
      for (SimulatedWorker& worker : workers_) act(worker);
      deliver_reports();
      for (auto& [id, job] : jobs_) fetch(id, job);
      coordinate();
    }
    if (scheduler_.pins().bytes() != 0) throw Error("a result is still pinned");
    return static_cast<int>(std::ranges::count(ended_, true, [](const auto& entry) { return entry.second; }));
  }

  int jobs() const { return static_cast<int>(jobs_.size()); }
  int faults() const { return faults_; }

 private:
  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool chance(int percent) { return below(100) < percent; }

  Plan plan_frames(JobId id) {
    const Value settings =
        Value::object({{"width", 1 + below(3)}, {"height", 1 + below(2)}, {"asset", Hash::of("mesh").hex()}});
    Plan plan;
    for (int frame = 1 + below(3); frame > 0; --frame) {
      const Value gain = chance(50) ? Value(id) : Value();
      const auto first = static_cast<int>(plan.stages.size());
      for (Stage& stage : plan_toy_job(settings.with("seed", 10 * id + frame).with("gain", gain), 1).stages) {
        for (StageInput& input : stage.inputs) input.stage += first;
        plan.add(std::move(stage));
      }
      plan.outputs.push_back({{OutputKind::kPicture, frame}, static_cast<int>(plan.stages.size()) - 1});
    }
    return plan;
  }

  void replace(SimulatedWorker& worker) {
    worker = {};
    worker.profile.set_name(fmt::format("worker{}", &worker - workers_.data()));
    worker.profile.set_run(std::to_string(++last_id_));
    worker.profile.set_threads(1 + below(2));
    worker.profile.set_slots(worker.profile.threads() + below(3));
  }

  // All that was not committed is lost.
  void restart_coordinator() {
    scheduler_ = {};
    claimed_.clear();
    for (SimulatedWorker& worker : workers_) worker.id = 0;
    scheduler_.set_room(room_);
    for (auto& [id, job] : jobs_) {
      job.fetcher = 0;
      if (ended_.contains(id)) continue;
      scheduler_.add_job(id, job.graph, {.priority = below(2)});
      scheduler_.acknowledge(id, 0, job.delivered, 0);
    }
    while (consult() > 0) {
    }
  }

  void inject_fault() {
    SimulatedWorker& worker = workers_[below(workers_.size())];
    const JobId job = 1 + below(jobs_.size());
    ++faults_;
    switch (below(40)) {
      case 0:
        scheduler_.disconnect(worker.id);
        if (chance(30)) scheduler_.report_crash(worker.profile.run(), "SIGSEGV");
        replace(worker);
        return;
      case 1:
        // The coordinator may not notice that the connection has dropped.
        if (chance(50)) scheduler_.disconnect(worker.id);
        worker.id = 0;
        return;
      case 2:
        worker.frozen_steps = below(60);
        return;
      case 3:
        restart_coordinator();
        return;
      case 4:
        lose_a_blob();
        return;
      case 5:
        scheduler_.set_paused(job, chance(50));
        return;
      case 6:
      case 7:
        // The next client may be writing to another place.
        scheduler_.detach(job, std::exchange(jobs_.at(job).fetcher, 0));
        if (chance(60)) jobs_.at(job).written.clear();
        return;
      case 8:
      case 9:
      case 10:
        std::erase_if(blobs_, [&](const Hash& blob) { return !scheduler_.pins().contains(blob) && chance(80); });
        return;
      default:
        --faults_;
    }
  }

  void lose_a_blob() {
    if (blobs_.empty()) return;
    scheduler_.lose_blob(blobs_.extract(std::next(blobs_.begin(), below(blobs_.size()))).value());
  }

  void require_stored(const Hash& blob, const Hash& expected) {
    if (blob != expected) throw Error("a task has the wrong result");
    if (!blobs_.contains(blob) || !scheduler_.pins().contains(blob)) throw Error("a needed result could be evicted");
  }

  // Once the storm is over, only the last job that is left gets a client. The others must not keep it from finishing.
  void fetch(JobId id, SimulatedJob& job) {
    if (ended_.contains(id)) return;
    if (job.fetcher == 0 && (storm_ ? chance(20) : id == scheduler_.jobs().rbegin()->first)) {
      job.fetcher = scheduler_.attach(id, job.written);
    }
    const ScheduledJob& live = scheduler_.jobs().at(id);
    if (job.fetcher == 0 || !live.unchecked.empty() || chance(50)) return;
    int awaited = INT32_MAX;
    for (const auto& [name, stage] : job.graph.plan().outputs) {
      if (std::ranges::count(job.written, stage) > 0) continue;
      if (!live.graph.is_complete(stage)) {
        awaited = std::min(awaited, stage);
        continue;
      }
      for (const int task : job.graph.tasks_of(stage))
        require_stored(live.graph.result(task), job.undisturbed.result(task));
      job.written.push_back(stage);
    }
    scheduler_.acknowledge(id, job.fetcher, job.written, awaited);
    job.delivered.assign(live.delivered.begin(), live.delivered.end());
  }

  void act(SimulatedWorker& worker) {
    if (worker.frozen_steps-- > 0) return;
    if (!scheduler_.workers().contains(worker.id)) {
      if (chance(50)) return;
      worker.id = ++last_id_;
      worker.arriving.clear();
      scheduler_.connect(worker.id, worker.profile);
      for (const Lease& lease : worker.running) scheduler_.adopt(worker.id, lease);
    }
    scheduler_.hear_from(worker.id, false);
    for (; !worker.arriving.empty() && chance(80); worker.arriving.pop_front()) {
      const Order& order = worker.arriving.front();
      std::erase(worker.running, order.lease);
      if (order.kind == Order::Kind::kLease) worker.running.push_back(order.lease);
    }
    if (worker.running.empty() || chance(60)) return;
    const Lease lease = worker.running[below(worker.running.size())];
    if (chance(20)) {
      scheduler_.pulse(worker.id, lease, ++last_id_);
      return;
    }
    constexpr std::array kFaults{v1::FAULT_ERROR, v1::FAULT_MISSING_BLOB, v1::FAULT_RETURNED};
    reports_.push_back({worker.id, lease, storm_ && chance(10) ? kFaults.at(below(kFaults.size())) : v1::FAULT_NONE});
    std::erase(worker.running, lease);
    // A worker keeps a result until it is released, and offers it again when it reconnects.
    if (reports_.back().fault == v1::FAULT_NONE) worker.running.push_back(lease);
  }

  void deliver_reports() {
    std::ranges::shuffle(reports_, random_);
    while (!reports_.empty() && chance(75)) {
      const Report report = reports_.back();
      if (!chance(15)) reports_.pop_back();
      if (report.fault != v1::FAULT_NONE) {
        scheduler_.fail(report.worker, report.lease, report.fault, "simulated");
      } else if (scheduler_.claim(report.worker, report.lease, 0.3, chance(10) ? 0.2 : 0)) {
        claimed_.push_back(report);
      }
    }
  }

  int consult() {
    const auto find_result = [&](const Hash& task) {
      return stored_.contains(task) ? std::optional(stored_.at(task)) : std::nullopt;
    };
    const auto blob_size = [&](const Hash& blob) {
      return blobs_.contains(blob) ? std::optional(kTileBytes) : std::nullopt;
    };
    return scheduler_.consult_store(3, {find_result, blob_size});
  }

  void coordinate() {
    scheduler_.advance(FarmTime(0.25));
    for (const auto& [worker, lease, fault] : chance(70) ? std::exchange(claimed_, {}) : std::vector<Report>()) {
      StoredResult result{.blob = result_of(lease.name), .job = lease.id.job};
      stored_[lease.name] = result;
      if (!blobs_.insert(result.blob).second) throw Error("a task was committed twice");
      result.bytes = kTileBytes;
      scheduler_.commit(worker, lease, result);
    }
    consult();
    for (const auto& [id, job] : jobs_) {
      if (!storm_) scheduler_.set_paused(id, false);
      if (scheduler_.jobs().contains(id) && scheduler_.jobs().at(id).ended()) end(id);
    }
    route_orders();
    scheduler_.dispatch();
    for (const Order& order : route_orders()) {
      if (order.kind == Order::Kind::kLease) check_inputs(order.lease.id);
    }
    for (const auto& [id, worker] : scheduler_.workers()) {
      if (std::ssize(worker.leases) > worker.profile.slots()) throw Error("a worker has more leases than slots");
    }
  }

  std::vector<Order> route_orders() {
    std::vector<Order> orders = scheduler_.take_orders();
    for (const Order& order : orders) {
      const auto worker = std::ranges::find(workers_, order.worker, &SimulatedWorker::id);
      if (worker != workers_.end() && order.kind != Order::Kind::kDismiss) worker->arriving.push_back(order);
    }
    return orders;
  }

  void check_inputs(TaskId id) {
    const TaskGraph& graph = scheduler_.jobs().at(id.job).graph;
    if (graph.inputs(id.task) != jobs_.at(id.job).undisturbed.inputs(id.task)) throw Error("a task has wrong inputs");
    for (const std::string& blobs : graph.inputs(id.task)) {
      for (const Hash& blob : unpack(blobs)) require_stored(blob, blob);
    }
  }

  // A job that is done has every output that no client has had, and every one that its client lacks.
  void end(JobId id) {
    const ScheduledJob& live = scheduler_.jobs().at(id);
    const SimulatedJob& job = jobs_.at(id);
    ended_[id] = live.first_failure() == nullptr;
    for (const auto& [name, stage] : job.graph.plan().outputs) {
      const bool lacked = job.fetcher != 0 && std::ranges::count(job.written, stage) == 0;
      const bool has_failed = live.failure || live.failed_frames.contains(static_cast<int>(name.frame));
      if (has_failed || (live.delivered.contains(stage) && !lacked)) continue;
      for (const int task : job.graph.tasks_of(stage))
        require_stored(live.graph.result(task), job.undisturbed.result(task));
    }
    scheduler_.remove_job(id);
  }

  std::mt19937 random_;
  std::vector<SimulatedWorker> workers_;
  std::map<JobId, SimulatedJob> jobs_;
  std::map<JobId, bool> ended_;
  std::map<Hash, StoredResult> stored_;
  std::set<Hash> blobs_;
  StoreRoom room_;
  Scheduler scheduler_;
  std::vector<Report> reports_;
  std::vector<Report> claimed_;
  int64_t last_id_ = 0;
  int faults_ = 0;
  bool storm_ = true;
};

TEST(SimulatedFarm, EveryJobEndsAndEachTaskIsCommittedOnce) {
  int jobs = 0;
  int done = 0;
  int faults = 0;
  for (int seed = 0; seed < kSchedules; ++seed) {
    Simulation simulation(seed);
    ASSERT_NO_THROW(done += simulation.run()) << "seed " << seed;
    jobs += simulation.jobs();
    faults += simulation.faults();
  }
  // A job may fail when one task is struck again and again, but that must stay rare.
  EXPECT_GT(done, jobs * 98 / 100);
  EXPECT_GT(faults, 5 * kSchedules);
}

}  // namespace
}  // namespace kiln
