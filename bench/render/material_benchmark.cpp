// Times every material on one scene, at 1080p and 8K, on all cores. Only tracing is timed.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "job/job.h"
#include "plan/plan.h"
#include "render/renderer.h"
#include "shaders/families.h"
#include "tests/support/run_plan.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

// Spheres and a floor fill the frame, under a sky and a lamp.
std::string job_with(std::string_view material, Size size, int samples) {
  return fmt::format(R"({{
    "size": [{}, {}], "samples": {}, "adaptive": false,
    "objects": [{{"shape": "plane", "material": "all"}},
                {{"shape": "sphere", "position": [-2.1, 1, 0], "material": "all"}},
                {{"shape": "sphere", "position": [0, 1, 0], "material": "all"}},
                {{"shape": "sphere", "position": [2.1, 1, 0], "material": "all"}}],
    "materials": {{"all": {{"type": "{}"}}}},
    "lights": [{{"type": "point", "position": [3, 4, 3], "intensity": 20}}],
    "environment": {{"sky": {{}}}},
    "camera": {{"position": [0, 4, 5], "look_at": [0, 0.7, 0]}}}})",
                     size.width, size.height, samples, material);
}

void trace(benchmark::State& state, std::string_view material, Size size, int samples) {
  const ScratchFolder folder;
  MemoryBlobs blobs;
  Plan plan = make_plan(load_job({folder.write("job.json", job_with(material, size, samples))}, blobs).settings,
                        {.tile = 1024});
  const Stage frame = plan.stages.back();
  plan.stages.pop_back();
  std::erase_if(plan.stages, [](const Stage& stage) { return stage.draft.has_value(); });

  Renderer renderer;
  std::vector<Image> inputs;
  for (const Raster& raster : run_plan(plan, blobs, std::bind_front(&Renderer::run, &renderer))) {
    inputs.push_back(raster.read(Rect::of(raster.size())));
  }
  const auto run = [&](const Rect& tile) {
    return renderer.run(frame.kernel, {frame.parameters, size, tile, inputs, blobs});
  };
  run({0, 0, 1, 1});  // prepares the scene
  while (state.KeepRunning()) {
    for (int tile = 0; tile < frame.tiling.count(); ++tile) benchmark::DoNotOptimize(run(frame.tiling.rect(tile)));
  }
  state.SetItemsProcessed(state.iterations() * size.area() * samples);
}

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) {
  using kiln::Size;
  for (const kiln::Declaration* material : kiln::material_family()) {
    for (const auto& [name, size, samples] :
         {std::tuple("1080p_4_samples", Size{1920, 1080}, 4), {"8K_1_sample", {7680, 4320}, 1}}) {
      benchmark::RegisterBenchmark(fmt::format("{}/{}", material->name, name).c_str(), kiln::trace, material->name,
                                   size, samples)
          ->Unit(benchmark::kMillisecond)
          ->UseRealTime();
    }
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
