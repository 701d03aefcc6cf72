#pragma once

// The closures that are made of microfacets.

#include "shaders/closures/closure.h"
#include "shaders/closures/ggx_albedo.h"
#include "shaders/closures/thin_film.h"

namespace kiln::KILN_ISA {

enum class FacetDistribution : uint8_t { kGgx, kMultiscatterGgx, kBeckmann, kAshikhminShirley };

struct FacetRoughness {
  Float alpha_x, alpha_y;  // from 0 to 1
  Vec3 tangent{0.0F};      // along x, roughly
};

// Keeps Fresnel's equations within the range of floats.
KILN_INLINE Float usable_ior(Float ior) { return clamp(ior, 1e-4F, 1e4F); }

// Reflection from one set of microfacets. Its parts cost no more to sample and evaluate together than one does alone.
class Reflector {
 public:
  // The site must outlive this. `may_blur` lets Filter Glossy make it rougher.
  Reflector(const ClosureSite& site, FacetDistribution distribution, const FacetRoughness& roughness,
            bool may_blur = true);

  // The same at all angles. Each later bounce among the facets keeps `bounce_color` of the light.
  void add_mirror(const Color& weight, const Color& bounce_color);
  // `edge_tint` scales the reflectance at 82 degrees.
  void add_metal(const Color& weight, const Color& f0, const Color& edge_tint, const ThinFilm& film);
  void add_conductor(const Color& weight, const Substrate& metal, const ThinFilm& film);
  // Fresnel's curve, stretched to start from `f0`; at most once. Returns the share of the light that layers below lose.
  Float add_dielectric(const Color& weight, Float ior, const Color& f0, const ThinFilm& film);

  // One of these must follow the parts. The second transmits the mirror image of the reflection instead.
  void reflect() const;
  void transmit(Mask lanes) const;

  // The factors of the terms that the parts' reflectances add up to.
  struct Terms {
    Color albedo{0.0F};
    Color constant{0.0F}, fresnel_rise{0.0F}, schlick{0.0F}, f82_dip{0.0F};
  };

 private:
  template <class Fresnel>
  void add_closure(Mask lanes, const Fresnel::Shape& shape, const Fresnel::Weights& weights) const;
  void add_metal_film(Mask lanes, const Color& weight, const Substrate& metal, const ThinFilm& film) const;

  Vec3 normal_;
  Float cosine_, roughness_;
  FacetRoughness blurred_;
  GgxAlbedo albedo_;
  Float ior_ = 1.5F;
  Terms terms_;
  const ClosureSite& site_;
  Mask lanes_;
  FacetDistribution distribution_;
};

// A face of a solid, which both reflects and refracts.
struct GlassFace {
  FacetDistribution distribution;
  Float alpha;
  Float ior;  // of the inside
  Color f0;
  ThinFilm film;
  Color weight;
  Color reflection_tint, transmission_tint;
};
void add_glass(const ClosureSite& site, const GlassFace& face);
// All light is refracted, up to the critical angle.
void add_refraction(const ClosureSite& site, FacetDistribution distribution, Float alpha, Float ior,
                    const Color& weight);

// Fresnel's curve, stretched to start from `f0`, or the reflectance of the film where there is one.
Color glass_reflectance(Mask lanes, Float ior, const Color& f0, const ThinFilm& film, Float cosine);

}  // namespace kiln::KILN_ISA
