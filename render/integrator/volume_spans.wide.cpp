#include "render/integrator/volume_spans.h"

#include "render/media/media.h"

namespace kiln::KILN_ISA {

VolumeSpans::Lists VolumeSpans::add(const Request& request) {
  Lists lists;
  volumes_.for_each_span(request.rays, crossings_, [&](Int volume, Float start, Float end, Mask lanes) {
    for (const Layer& layer : request.layers) {
      const Float last = min(end, layer.end);
      if (const Mask own = lanes & (start < last); any(own)) {
        add_span(request, {.start = start, .end = last, .volume = volume, .throughput = layer.throughput}, own, lists);
      }
      start = max(start, last);
    }
  });
  return lists;
}

KILN_INLINE VolumePoint VolumeSpans::point_at(const Request& request, Float distance, Mask lanes) const {
  const Ray& ray = request.rays.ray;
  return {lanes, fma(ray.direction, distance, ray.origin), ray.direction, request.info, &viewer_, ray.time};
}

KILN_INLINE void VolumeSpans::push(Lanes<VolumeSpan>& span, Mask lanes, Lists& lists) {
  if (!any(lanes)) return;
  span.even_length = even_length_to(span, span.end);
  span.next = lists.first;
  lists.first = select(lanes, packed_places(lanes, spans_.size()), lists.first);
  lists.flags = lists.flags | select(lanes, span.flags, 0);
  spans_.push(lanes, span);
}

void VolumeSpans::add_span(const Request& request, Lanes<VolumeSpan> span, Mask lanes, Lists& lists) {
  const Ray& ray = request.rays.ray;
  for_each_distinct(span.volume, lanes, [&](int index, Mask own) {
    const Volume& volume = volumes_[index];
    const int flags =
        (volume.shader().scatters() ? VolumeSpan::kScatters : 0) | (volume.shader().emits() ? VolumeSpan::kEmits : 0);
    span.flags = select(own, flags, span.flags);
    if (volume.placement().is_open) lists.in_open_mesh |= own;
    if (volume.step() > 0) {
      add_steps(request, volume, span, own, lists);
      lanes &= !own;
    } else if (volume.varies()) {
      span.flags = select(own, flags | VolumeSpan::kVaries, span.flags);
    } else {
      const auto [extinction, scattering, emission] = volume.coefficients(point_at(request, span.start, own));
      span.extinction = select(own, extinction, span.extinction);
      span.scattering = select(own, scattering, span.scattering);
      span.emission = select(own, emission, span.emission);
      if (const float height = volume.placement().scale_height; height > 0) {
        span.falloff = select(own, ray.direction.y / height, span.falloff);
      }
    }
  });
  push(span, lanes, lists);
}

// Each step is an even span, with the coefficients of one place in it. As in Cycles, a path's first step is cut short
// at random, and a shadow ray's is not.
void VolumeSpans::add_steps(const Request& request, const Volume& volume, Lanes<VolumeSpan> span, Mask lanes,
                            Lists& lists) {
  constexpr float kMostSteps = 1024;
  constexpr float kOpaqueDepth = 12;
  const Ray& ray = request.rays.ray;
  const Float origin = span.start;
  const Float end = span.end;
  const Float step = clamp(Float(volume.step()), (end - origin) / kMostSteps, end - origin);
  const Vec2 random = request.sampler.pair(request.dimension);
  const Mask is_shadow = request.info.is(kShadowRay);
  Float steps = select(is_shadow, 1.0F, random.y);
  Color depth(0.0F);
  span.end = origin;
  while (any(lanes)) {
    Mask found = Mask::every(false);
    // Each lane goes on to its next step that is not empty, so that the shader runs on many at once.
    for (Mask seeking = lanes; any(seeking); seeking &= (span.end < end) & !found) {
      span.start = select(seeking, span.end, span.start);
      span.end = select(seeking, min(fma(steps, step, origin), end), span.end);
      steps = select(seeking, steps + 1.0F, steps);
      found |= seeking & !volume.is_empty(ray, mix(span.start, span.end, random.x));
    }
    if (!any(found)) return;
    const VolumePoint at = point_at(request, mix(span.start, span.end, random.x), found);
    const VolumeCoefficients here = volume.coefficients(at, /*only_extinction=*/all(is_shadow));
    span.extinction = here.extinction;
    span.scattering = here.scattering;
    span.emission = here.emission;
    push(span, found & (max_component(here.extinction + here.emission) > 0.0F), lists);
    depth = fma(here.extinction, span.end - span.start, depth);
    lanes = found & (span.end < end) & (min_component(depth) < kOpaqueDepth);
  }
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
