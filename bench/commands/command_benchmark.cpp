// Times each feature as a whole command from empty caches: embedded, and through a coordinator and one worker on
// loopback. An argument names another kiln program to time in place of this build's.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "bench/commands/features.h"

namespace kiln {
namespace {

void time_command(benchmark::State& state, const std::string& program, const Cluster::Words& words, bool on_farm) {
  Cluster cluster(program);
  if (on_farm) {
    cluster.start_server();
    cluster.add_worker({});
  }
  while (state.KeepRunning()) {
    const Outcome outcome = on_farm ? cluster.run_client(words) : cluster.run("home", words);
    // Denoising and video need programs that a machine may lack.
    if (outcome.status != 0) state.SkipWithError(outcome.errors.c_str());
  }
}

void add_benchmarks(const std::string& program, const Feature& feature, const Inputs& inputs) {
  for (const bool on_farm : {false, true}) {
    if (!(on_farm ? feature.on_farm : feature.embedded)) continue;
    const std::string name =
        fmt::format("{}/{}/{}", feature.name, inputs.pick("small", "large"), on_farm ? "farm" : "embedded");
    const auto time = [=, &inputs](benchmark::State& state) {
      time_command(state, program, feature.command(inputs), on_farm);
    };
    benchmark::RegisterBenchmark(name.c_str(), time)->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);
  }
}

}  // namespace
}  // namespace kiln

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  const std::string program =
      count > 1 ? std::filesystem::absolute(arguments[1]).string() : kiln::Cluster::kiln_program();
  const kiln::Inputs small(program, false);
  const kiln::Inputs large(program, true);
  for (const kiln::Feature& feature : kiln::list_features()) {
    for (const kiln::Inputs* inputs : {&small, &large}) kiln::add_benchmarks(program, feature, *inputs);
  }
  benchmark::RunSpecifiedBenchmarks();
}
