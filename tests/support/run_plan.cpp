#include "tests/support/run_plan.h"

namespace kiln {

std::vector<Raster> run_plan(const Plan& plan, MemoryBlobs& blobs, const RunKernel& run_kernel) {
  std::vector<Raster> finished;
  for (const Stage& stage : plan.stages) {
    Raster raster{stage.tiling, stage.given_tiles, &blobs};
    for (auto index = static_cast<int>(raster.tiles.size()); index < stage.tiling.count(); ++index) {
      const Rect tile = stage.tiling.rect(index);
      std::vector<Image> inputs;
      for (const StageInput& input : stage.inputs) {
        const Raster& source = finished.at(input.stage);
        inputs.push_back(
            input.reach.read(tile, source.tiling, [&](int each) { return blobs.get(source.tiles.at(each)); }));
      }
      const Image result = run_kernel(stage.kernel, {stage.parameters, stage.tiling.grid, tile, inputs, blobs});
      raster.tiles.push_back(blobs.put(result.encode()));
    }
    finished.push_back(std::move(raster));
  }
  return finished;
}

}  // namespace kiln
