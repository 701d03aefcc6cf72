// The coordinator as its own process, with TLS and the real store, under toy jobs.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "bench/farm/worker_swarm.h"
#include "core/text.h"
#include "tests/farm_support/cluster.h"
#include "wire/rpc/connection.h"

namespace kiln {
namespace {

constexpr int kWorkers = 1000;

class ToyCluster : public Cluster {
 public:
  ToyCluster() : Cluster(toy_program()) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    prepare_grpc();
    start_server();
    connection_.emplace(join_file("client"));
  }

  int64_t submit(const Value& settings, int tile) {
    v1::JobSpec spec;
    spec.set_key(random_hex(8));
    spec.set_engine("toy");
    spec.set_settings(settings.dump());
    spec.set_tile(tile);
    return connection_->submit(spec, {}).job();
  }

  // Counts only results whose commit has been synced.
  int completed(int64_t job) { return connection_->list_jobs(job - 1, {}).jobs(0).ran(); }

  std::unique_ptr<WorkerSwarm> add_swarm() {
    auto swarm = std::make_unique<WorkerSwarm>(JoinFile::read(join_file("worker")), kWorkers);
    wait_until("the swarm joins", [&] { return swarm->joined() == kWorkers; });
    return swarm;
  }

  double peak_megabytes() {
    std::ifstream status(fmt::format("/proc/{}/status", server().id()));
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes * 1024 / 1e6;
  }

 private:
  std::optional<Connection> connection_;
};

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

double cpu_seconds(pid_t process) {
  clockid_t clock = 0;
  timespec used{};
  clock_getcpuclockid(process, &clock);
  clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

// The simulated workers share the machine, so the processor time that each task costs either side is given too.
void thousand_workers_on_a_million_tasks(benchmark::State& state) {
  ToyCluster cluster;
  const auto swarm = cluster.add_swarm();
  const int64_t job = cluster.submit(Value::object({{"width", 32'000}, {"height", 32'000}}), 32);
  while (state.KeepRunning()) {
    const int before = cluster.completed(job);
    const Clock::time_point start = Clock::now();
    const double coordinator_before = cpu_seconds(cluster.server().id());
    const double swarm_before = cpu_seconds(getpid());
    std::this_thread::sleep_for(std::chrono::seconds(15));
    const int tasks = cluster.completed(job) - before;
    state.counters["tasks_per_second"] = tasks / seconds_since(start);
    state.counters["coordinator_cpu_us"] = 1e6 * (cpu_seconds(cluster.server().id()) - coordinator_before) / tasks;
    state.counters["swarm_cpu_us"] = 1e6 * (cpu_seconds(getpid()) - swarm_before) / tasks;
  }
  state.counters["coordinator_peak_MB"] = cluster.peak_megabytes();
}

// From before the client's call, which includes planning and syncing the job, until one of the workers has the lease.
void idle_worker_gets_new_work(benchmark::State& state) {
  ToyCluster cluster;
  const auto swarm = cluster.add_swarm();
  std::vector<double> delays;
  while (state.KeepRunning()) {
    const auto number = static_cast<int64_t>(delays.size()) + 1;
    const Clock::time_point start = Clock::now();
    const int64_t job = cluster.submit(Value::object({{"width", 1}, {"height", 1}, {"seed", number}}), 1);
    delays.push_back(Seconds(swarm->await_leases(number) - start).count());
    state.SetIterationTime(delays.back());
    wait_until("the job is done", [&] { return cluster.completed(job) == 1; });
  }
  std::ranges::sort(delays);
  state.counters["median_ms"] = 1000 * delays[delays.size() / 2];
  state.counters["p99_ms"] = 1000 * delays[delays.size() * 99 / 100];
}

// Two real workers make tiles of 256 KB, the size of 128 x 128 RGBA pixels.
void real_tiles(benchmark::State& state) {
  constexpr int kSide = 256;
  constexpr int kTiles = 4000;
  ToyCluster cluster;
  cluster.add_worker();
  cluster.add_worker();
  while (state.KeepRunning()) {
    const Clock::time_point start = Clock::now();
    const int64_t job = cluster.submit(Value::object({{"width", kSide * kTiles}, {"height", kSide}}), kSide);
    wait_until("the job is done", [&] { return cluster.completed(job) == kTiles; });
    state.counters["MB_per_second"] = 1e-6 * kTiles * kSide * kSide * sizeof(float) / seconds_since(start);
  }
}

void list_ten_thousand_jobs(benchmark::State& state) {
  ToyCluster cluster;
  const Clock::time_point start = Clock::now();
  for (int seed = 0; seed < 10'000; ++seed) cluster.submit(Value::object({{"seed", seed}}), 16);
  state.counters["submissions_per_second"] = 10'000 / seconds_since(start);
  while (state.KeepRunning()) cluster.run_client({"jobs", "--json"});
}

// From the signal until the task is running on another worker.
void task_moves(benchmark::State& state, int signal) {
  ToyCluster cluster;
  const ScratchFolder trap;
  const auto await_entries = [&](int count) {
    wait_until("the task runs", [&] { return std::ranges::count(trap.read("entered"), '\n') == count; });
  };
  trap.write("entered", "");
  const Process& victim = cluster.add_worker();
  cluster.submit(Value::object({{"width", 1}, {"height", 1}, {"trap", trap.path().string()}}), 1);
  await_entries(1);
  cluster.add_worker();
  while (state.KeepRunning()) {
    victim.signal(signal);
    await_entries(2);
  }
}

BENCHMARK(thousand_workers_on_a_million_tasks)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
BENCHMARK(idle_worker_gets_new_work)->Iterations(1000)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(list_ten_thousand_jobs)->Iterations(3)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(real_tiles)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(task_moves, killed, SIGKILL)->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(task_moves, frozen, SIGSTOP)->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace kiln
