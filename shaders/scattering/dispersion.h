#pragma once

#include "shaders/scattering/lobes.h"

namespace kiln::KILN_ISA {

struct Wavelength {
  Float nanometres;
  Color weight;  // white, on average
};
// In proportion to how much each shows.
Wavelength sample_wavelength(Float random);

// Gives the layers that disperse light their index at a wavelength, by KHR_materials_dispersion's form of Cauchy's law.
KILN_INLINE void disperse(Layers& layers, Float nanometres) {
  const Mask from_inside = layers.relative_ior < 1.0F;
  const Float usual = select(from_inside, 1.0F / layers.relative_ior, layers.relative_ior);
  const Float spread = (usual - 1.0F) * layers.dispersion * (1.0F / 20);
  // Closer to 1, the half vector of a refraction is lost to rounding.
  const Float own = max(fma(spread, 523655.0F / square(nanometres) - 1.5168F, usual), 1.005F);
  layers.relative_ior = select(layers.dispersion > 0.0F, select(from_inside, 1.0F / own, own), layers.relative_ior);
}

}  // namespace kiln::KILN_ISA
