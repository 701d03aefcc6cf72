#pragma once

// The two models of the Earth's air that Blender's Sky Texture has. Lengths are kilometres, z is up, and the sun stands
// over +x. Radiances are CIE XYZ, in Blender's units.

#include <memory>

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

KILN_INLINE Float rayleigh_phase(Float cosine) { return fma(cosine, cosine, 1.0F) * (3 / (16 * kPi)); }

// Densities are multiples of the usual ones.
struct SkySettings {
  float sun_sine;  // of its elevation
  float altitude;
  float air, aerosol, ozone;
};

class SkyModel {
 public:
  virtual ~SkyModel() = default;

  // Without the sun's disc.
  virtual Vec3 radiance(const Vec3& direction) const = 0;
  // What a sun would give if its elevation had this sine.
  virtual Vec3 sun_irradiance(Float sine) const = 0;
};

// Nishita et al. 1993, "Display of the Earth taking into account atmospheric scattering". The ground is black.
std::unique_ptr<SkyModel> single_scattering_sky(const SkySettings& settings);

// Garcia Linan 2023, "Real-time spectral rendering of the atmospheric medium": four wavelengths, and a fit for light
// that has scattered more than once.
std::unique_ptr<SkyModel> multiple_scattering_sky(const SkySettings& settings);

}  // namespace kiln::KILN_ISA
