#include "render/integrator/transparency.h"

namespace kiln::KILN_ISA {

Transparency transparency_at(const RenderContext& context, const Ray& ray, const Hit& hit, Mask lanes,
                             const RayInfo& info) {
  const World& world = *context.world;
  const SurfaceReader reader(world.geometry(), hit);
  Surface surface;
  reader.read(surface, ray.origin, ray.direction);
  const HitPoint point(world.geometry(), reader, surface, lanes, info, {.viewer = &context.viewer});
  Transparency all;
  for_each_distinct(reader.material(), lanes, [&](int index, Mask own) {
    const Transparency one = world.materials()[index]->transparency(surface);
    all = {select(own, one.passes, all.passes), select(own, one.solid, all.solid)};
  });
  return all;
}

Color tint_of_shadows(const RenderContext& context, const Ray& ray, Float length, Mask lanes, int bounce,
                      const CastOptions& options) {
  Color tint(1.0F);
  const RayCaster& caster = context.world->caster();
  RayCaster::Result result = caster.intersect(ray, lanes, RayCaster::Kind::kToTinted, length, options);
  for (int layer = 0; layer < kMostCrossings && any(result.found); ++layer) {
    const RayInfo info{.kinds = kShadowRay, .depth = bounce + 1, .transparent_depth = layer};
    tint = select(result.found, tint * transparency_at(context, ray, result.hit, result.found, info).passes, tint);
    lanes = result.found & (max_component(tint) > 0.0F);
    if (!any(lanes)) break;
    result = caster.intersect_past(result, ray, lanes, RayCaster::Kind::kToTinted, length, options);
  }
  return tint;
}

}  // namespace kiln::KILN_ISA
