#pragma once

// What the closures of hair have in common.

#include "shaders/closures/closure.h"

namespace kiln::KILN_ISA {

// A strand's tangent. On a triangle it is the edge from the first corner to this one, as in Cycles.
Vec3 fibre_tangent(const ShadingPoint& point, const RoundPoint& round, int corner);

// Its normal is along the fibre, and its tangent is the view's part at right angles to that. So z is the sine of a
// direction's inclination, and its azimuth is counted from the view's.
KILN_INLINE Frame fibre_frame(const Vec3& tangent, const Vec3& view) { return Frame::around(tangent, view); }

// The sine and cosine of an angle from the plane across the fibre.
struct Inclination {
  Float sine, cosine;

  KILN_INLINE static Inclination of(const Vec3& local) {
    return {local.z, sqrt(fma(local.x, local.x, local.y * local.y))};
  }
  KILN_INLINE Vec3 at_azimuth(Float radians) const {
    const Vec2 around = on_circle(radians * (0.5F / kPi));
    return {around.x * cosine, around.y * cosine, sine};
  }
};

// Light spreads along a fibre in a cone about the mirror's direction: d'Eon et al. 2011, "An energy-conserving hair
// reflectance model".
class LongitudinalLobe {
 public:
  LongitudinalLobe() = default;
  LongitudinalLobe(const Inclination& view, Float variance);

  // For each unit of the inclination's sine.
  Float density(const Inclination& light) const;
  Inclination sample(const Vec2& random) const;

  KILN_INLINE void take(Mask lanes, const LongitudinalLobe& other) {
    view_ = {select(lanes, other.view_.sine, view_.sine), select(lanes, other.view_.cosine, view_.cosine)};
    sharpness_ = select(lanes, other.sharpness_, sharpness_);
    tail_ = select(lanes, other.tail_, tail_);
  }

 private:
  Inclination view_;
  Float sharpness_;  // 1 / the variance
  Float tail_;       // exp(-2 / the variance)
};

// Hair needs more random numbers than a sample has. The rest matter less, and are hashed from those.
KILN_INLINE Vec2 further_random(const Vec2& random) {
  const Uint bits = mix_bits(mix_bits(as<Uint>(random.x)) ^ as<Uint>(random.y));
  return {to_unit(bits), to_unit(mix_bits(bits + 0x9e3779b9U))};
}

KILN_INLINE Color transmittance(const Color& absorption, Float distance) {
  return each_channel([&](Float rate) { return exp(-rate * distance); }, absorption);
}

// A fibre's four lobes: the reflection, what passes through, what is reflected once inside, and all the rest.
struct FibreLobes {
  static constexpr int kCount = 4;
  std::array<Color, kCount> colors;
  std::array<Float, kCount> chances;

  // Sets the chances from the colours.
  void weigh();
  struct Choice {
    Int lobe;
    Float random;  // stretched to be used again
  };
  Choice choose(Float random) const;
};

struct FibreWeights {
  Color albedo;
  Float weight;
};

// Chiang et al. 2016, "A practical and controllable hair and fur model for production path tracing".
struct ChiangHair {
  Vec3 normal, tangent;
  Color absorption;  // over one radius
  Float ior, tilt;
  Float roughness, radial_roughness, coat;
  Float least_alpha;
};
void add_hair(const ClosureSite& site, const ChiangHair& hair, const FibreWeights& weights);

// Huang et al. 2022, "A microfacet-based hair scattering model".
struct HuangHair {
  Vec3 normal, tangent;
  Color absorption;
  Float ior, tilt;
  Float alpha;
  // Its cross-section is an ellipse, with a radius of 1 along the first of these, and of the second across that.
  Vec3 major_axis;
  Float minor_radius;
  Vec3 lobe_weights;  // of the first three
  Vec2 random;
};
void add_hair(const ClosureSite& site, const HuangHair& hair, const FibreWeights& weights);
// Where a ray that has met the round strand passes beside the ellipse.
Mask misses_ellipse(const ShadingPoint& point, const Vec3& tangent, const Vec3& major_axis, Float minor_radius);

}  // namespace kiln::KILN_ISA
