#include "shaders/closures/fibre.h"

namespace kiln::KILN_ISA {

Vec3 fibre_tangent(const ShadingPoint& point, const RoundPoint& round, int corner) {
  if (all(round.on_strand | !point.lanes)) return round.tangent;
  const std::array<Vec3, 3> corners = point.queries->corners();
  return select(round.on_strand, round.tangent, Frame::around(point.face_normal, corners[corner] - corners[0]).tangent);
}

LongitudinalLobe::LongitudinalLobe(const Inclination& view, Float variance)
    : view_(view), sharpness_(1.0F / variance), tail_(exp(-2.0F * sharpness_)) {}

// It is a Bessel function times an exponential. Their exponents are joined, since alone each would overflow.
Float LongitudinalLobe::density(const Inclination& light) const {
  const Float x = light.cosine * view_.cosine * sharpness_;
  const Float gap = square(light.cosine - view_.cosine) + square(light.sine + view_.sine);
  // I0 is its power series up to here, and beyond it exp(x) times its asymptotic one. Both are good to 1 in 20,000.
  const Mask is_small = x < 6.0F;
  const Float quarter = 0.25F * square(min(x, 6.0F));
  Float series = 1.0F;
  for (int k = 9; k > 0; --k) series = fma(series, quarter * (1.0F / static_cast<float>(k * k)), 1.0F);
  const Float inverse = 1.0F / max(x, 6.0F);
  Float asymptote = 1.0F;
  for (int k = 4; k > 0; --k)
    asymptote = fma(asymptote, inverse * (static_cast<float>((2 * k - 1) * (2 * k - 1)) / (8.0F * k)), 1.0F);
  const Float bessel = select(is_small, series, asymptote * sqrt(inverse * (0.5F / kPi)));
  return bessel * exp(fma(gap, -0.5F * sharpness_, select(is_small, -x, 0.0F))) * sharpness_ / (1.0F - tail_);
}

// The inclination of a von Mises-Fisher direction: d'Eon et al. 2013, "Importance sampling for physically-based hair
// fiber models".
Inclination LongitudinalLobe::sample(const Vec2& random) const {
  const Float drop = min(-log(max(mix(1.0F, tail_, random.x), 1e-30F)) / sharpness_, 2.0F);
  const Float aside = safe_sqrt(drop * (2.0F - drop)) * on_circle(random.y).x;
  const Float sine = clamp(fma(drop - 1.0F, view_.sine, aside * view_.cosine), -1.0F, 1.0F);
  return {sine, safe_sqrt((1.0F - sine) * (1.0F + sine))};
}

void FibreLobes::weigh() {
  Float total = 0.0F;
  for (int lobe = 0; lobe < kCount; ++lobe) total += chances[lobe] = luminance(colors[lobe]);
  for (Float& chance : chances) chance = chance / max(total, 1e-30F);
}

FibreLobes::Choice FibreLobes::choose(Float random) const {
  Int chosen = 0;
  Float start = 0.0F;
  Float width = chances[0];
  Float sum = chances[0];
  for (int lobe = 1; lobe < kCount; ++lobe) {
    const Mask reached = (random >= sum) & (chances[lobe] > 0.0F);
    chosen = select(reached, lobe, chosen);
    start = select(reached, sum, start);
    width = select(reached, chances[lobe], width);
    sum += chances[lobe];
  }
  return {chosen, reuse(random, start, width)};
}

}  // namespace kiln::KILN_ISA
