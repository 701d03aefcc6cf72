// What the farm adds to a long render, and how it scales. Compare the times of runs with the same samples.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <tbb/task_arena.h>

#include "job/job.h"
#include "plan/plan.h"
#include "render/renderer.h"
#include "tests/farm_support/cluster.h"
#include "tests/farm_support/sample_jobs.h"
#include "tests/support/memory_blobs.h"

namespace kiln {
namespace {

constexpr int kSamples = 64;

std::vector<std::string> overrides(int64_t samples) {
  return {"size=1280x720", "adaptive=false", "post=[]", fmt::format("samples={}", samples)};
}

// Only the kernel is timed, on the whole frame as one tile, which gives TBB all of the work at once.
void render_kernel_alone(benchmark::State& state) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  const Job job = load_job({write_render_job(folder), overrides(state.range(0))}, blobs);
  Stage stage = make_plan(job.settings, {}).stages.back();
  stage.parameters = stage.parameters.with("first_sample", 0);
  Renderer renderer;
  tbb::task_arena arena(2);
  while (state.KeepRunning()) {
    arena.execute([&] {
      const Size grid = stage.tiling.grid;
      benchmark::DoNotOptimize(renderer.run(stage.kernel, {stage.parameters, grid, Rect::of(grid), {}, blobs}));
    });
  }
}

// The whole command is timed: import, upload, render, download and writing.
void render_on_farm(benchmark::State& state) {
  Cluster cluster(Cluster::kiln_program());
  cluster.start_server();
  for (int worker = 0; worker < state.range(1); ++worker)
    cluster.add_worker({"--threads", std::to_string(state.range(2))});
  Cluster::Words words{"render", write_render_job(cluster.folder()), "-o", "picture.exr"};
  for (const std::string& setting : overrides(state.range(0))) words.insert(words.end(), {"--set", setting});
  while (state.KeepRunning()) cluster.ask(words);
}

BENCHMARK(render_kernel_alone)
    ->ArgName("samples")
    ->Arg(kSamples)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);
BENCHMARK(render_on_farm)
    ->ArgNames({"samples", "workers", "threads"})
    ->Args({kSamples, 1, 2})
    ->Args({kSamples / 2, 1, 1})
    ->Args({kSamples / 2, 2, 1})
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace kiln
