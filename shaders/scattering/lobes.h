#pragma once

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

// What glTF's material extensions add to the core model. The defaults change nothing.
struct Layers {
  Color specular_f0{0.04F};
  Float specular = 1.0F;

  Float transmission = 0.0F;
  // The index of refraction beyond the surface over that on the viewer's side. A thin wall has 1.
  Float relative_ior = 1.0F;
  // 20 over the Abbe number. The renderer sets the index above for each path's wavelength.
  Float dispersion = 0.0F;

  // The share of the diffuse light that leaves on the far side, and its colour.
  Float diffuse_transmission = 0.0F;
  Color diffuse_transmission_color{1.0F};

  Float anisotropy = 0.0F;
  Vec3 anisotropy_direction{0.0F};

  Float coat = 0.0F;
  Float coat_roughness = 1.0F;
  Vec3 coat_normal{0.0F, 0.0F, 1.0F};

  Color sheen{0.0F};
  Float sheen_roughness = 1.0F;

  Float film = 0.0F;
  Float film_ior = 1.3F;
  Float film_thickness = 0.0F;  // nanometres
};

// The parameters of physically based scattering. Lanes may come from different materials.
struct Lobes {
  // A batch pays for a layer only when one of its lanes has it.
  enum Feature : uint8_t {
    kSpecular = 1,
    kTransmission = 2,
    kAnisotropy = 4,
    kCoat = 8,
    kSheen = 16,
    kFilm = 32,
    kDiffuseTransmission = 64,
    kDispersion = 128
  };

  Mask lanes = Mask::every(false);
  Vec3 normal{0.0F, 0.0F, 1.0F};
  Color color{0.0F};
  Float metallic = 0.0F;
  Float roughness = 1.0F;
  unsigned features = 0;
  Layers layers;

  bool has(Feature feature) const { return (features & feature) != 0; }

  // The GGX alpha, or its root mean square where it is anisotropic.
  KILN_INLINE Float mean_alpha() const {
    const Float alpha = square(roughness);
    return sqrt(0.5F * (square(alpha) + square(mix(alpha, 1.0F, square(layers.anisotropy)))));
  }
  // The GGX alpha of a thin sheet that would spread transmitted light as far as this face does. `cosine` is that of
  // the light on the outside.
  KILN_INLINE Float transmission_alpha(Float cosine) const {
    const Float ior = max(layers.relative_ior, 1.0F / layers.relative_ior);
    const Float bending = 0.5F * (sqrt(1.0F + (square(ior) - 1.0F) / square(max(cosine, 0.1F))) - 1.0F);
    return mean_alpha() * select(ior == 1.0F, 1.0F, bending);
  }
  // Whether it spreads light by over a degree or so: a roughness of 0.1 on a thin sheet, or 0.2 on solid glass.
  KILN_INLINE Mask is_frosted() const { return transmission_alpha(1.0F) > 0.0105F; }

  // Every lane is reset, since a branch that any lane takes can change the last bits of all of them.
  KILN_INLINE void clear() {
    lanes = Mask::every(false);
    normal = {0.0F, 0.0F, 1.0F};
    color = Color(0.0F);
    metallic = 0.0F;
    roughness = 1.0F;
    if (features != 0) layers = {};
    features = 0;
  }
};

}  // namespace kiln::KILN_ISA
