#include "render/integrator/shadow_catchers.h"

#include "render/integrator/path_tracer.h"

namespace kiln::KILN_ISA {
namespace {

constexpr int kAlpha = 3;

// It is not guided, since what was learnt in one scene would not suit the other.
RenderContext for_pass(RenderContext context, CatcherPass pass) {
  context.catcher_pass = pass;
  context.transparent = pass == CatcherPass::kLight;
  context.guides = false;
  context.guiding = {};
  return context;
}

// Each picture's alpha is how much of the pixel the catchers cover.
float share_of_light(const Image& in_scene, const Image& alone, int x, int y) {
  float sum = 0;
  for (int channel = 0; channel < 3; ++channel) {
    const float whole = alone.at(channel, x, y) * in_scene.at(kAlpha, x, y);
    sum += whole > 0 ? in_scene.at(channel, x, y) * alone.at(kAlpha, x, y) / whole : 1;
  }
  return std::min(sum / 3, 1.0F);
}

}  // namespace

void prepare_shadow_catchers(RenderContext& context, BlobSource& blobs) {
  const World& world = *context.world;
  if ((world.geometry().any_flags & Part::kShadowCatcher) == 0) return;
  Scene scene = world.scene();
  std::erase_if(scene.instances, [](const Instance& instance) { return !instance.shadow_catcher; });
  scene.terrains.clear();
  scene.still_instances = 0;
  RenderContext alone = for_pass(context, CatcherPass::kLight);
  alone.world = std::make_shared<World>(std::move(scene), std::span<const Image>(), blobs,
                                        std::shared_ptr<TileLoader>(context.world, &world.tiles()));
  context.catchers_alone = std::make_shared<RenderContext>(std::move(alone));
}

void add_caught_shadows(Image& picture, const RenderContext& context, const std::function<void()>& checkpoint) {
  const Rect rect = picture.rect();
  const Image in_scene = trace_region(for_pass(context, CatcherPass::kLight), rect, checkpoint);
  const Image alone = trace_region(*context.catchers_alone, rect, checkpoint);
  const Image behind =
      context.transparent ? Image() : trace_region(for_pass(context, CatcherPass::kBackground), rect, checkpoint);
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); ++x) {
      const float covered = in_scene.at(kAlpha, x, y);
      const float share = share_of_light(in_scene, alone, x, y);
      if (context.transparent) {
        picture.at(kAlpha, x, y) += covered * (1 - share);
      } else {
        for (int channel = 0; channel < 3; ++channel)
          picture.at(channel, x, y) += behind.at(channel, x, y) * covered * share;
      }
    }
  }
}

}  // namespace kiln::KILN_ISA
