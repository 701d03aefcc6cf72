#include "tests/effects/apply_effects.h"

#include "plan/plan.h"
#include "shaders/effect.h"
#include "shaders/kernels.h"
#include "tests/support/run_plan.h"

namespace kiln {
namespace {

Image sample_surfaces(const SeenAt& scene, Size frame, int factor) {
  Image surfaces({0, 0, frame.width * factor, frame.height * factor}, kObjectChannel + 1);
  const auto centre = [&](int cell) { return (static_cast<float>(cell) + 0.5F) / static_cast<float>(factor); };
  for (int y = 0; y < surfaces.rect().height; ++y) {
    for (int x = 0; x < surfaces.rect().width; ++x) {
      const SeenSurface seen = scene(centre(x), centre(y));
      surfaces.at(kDepthChannel, x, y) = seen.depth;
      for (int axis = 0; axis < 3; ++axis) surfaces.at(kNormalChannel + axis, x, y) = seen.normal[axis];
      surfaces.at(kObjectChannel, x, y) = static_cast<float>(seen.object);
    }
  }
  return surfaces;
}

}  // namespace

Image apply_effects(const Image& picture, std::string_view effects, int tile, const SeenAt& scene,
                    const std::optional<Rect>& frame) {
  MemoryBlobs blobs;
  Plan plan;
  const auto add_image = [&](const Image& image) {
    const Raster raster = store_tiles(image, 32, blobs);
    return plan.add({.tiling = raster.tiling, .given_tiles = raster.tiles});
  };
  AddSurfaces add_surfaces;
  if (scene)
    add_surfaces = [&](int factor) { return add_image(sample_surfaces(scene, picture.rect().size(), factor)); };
  const int last = plan_effects(plan, add_image(picture), Value::parse(effects), add_surfaces, {.tile = tile}, frame);
  return run_plan(plan, blobs, run_post_kernel).at(last).read(picture.rect());
}

}  // namespace kiln
