#pragma once

#include "render/geometry/ray_caster.h"
#include "render/guiding/guiding_cache.h"
#include "render/integrator/film.h"
#include "scene/sample_runs.h"

namespace kiln::KILN_ISA {

// A path's name within its wave. Where a camera ray splits, each of its copies has a name of its own.
struct PathId {
  static_assert(Film::kPixels == 1 << 8 && kSamplesInWave == 1 << 4 && GuidingCache::kMostCopies == 1 << 4 &&
                kMostCrossings < 1 << 10);
  Int bits;

  KILN_INLINE static PathId of(Int pixel, Int sample) { return {sample << 8 | pixel}; }
  KILN_INLINE PathId split(int copy, Int copies) const { return {bits | copy << 12 | (copies - 1) << 16}; }

  KILN_INLINE Int pixel() const { return bits & 0xff; }
  KILN_INLINE Int sample() const { return bits >> 8 & 0xf; }
  KILN_INLINE Int copy() const { return bits >> 12 & 0xf; }
  KILN_INLINE Int copy_count() const { return (bits >> 16 & 0xf) + 1; }
  KILN_INLINE Float copies() const { return to_float(copy_count()); }

  // Whether its latest ray was aimed at a guiding target.
  KILN_INLINE Mask was_guided() const { return (bits & 1 << 20) != 0; }
  KILN_INLINE PathId with_guided(Mask guided) const { return {select(guided, bits | 1 << 20, bits & ~(1 << 20))}; }

  // How many of its bounces went through glass. Those are not held to a job's limit.
  KILN_INLINE Int crossings() const { return bits >> 21 & 0x3ff; }
  KILN_INLINE PathId with_crossing(Mask lanes) const {
    return {select(lanes & (crossings() < kMostCrossings), bits + (1 << 21), bits)};
  }

  // Whether it has been dispersed, and so carries just its own wavelength.
  KILN_INLINE Mask is_dispersed() const { return bits < 0; }
  KILN_INLINE PathId with_dispersion(Mask lanes) const { return {select(lanes, bits | INT32_MIN, bits)}; }

  // Without those marks or copies, it counts the wave's paths.
  KILN_INLINE Int camera_ray() const { return bits & 0xfff; }
  // The same, with copies apart.
  static constexpr int kNumbers = 1 << 16;
  KILN_INLINE Int number() const { return bits & (kNumbers - 1); }
};

}  // namespace kiln::KILN_ISA
