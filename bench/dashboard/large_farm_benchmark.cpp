// How long the dashboard takes, in Chromium, to answer a user on a farm of 10,000 jobs and 1,000 workers.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "bench/farm/worker_swarm.h"
#include "core/error.h"
#include "core/text.h"
#include "tests/farm_support/cluster.h"
#include "wire/machine.h"
#include "wire/rpc/connection.h"

namespace kiln {
namespace {

constexpr int kJobs = 10'000;
constexpr int kWorkers = 1000;
constexpr int kTasksInJob = 200;

std::string output_of(const Cluster::Words& words) {
  const Outcome outcome = Process({.words = words, .folder = KILN_ROOT}).wait();
  if (outcome.status != 0) throw Error("{} failed: {}", words.back(), outcome.errors);
  return outcome.output;
}

void submit_jobs(Connection& connection) {
  for (int number = 0; number < kJobs; ++number) {
    v1::JobSpec spec;
    spec.set_key(random_hex(8));
    spec.set_name(fmt::format("shot_{:05}.json", number));
    spec.set_engine("toy");
    spec.set_settings(Value::object({{"width", kTasksInJob}, {"height", 1}, {"seed", number}}).dump());
    spec.set_tile(1);
    connection.submit(spec, {});
  }
}

// Every job stays unfinished. The simulated workers answer at once, so the coordinator works flat out.
void browse_large_farm(benchmark::State& state) {
  output_of({"/usr/bin/env", "scripts/install-packages", "browser"});
  output_of({"/usr/bin/env", "scripts/install-node-tools"});
  raise_file_limit();
  prepare_grpc();
  Cluster cluster(Cluster::toy_program());
  cluster.start_server();
  Connection connection(cluster.join_file("client"));
  submit_jobs(connection);
  const WorkerSwarm swarm(JoinFile::read(cluster.join_file("worker")), kWorkers);
  wait_until("the swarm joins", [&] { return swarm.joined() == kWorkers; });
  while (state.KeepRunning()) {
    const std::string link = connection.invite({}).link();
    const Value times = Value::parse(output_of({"/usr/bin/env", "node", "bench/dashboard/browse.js", link}));
    for (const auto& [step, time] : times.entries()) state.counters[step] = time.precise_number();
  }
  const v1::WorkerPage workers = connection.list_workers(0, {});
  state.counters["workers_at_the_end"] = workers.workers_size();
}

BENCHMARK(browse_large_farm)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);

}  // namespace
}  // namespace kiln
