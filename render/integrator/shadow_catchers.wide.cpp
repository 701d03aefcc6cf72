#include "render/integrator/shadow_catchers.h"

#include "render/integrator/path_tracer.h"

namespace kiln::KILN_ISA {
namespace {

// It is not guided, since what was learnt in one scene would not suit the other.
RenderContext for_pass(RenderContext context, CatcherPass pass) {
  context.catcher_pass = pass;
  context.transparent = pass == CatcherPass::kLight;
  context.transparent_glass = false;
  context.layers = {};
  context.guiding = {};
  return context;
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

void trace_catchers(const RenderContext& context, const SampleRange& range, const TraceLayout& layout, Image& tile,
                    const std::function<void()>& checkpoint) {
  trace_samples(for_pass(context, CatcherPass::kLight), range, tile, layout.catcher_channel(0), checkpoint);
  trace_samples(*context.catchers_alone, range, tile, layout.catcher_channel(1), checkpoint);
  if (!context.transparent)
    trace_samples(for_pass(context, CatcherPass::kBackground), range, tile, layout.catcher_channel(2), checkpoint);
}

}  // namespace kiln::KILN_ISA
