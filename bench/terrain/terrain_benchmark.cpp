// Samples a second on one core, for one tile of a node's last stage. libnoise is the yardstick.

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <libnoise/noise.h>

#include "job/terrain/terrain_job.h"
#include "plan/plan.h"
#include "shaders/kernels.h"
#include "tests/support/run_plan.h"

namespace kiln {
namespace {

constexpr int kSide = 512;

void node(benchmark::State& state, std::string_view type) {
  const std::string job =
      fmt::format(R"({{"size": {}, "extent": 2044, "outputs": [{{"node": "out", "file": "a.exr"}}], "nodes": {{
      "hills": {{"type": "fbm", "wavelength": 2000, "amplitude": 900}},
      "crests": {{"type": "ridged", "wavelength": 2000, "octaves": 8}},
      "out": {{"type": {}}}}}}})",
                  kSide, type);
  MemoryBlobs blobs;
  Plan plan = plan_terrain(import_terrain_job(Value::parse(job), {}, {}, blobs), {kSide});
  plan.stages.resize(plan.outputs[0].stage + 1);
  const std::vector<Raster> rasters = run_plan(plan, blobs, run_terrain_kernel);
  const Stage& stage = plan.stages.back();
  std::vector<Image> inputs;
  inputs.reserve(stage.inputs.size());
  for (const StageInput& input : stage.inputs) {
    inputs.push_back(rasters[input.stage].read(input.reach.region(stage.tiling.rect(0), rasters[input.stage].size())));
  }
  while (state.KeepRunningBatch(1)) {
    benchmark::DoNotOptimize(
        run_terrain_kernel(stage.kernel, {stage.parameters, stage.tiling.grid, stage.tiling.rect(0), inputs, blobs}));
  }
  state.SetItemsProcessed(state.iterations() * kSide * kSide);
}

BENCHMARK_CAPTURE(node, fbm, R"("fbm", "wavelength": 2000, "octaves": 8)");
// The finest octave has a lattice line between any two rows, which is the grid path's worst case.
BENCHMARK_CAPTURE(node, fbm_fine, R"("fbm", "wavelength": 200, "octaves": 8)");
BENCHMARK_CAPTURE(node, warped_ridged, R"("warp", "input": "crests", "octaves": 1)");
BENCHMARK_CAPTURE(node, simplex, R"("simplex")");
BENCHMARK_CAPTURE(node, cellular, R"("cellular")");
BENCHMARK_CAPTURE(node, slope, R"("slope", "input": "hills")");
BENCHMARK_CAPTURE(node, hillshade, R"("hillshade", "input": "hills")");
BENCHMARK_CAPTURE(node, blur, R"("blur", "input": "hills")");
BENCHMARK_CAPTURE(node, occlusion, R"("occlusion", "input": "hills")");

void libnoise_perlin(benchmark::State& state) {
  noise::module::Perlin perlin;
  perlin.SetOctaveCount(8);
  perlin.SetFrequency(1.0 / 2000);
  while (state.KeepRunningBatch(1)) {
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) benchmark::DoNotOptimize(perlin.GetValue(4.0 * x, 0, 4.0 * y));
    }
  }
  state.SetItemsProcessed(state.iterations() * kSide * kSide);
}
BENCHMARK(libnoise_perlin);

}  // namespace
}  // namespace kiln

BENCHMARK_MAIN();
