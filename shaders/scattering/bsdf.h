#pragma once

#include "core/wide_vector.h"
#include "shaders/scattering/lobes.h"
#include "shaders/scattering/microfacets.h"

namespace kiln::KILN_ISA {

// The cloth lobe of Conty and Kulla 2017, as KHR_materials_sheen gives it, for white light. Vectors are in the
// surface's frame.

// The BRDF times the light's cosine.
Float sheen_reflection(Float roughness, const Vec3& view, const Vec3& light);
// Its integral over all lights.
Float sheen_albedo(Float roughness, Float view_cosine);

// The reflectance of a base, whose own is `base_f0` head-on, under a film of the given thickness in nanometres.
Color thin_film_reflectance(const Color& base_f0, Float film_ior, Float thickness, Float cosine);

// The metallic-roughness model of glTF 2.0's appendix B, with its extensions, seen from one direction. Directions
// are in world space and point away from the surface.
class Bsdf {
 public:
  // `lobes` must outlive this.
  Bsdf(const Lobes& lobes, const Vec3& view);

  struct Scatter {
    Color value;    // the BSDF times the light's cosine
    Float density;  // of sample() giving this direction, for each steradian
  };
  Scatter evaluate(const Vec3& light) const;
  // The part of that value which is diffused, to either side.
  Color diffuse_part(const Vec3& light) const;

  struct Sample {
    Vec3 direction;
    Mask valid;
  };
  Sample sample(const Vec2& random) const;

  // What a polished face passes of the light that comes along the view.
  Color straight_through() const;

  // The lobes' normal, tilted where needed so that the view is above it.
  const Vec3& normal() const { return frame_.normal; }
  // Of sample() choosing the diffuse lobe.
  Float diffuse_chance() const { return diffuse_chance_; }
  // The specular lobe takes the lowest values of random.x, and transmission the next.
  Float specular_chance() const { return specular_chance_; }

 private:
  struct Fresnel {
    Color reflected;
    Float entering;  // the share left for the diffuse and transmitted light
  };

  Fresnel fresnel(Float cosine) const;
  Float diffused(const Fresnel& split) const;
  Color diffuse_reflection(const Fresnel& split, Float lambert) const;
  // The share of light that passes the sheen and the coat.
  Float under_upper_layers() const;
  void prepare_layers(const Vec3& view);
  void choose_lobe_chances();
  Scatter transmitted(const Vec3& light) const;
  void add_translucency(const Vec3& light, Scatter& scatter) const;
  void add_upper_layers(const Vec3& world_light, const Vec3& light, Scatter& scatter) const;

  const Lobes& lobes_;
  Frame frame_;
  Vec3 view_;
  Microfacets facets_;
  Color body_color_;     // of the part that is not metal
  Color diffuse_color_;  // the same, less what is diffused to the far side

  // Of sampling each lobe. They sum to one.
  Float diffuse_chance_, specular_chance_, transmission_chance_, coat_chance_, translucent_chance_;

  // Each is set only if the lobes have its feature.
  Color translucent_color_;
  Float entering_along_view_;
  Color film_on_dielectric_, film_on_metal_;
  Frame coat_frame_;
  Vec3 coat_view_;
  Microfacets coat_facets_;
  Float coat_reflectance_;
  Float sheen_albedo_;
};

}  // namespace kiln::KILN_ISA
