#pragma once

#include "render/integrator/queues.h"
#include "render/media/volumes.h"

namespace kiln::KILN_ISA {

// The integral of exp(-rate x) from zero to `length`. The rate may be zero or negative.
KILN_INLINE Float decayed_length(Float rate, Float length) {
  const Float depth = max(rate * length, -40.0F);
  const Float series = fma(depth, fma(depth, fma(depth, -1.0F / 24, 1.0F / 6), -0.5F), 1.0F);
  return select(abs(depth) < 0.05F, length * series, (1.0F - exp(-min(depth, 80.0F))) / rate);
}

// Its inverse.
KILN_INLINE Float undecayed_length(Float rate, Float decayed) {
  const Float share = rate * decayed;
  const Float series = fma(share, fma(share, fma(share, 0.25F, 1.0F / 3), 0.5F), 1.0F);
  return select(abs(share) < 0.03F, decayed * series, -log(max(1.0F - share, 1e-30F)) / rate);
}

// A stretch of a ray that lies in one volume. Volumes that overlap have a span each, and are sampled as if each were
// alone, which is exact since their extinctions add.
struct VolumeSpan {
  enum Flag : uint8_t { kVaries = 1, kScatters = 2, kEmits = 4 };

  float start, end;
  int32_t volume;
  int32_t next;  // the ray's next span, in no order; or zero
  // Unless it varies: its coefficients at the start, which fall from there by exp(-falloff x).
  glm::vec3 extinction;
  float falloff;
  glm::vec3 scattering;
  int32_t flags;
  glm::vec3 emission;
  float even_length;     // how long it would be if they did not fall
  glm::vec3 throughput;  // the path's, before any volume
  int32_t unused;
};
KILN_RECORD(VolumeSpan, start, end, volume, next, extinction, falloff, scattering, flags, emission, even_length,
            throughput, unused);

// Lists of the spans of rays. A list is known by its first span, and zero is the empty one.
class VolumeSpans {
 public:
  VolumeSpans(const Volumes& volumes, const Viewer& viewer) : volumes_(volumes), viewer_(viewer) { clear(); }

  void clear() { *spans_.overwrite(1) = {}; }

  // The throughput of the rays up to a distance, from that of the layer before.
  struct Layer {
    Float end;
    Color throughput;
  };
  struct Request {
    Volumes::Rays rays;
    RayInfo info;
    std::span<const Layer> layers;
    // For volumes that are crossed in steps.
    const Sampler& sampler;
    uint32_t dimension;
  };
  struct Lists {
    Int first = 0;
    Int flags = 0;  // of any of their spans
    Mask in_open_mesh = Mask::every(false);
  };
  Lists add(const Request& request);

  KILN_INLINE Lanes<VolumeSpan> at(Int index) const { return gather_records(spans_.data(), index); }

  // Calls `visit(span, index, lanes)`.
  template <class Visit>
  KILN_INLINE void for_each(Int list, Mask lanes, const Visit& visit) const {
    for (list = select(lanes, list, 0); any(list != 0);) {
      const Lanes<VolumeSpan> span = at(list);
      visit(span, list, list != 0);
      list = span.next;
    }
  }

  // Up to a distance, through the spans that do not vary.
  Color even_transmittance(Int list, Float distance, Mask lanes) const;

 private:
  VolumePoint point_at(const Request& request, Float distance, Mask lanes) const;
  void add_span(const Request& request, Lanes<VolumeSpan> span, Mask lanes, Lists& lists);
  void add_steps(const Request& request, const Volume& volume, Lanes<VolumeSpan> span, Mask lanes, Lists& lists);
  void push(Lanes<VolumeSpan>& span, Mask lanes, Lists& lists);

  const Volumes& volumes_;
  const Viewer& viewer_;
  Queue<VolumeSpan> spans_;
  std::vector<Volumes::Crossing> crossings_;
};

// How far a place is into a span that does not vary, in the measure of its even_length.
KILN_INLINE Float even_length_to(const Lanes<VolumeSpan>& span, Float distance) {
  const Float length = clamp(distance, span.start, span.end) - span.start;
  return any(span.falloff != 0.0F) ? decayed_length(span.falloff, length) : length;
}

// Independent random numbers, for a walk of unknown length.
KILN_INLINE Float next_random(Int& state) {
  state = as<Int>(mix_bits(as<Uint>(state) + 0x9e3779b9U));
  return to_unit(as<Uint>(state));
}

// A walk that has not ended after so many collisions is taken to have been absorbed.
inline constexpr int kMostCollisions = 1 << 14;

}  // namespace kiln::KILN_ISA
