#include "render/integrator/volume_spans.h"

#include "render/media/media.h"

namespace kiln::KILN_ISA {

Int VolumeSpans::add(const Volumes::Rays& rays, const RayInfo& info, std::span<const Layer> layers, Int& flags) {
  Int list = 0;
  flags = 0;
  const auto push = [&](Int volume, Float start, Float end, Mask lanes, const Color& throughput) {
    const Color none(0.0F);
    Lanes<VolumeSpan> span{start, end, volume, list, none, 0.0F, none, 0, none, 0.0F, throughput, 0};
    for_each_distinct(volume, lanes, [&](int index, Mask own) {
      const Volume& medium = volumes_[index];
      const int own_flags = (medium.varies() ? VolumeSpan::kVaries : 0) |
                            (medium.shader().scatters() ? VolumeSpan::kScatters : 0) |
                            (medium.shader().emits() ? VolumeSpan::kEmits : 0);
      span.flags = select(own, own_flags, span.flags);
      if (medium.varies()) return;
      const Vec3& direction = rays.ray.direction;
      const auto [extinction, scattering, emission] =
          medium.coefficients({own, fma(direction, start, rays.ray.origin), direction, info, &viewer_});
      span.extinction = select(own, extinction, span.extinction);
      span.scattering = select(own, scattering, span.scattering);
      span.emission = select(own, emission, span.emission);
      if (const float height = medium.placement().scale_height; height > 0) {
        span.falloff = select(own, direction.y / height, span.falloff);
      }
    });
    span.even_length = even_length_to(span, end);
    flags = flags | span.flags;
    list = select(lanes, packed_places(lanes, spans_.size()), list);
    spans_.push(lanes, span);
  };
  volumes_.for_each_span(rays, crossings_, [&](Int volume, Float start, Float end, Mask lanes) {
    for (const Layer& layer : layers) {
      const Float last = min(end, layer.end);
      if (const Mask own = lanes & (start < last); any(own)) push(volume, start, last, own, layer.throughput);
      start = max(start, last);
    }
  });
  return list;
}

Color VolumeSpans::even_transmittance(Int list, Float distance, Mask lanes) const {
  Color depth(0.0F);
  for_each(list, lanes, [&](const Lanes<VolumeSpan>& span, Int /*index*/, Mask /*own*/) {
    depth = fma(span.extinction, even_length_to(span, distance), depth);
  });
  if (!any(max_component(depth) > 0.0F)) return Color(1.0F);
  return attenuation({min(depth.x, 200.0F), min(depth.y, 200.0F), min(depth.z, 200.0F)}, 1.0F);
}

}  // namespace kiln::KILN_ISA
