// Belcour and Barla 2017, "A practical extension to microfacet theory for the modeling of varying iridescence".
#include "shaders/closures/thin_film.h"

#include "shaders/closures/closure.h"
#include "shaders/scattering/fresnel.h"
#include "shaders/scattering/microfacets.h"

namespace kiln::KILN_ISA {
namespace {

struct Complex {
  Float real, imaginary = 0.0F;

  KILN_INLINE Float norm() const { return fma(real, real, square(imaginary)); }
  KILN_INLINE Complex operator*(Float scale) const { return {real * scale, imaginary * scale}; }
  KILN_INLINE Complex operator+(const Complex& z) const { return {real + z.real, imaginary + z.imaginary}; }
  KILN_INLINE Complex operator*(const Complex& z) const {
    return {real * z.real - imaginary * z.imaginary, real * z.imaginary + imaginary * z.real};
  }
  // For the upper half of the plane.
  KILN_INLINE Complex root() const {
    const Float size = sqrt(norm());
    return {safe_sqrt(0.5F * (size + real)), safe_sqrt(0.5F * (size - real))};
  }
};

// (a - b) / (a + b), which is the form of each of Fresnel's amplitudes.
Complex amplitude(const Complex& a, const Complex& b) {
  const Complex sum = a + b;
  return (a + b * -1.0F) * Complex{sum.real, -sum.imaginary} * (1.0F / max(sum.norm(), 1e-30F));
}

// The mean of exp(i x phase) over a channel's wavelengths, for beams that have crossed the film 2, 4 and 6 times.
constexpr int kOrders = 3;
using Coherence = std::array<Complex, kOrders>;

// The paper's Gaussian fit to the CIE curves, over wavenumbers in cycles for each nanometre. Each band's share of red,
// green and blue is its area times the XYZ to Rec. 709 matrix, scaled so that an even spectrum is white.
struct Band {
  float centre, variance;
  std::array<float, 3> shares;
};
constexpr std::array<Band, 4> kBands{{{1.6810e-3F, 4.3278e-9F, {2.2758F, -0.8649F, 0.0518F}},
                                      {2.2399e-3F, 4.5282e-9F, {0.4136F, -0.1572F, 0.0094F}},
                                      {1.7953e-3F, 9.3046e-9F, {-1.2754F, 1.9783F, -0.2243F}},
                                      {2.2084e-3F, 6.6121e-9F, {-0.4140F, 0.0438F, 1.1631F}}}};

std::array<Coherence, 3> coherence_at(Float path_difference) {
  std::array<Coherence, 3> channels;
  for (Coherence& channel : channels) channel.fill({0.0F});
  for (const Band& band : kBands) {
    const Vec2 turn = on_circle(path_difference * band.centre);
    const Float fading = exp(square(path_difference) * (-4 * kPi * kPi * band.variance));
    // The fading of order m is that of the first to the power of m squared.
    Complex step = Complex{turn.x, turn.y} * fading;
    Complex term{1.0F};
    for (int order = 0; order < kOrders; ++order) {
      term = term * step;
      step = step * square(fading);
      for (int i = 0; i < 3; ++i) channels[i][order] = channels[i][order] + term * band.shares[i];
    }
  }
  return channels;
}

// Airy's sum for one polarisation, from the amplitudes that the film's two faces reflect.
Float airy_sum(Float top, const Complex& bottom, const Coherence& coherence) {
  const Float entering = 1.0F - square(top);
  const Float returned = square(entering) * bottom.norm() / max(1.0F - square(top) * bottom.norm(), 1e-12F);
  Float sum = square(top) + returned;
  Complex echo{2.0F * (returned - entering)};
  for (const Complex& order : coherence) {
    echo = echo * bottom * -top;
    sum += (echo * order).real;
  }
  return sum;
}

}  // namespace

Float f82_schlick(Float f0) { return mix(f0, 1.0F, schlick_weight(kF82Cosine)); }
Float f82_depth(Float f0, Float f82) { return (f82_schlick(f0) - f82) * (1.0F / f82_dip(kF82Cosine)); }

Substrate Substrate::of_metal(const Color& f0, const Color& f82) {
  const Color head_on = each_channel([](Float value) { return min(value, 0.999F); }, f0);
  const Color ior = each_channel(
      [](Float r, Float edge) { return mix((1.0F + sqrt(r)) / (1.0F - sqrt(r)), (1.0F - r) / (1.0F + r), edge); },
      head_on, f82);
  const auto extinction = [](Float r, Float n) {
    return safe_sqrt((r * square(n + 1.0F) - square(n - 1.0F)) / (1.0F - r));
  };
  return {ior, each_channel(extinction, head_on, ior), f82};
}

Color film_reflectance(const Substrate& substrate, const ThinFilm& film, Float cosine) {
  // A film under a nanometre thick fades into the air.
  const Float film_ior = select(film.is_there(), mix(1.0F, film.ior, smoothstep(0.0F, 1.0F, film.thickness)), 1.0F);
  const Float outside = clamp(cosine, 1e-3F, 1.0F);
  const Float sine_squared = 1.0F - square(outside);
  // In each medium, this is its index times the cosine there.
  const Float inside = safe_sqrt(square(film_ior) - sine_squared);
  const Float top_across = amplitude({outside}, {inside}).real;
  const Float top_along = amplitude({outside * square(film_ior)}, {inside}).real;
  const std::array<Coherence, 3> coherence = coherence_at(2.0F * film.thickness * inside);

  const auto channel = [&](Float ior, Float extinction, Float f82, const Coherence& own) {
    const Complex permittivity = Complex{ior, extinction} * Complex{ior, extinction};
    const Complex below = (permittivity + Complex{-sine_squared}).root();
    Complex across = amplitude({inside}, below);
    Complex along = amplitude(permittivity * inside, below * square(film_ior));
    if (const Mask by_f82 = f82 >= 0.0F; any(by_f82)) {
      const Float f0 = amplitude({film_ior}, {ior, extinction}).norm();
      const Float slant = inside / film_ior;
      const Float wanted = saturate(mix(f0, 1.0F, schlick_weight(slant)) - f82_depth(f0, f82) * f82_dip(slant));
      for (Complex* each : {&across, &along})
        *each = *each * select(by_f82, sqrt(wanted / max(each->norm(), 1e-20F)), 1.0F);
    }
    return saturate(0.5F * (airy_sum(top_across, across, own) + airy_sum(top_along, along, own)));
  };
  const auto& [ior, extinction, f82] = substrate;
  return {channel(ior.x, extinction.x, f82.x, coherence[0]), channel(ior.y, extinction.y, f82.y, coherence[1]),
          channel(ior.z, extinction.z, f82.z, coherence[2])};
}

// The change applies in full where the film reflects no more than the bare face does head-on, and fades out towards 1.
Color film_reflectance(Float ior, const Color& f0, const ThinFilm& film, Float cosine) {
  const Float head_on = head_on_reflectance(ior);
  const auto tinted = [&](Float reflectance, Float wanted) {
    const Float change = select(head_on > 1e-5F, wanted / head_on, 1.0F);
    return saturate(reflectance * mix(1.0F, change, saturate((1.0F - reflectance) / (1.0F - head_on))));
  };
  return each_channel(tinted, film_reflectance({Color(ior), Color(0.0F)}, film, cosine), f0);
}

}  // namespace kiln::KILN_ISA
