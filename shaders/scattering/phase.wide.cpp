#include "shaders/scattering/phase.h"

#include <span>

#include "shaders/scattering/henyey_greenstein.h"

namespace kiln::KILN_ISA {
namespace {

constexpr float kTiny = 1e-30F;

class Draine {
 public:
  KILN_INLINE Draine(Float anisotropy, Float alpha)
      : g_(clamp(anisotropy, -0.999F, 0.999F)), alpha_(clamp(alpha, -1.0F, 1e6F)) {}

  KILN_INLINE Float density(Float cosine) const {
    const Float mean = fma(alpha_, fma(square(g_), 2.0F / 3, 1.0F / 3), 1.0F);
    return henyey_greenstein(cosine, g_) * fma(alpha_, square(cosine), 1.0F) / mean;
  }

  // Samples of Henyey-Greenstein are rejected by the factor that alpha adds. Mostly over a third are kept.
  Float sample(Float random) const {
    constexpr int kMostTries = 48;
    Float cosine = sample_henyey_greenstein_cosine(g_, random);
    Mask open = alpha_ != 0.0F;
    Uint state = as<Uint>(random);
    const auto next = [&] { return to_unit(state = mix_bits(state + 0x9e3779b9U)); };
    for (int tries = 0; tries < kMostTries && any(open); ++tries) {
      open &= next() * (1.0F + max(alpha_, 0.0F)) > fma(alpha_, square(cosine), 1.0F);
      cosine = select(open, sample_henyey_greenstein_cosine(g_, next()), cosine);
    }
    return cosine;
  }

 private:
  Float g_, alpha_;
};

// With x the squared sine of half the angle, delta = x times `backwards_`, and h = (delta^slope - 1) / (delta - 1), the
// share of light within the angle is 1 - (1 - x) h, plus a small term that evens out the back.
class FournierForand {
 public:
  FournierForand(Float ior, Float backscatter) : backwards_(4.0F / (3.0F * square(clamp(ior, 1.001F, 1e3F) - 1.0F))) {
    const Float twice = 2.0F * min(abs(backscatter), 0.499F);
    const Float sideways = 0.5F * backwards_;
    slope_ = select(abs(sideways - 1.0F) < 1e-3F, twice, log(fma(twice, sideways - 1.0F, 1.0F)) / log(sideways));
    evening_ = h_at(1.0F).value;
  }

  Float density(Float cosine) const {
    const Float x = max(0.5F * (1.0F - cosine), 3e-8F);
    const auto [h, gradient] = h_at(x);
    const Float even = 0.25F * evening_ * fma(square(cosine), 3.0F, -1.0F);
    return max(h - (1.0F - x) * backwards_ * gradient + even, kTiny) * (0.25F / kPi);
  }

  // By bisection on the sine of half the angle.
  Float sample(Float random) const {
    Float sine = 0.5F;
    for (int bit = 2; bit <= 14; ++bit) {
      const Float x = square(sine);
      const Float share = 1.0F - (1.0F - x) * (h_at(x).value - 0.5F * evening_ * x * fma(x, -2.0F, 1.0F));
      sine += copy_sign(1.0F / static_cast<float>(1 << bit), random - share);
    }
    return fma(square(sine), -2.0F, 1.0F);
  }

 private:
  struct Quotient {
    Float value, gradient;
  };
  Quotient h_at(Float x) const {
    const Float delta = x * backwards_;
    const Float excess = delta - 1.0F;
    const Float power = pow(delta, slope_);
    const Float h = (power - 1.0F) / excess;
    // Taylor's series takes over where the quotient loses its digits.
    const Mask near = abs(excess) < 0.03F;
    const Float at_one = 0.5F * slope_ * (slope_ - 1.0F);
    return {
        select(near, fma(at_one, excess, slope_), h),
        select(near, at_one * fma((slope_ - 2.0F) * (2.0F / 3), excess, 1.0F), (slope_ * power / delta - h) / excess)};
  }

  Float backwards_, slope_, evening_;
};

}  // namespace

void Phase::add(PhaseKind kind, Float first, Float second, const Color& scattering) {
  const Color positive = max(scattering, Color(kTiny));
  lobes_[count_++] = {kind, first, second, positive};
  total_ += positive;
}

Phase::Scatter Phase::evaluate(Float cosine) const {
  cosine = clamp(cosine, -1.0F, 1.0F);
  Color sum(0.0F);
  for (const auto& [kind, first, second, scattering] : std::span(lobes_).first(count_)) {
    const Float density = kind == PhaseKind::kDraine ? Draine(first, second).density(cosine)
                                                     : FournierForand(first, second).density(cosine);
    if (count_ == 1) return {Color(density), density};
    sum += scattering * density;
  }
  const Color total = max(total_, Color(kTiny));
  return {{sum.x / total.x, sum.y / total.y, sum.z / total.z}, average(sum) / average(total)};
}

Float Phase::sample(Float random) const {
  Float cosine = 1.0F;
  Float start = 0.0F;
  for (const auto& [kind, first, second, scattering] : std::span(lobes_).first(count_)) {
    const Float share = average(scattering) / average(total_);
    const Float own = reuse(random, start, share);
    const Float sampled =
        kind == PhaseKind::kDraine ? Draine(first, second).sample(own) : FournierForand(first, second).sample(own);
    cosine = select(random >= start, sampled, cosine);
    start += share;
  }
  return clamp(cosine, -1.0F, 1.0F);
}

}  // namespace kiln::KILN_ISA
