#include "shaders/closures/fibre.h"
#include "shaders/scattering/fresnel.h"

namespace kiln::KILN_ISA {
namespace {

constexpr int kRest = FibreLobes::kCount - 1;

KILN_INLINE Float twentieth_power(Float x) { return square(square(square(square(x)) * x)); }
KILN_INLINE Float usable(Float roughness) { return clamp(roughness, 1e-3F, 1.0F); }

// The paper's equations 7 and 8, which make roughness look linear.
KILN_INLINE Float variance_of(Float roughness) {
  return square(fma(roughness, fma(roughness, 0.812F, 0.726F), 3.7F * twentieth_power(roughness)));
}
KILN_INLINE Float logistic_scale_of(Float roughness) {
  const Float steep = 5.372F * twentieth_power(roughness) * square(roughness);
  return fma(roughness, fma(roughness, 1.194F, 0.265F), steep) * std::sqrt(kPi / 8);
}

KILN_INLINE Float arcsine(Float sine) { return kPi / 2 - acos(clamp(sine, -1.0F, 1.0F)); }

class Chiang final : public ClosureOf<ChiangHair, FibreWeights> {
 public:
  Chiang() { transmits_ = true; }

  void prepare(const Vec3& view) override {
    kinds_ = kGlossyRay;
    frame_ = fibre_frame(shape_.tangent, view);
    const Inclination outside = Inclination::of(frame_.to_local(view));
    // The sines of the angles to the normal, seen along the fibre, before and after the ray is refracted.
    const Float offset = clamp(dot(shape_.normal, frame_.bitangent), -1.0F, 1.0F);
    const Float slowed = sqrt(max(square(shape_.ior) - square(outside.sine), 1e-12F));
    const Float inner_offset = clamp(offset * outside.cosine / slowed, -1.0F, 1.0F);
    const Float chord = 2.0F * safe_sqrt(1.0F - square(inner_offset)) * shape_.ior / slowed;
    attenuate(dielectric_reflectance(outside.cosine * safe_sqrt(1.0F - square(offset)), shape_.ior),
              transmittance(shape_.absorption, chord));

    const Float turn = kPi - 2.0F * arcsine(inner_offset);
    azimuths_[0] = 2.0F * arcsine(offset);
    for (int lobe = 1; lobe < kRest; ++lobe) azimuths_[lobe] = azimuths_[lobe - 1] + turn;
    scale_ = max(logistic_scale_of(usable(shape_.radial_roughness)), shape_.least_alpha);
    const Float beyond = exp(-kPi / scale_);
    trimmed_ = beyond / (1.0F + beyond);

    // The scales of the cuticle shift each lobe along the fibre.
    const auto shifted = [&](float tilts) {
      const Vec2 by = on_circle(shape_.tilt * (tilts * 0.5F / kPi));
      return Inclination{fma(outside.sine, by.x, outside.cosine * by.y),
                         abs(fma(outside.cosine, by.x, -outside.sine * by.y))};
    };
    const Float roughness = usable(shape_.roughness);
    const Float variance = max(variance_of(roughness), shape_.least_alpha);
    cones_ = {{{shifted(2), max(variance_of(usable(roughness * (1.0F - shape_.coat))), shape_.least_alpha)},
               {shifted(-1), 0.25F * variance},
               {shifted(-4), 4.0F * variance},
               {outside, 4.0F * variance}}};
  }

  Closures::Scatter evaluate(const Vec3& light, Mask /*behind*/) const override {
    const Vec3 local = frame_.to_local(light);
    const Inclination inclination = Inclination::of(local);
    const Float azimuth = atan2(local.y, local.x);
    Closures::Scatter sum{Color(0.0F), 0.0F};
    for (int lobe = 0; lobe < FibreLobes::kCount; ++lobe) {
      const Float around = lobe == kRest ? Float(0.5F / kPi) : logistic(azimuth - azimuths_[lobe]);
      const Float density = cones_[lobe].density(inclination) * around;
      sum = {fma(lobes_.colors[lobe], density, sum.value), fma(lobes_.chances[lobe], density, sum.density)};
    }
    return {sum.value * weights_.weight, sum.density};
  }

  Direction sample(const Random& random) const override {
    const auto [chosen, along] = lobes_.choose(random.square.x);
    LongitudinalLobe cone = cones_[kRest];
    Float middle = 0.0F;
    for (int lobe = 0; lobe < kRest; ++lobe) {
      cone.take(chosen == lobe, cones_[lobe]);
      middle = select(chosen == lobe, azimuths_[lobe], middle);
    }
    const Float share = clamp(mix(trimmed_, 1.0F - trimmed_, random.square.y), 1e-7F, kBelowOne);
    const Float azimuth =
        select(chosen == kRest, 2 * kPi * random.square.y, fma(scale_, log(share / (1.0F - share)), middle));
    const Inclination inclination = cone.sample({further_random(random.square).x, 0.5F * along});
    return {.light = frame_.to_world(inclination.at_azimuth(azimuth)),
            .transmitted = chosen != 0,
            .on_either_side = Mask::every(true)};
  }

 private:
  void attenuate(Float reflectance, const Color& crossing) {
    const Color echo = crossing * reflectance;
    auto& [reflected, through, once, rest] = lobes_.colors;
    reflected = Color(reflectance);
    through = crossing * square(1.0F - reflectance);
    once = through * echo;
    rest = once * each_channel([](Float kept) { return kept / max(1.0F - kept, 1e-6F); }, echo);
    lobes_.weigh();
  }

  // Trimmed to one turn.
  KILN_INLINE Float logistic(Float radians) const {
    const Float fall = exp(-abs(fma(round(radians * (0.5F / kPi)), -2 * kPi, radians)) / scale_);
    return fall / (scale_ * square(1.0F + fall) * fma(trimmed_, -2.0F, 1.0F));
  }

  Frame frame_;
  FibreLobes lobes_;
  std::array<LongitudinalLobe, FibreLobes::kCount> cones_;
  std::array<Float, kRest> azimuths_;
  Float scale_;
  Float trimmed_;  // the share of the logistic that lies beyond half a turn, on each side
};

}  // namespace

void add_hair(const ClosureSite& site, const ChiangHair& hair, const FibreWeights& weights) {
  site.add<Chiang>(site.lanes_with(weights.weight), hair, weights);
}

}  // namespace kiln::KILN_ISA
