#include "core/wide_sampling.h"
#include "shaders/scattering/bsdf.h"
#include "shaders/scattering/microfacets.h"

namespace kiln::KILN_ISA {
namespace {

// Each of red, green and blue is taken as a Gaussian band of wavenumbers, in cycles for each nanometre.
struct Band {
  float centre, deviation;
};
constexpr Band kRed{1.0F / 612, 6.5e-5F};
constexpr Band kGreen{1.0F / 540, 9.0e-5F};
constexpr Band kBlue{1.0F / 452, 1.1e-4F};

Float interface_reflectance(Float from_ior, Float to_ior, Float cosine) {
  return mix(square((to_ior - from_ior) / (to_ior + from_ior)), 1.0F, schlick_weight(cosine));
}

}  // namespace

// Airy's sum of the beams that bounce inside the film, as a Fourier series in their path difference, so that each
// term can be averaged over a band: Belcour and Barla 2017.
Color thin_film_reflectance(const Color& base_f0, Float film_ior, Float thickness, Float cosine) {
  const Float inner_cosine = safe_sqrt(1.0F - (1.0F - square(cosine)) / square(film_ior));
  const Float path_difference = 2.0F * film_ior * thickness * inner_cosine;
  const Float top = min(interface_reflectance(1.0F, film_ior, cosine), 0.9999F);

  const auto channel = [&](Float f0, const Band& band) {
    const Float root = sqrt(min(f0, 0.9999F));
    const Float base_ior = (1.0F + root) / (1.0F - root);
    const Float bottom = interface_reflectance(film_ior, base_ior, inner_cosine);
    const Float returned = square(1.0F - top) * bottom / (1.0F - top * bottom);
    // Reflection from a denser medium shifts the phase by half a turn.
    const Float turns = fma(path_difference, band.centre, select(base_ior < film_ior, Float(0.0F), 0.5F));
    const Float spread = -2.0F * square(kPi * band.deviation * path_difference);

    Float reflectance = top + returned;
    Float amplitude = 2.0F * (returned - (1.0F - top));
    for (const float order : {1.0F, 2.0F}) {
      amplitude *= sqrt(top * bottom);
      reflectance += amplitude * on_circle(order * turns).x * exp(spread * (order * order));
    }
    return saturate(reflectance);
  };
  return {channel(base_f0.x, kRed), channel(base_f0.y, kGreen), channel(base_f0.z, kBlue)};
}

}  // namespace kiln::KILN_ISA
