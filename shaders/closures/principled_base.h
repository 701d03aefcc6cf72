#pragma once

#include "shaders/closures/specular.h"
#include "shaders/closures/subsurface.h"

namespace kiln::KILN_ISA {

// The layers of the Principled shader that lie under its coat: metal, glass, and a specular layer over paint.
struct PrincipledBase {
  Color weight;
  Float coat_albedo;
  Color color;
  Float metallic;
  Float alpha;
  Float alpha_x, alpha_y;
  Vec3 tangent;
  Float ior;
  Float specular_ior;
  Color specular_f0;
  Color specular_tint;
  Float transmission;
  Float thin_wall;
  Float film_thickness, film_ior;
  Float diffuse_roughness;
  Float subsurface, subsurface_anisotropy;
  Color subsurface_radius;
  Float subsurface_ior;

  struct Model {
    FacetDistribution distribution;
    bool diffuse_multiscatter, film_on_metal;
    SubsurfaceMethod subsurface_method;
  };
  void add(const ClosureSite& site, const Model& model) const;
};

// What is left of light that crosses a refracting sheet, if `tint` is what is left of it head-on.
Color through_sheet(const Color& tint, Float ior, Float cosine);

// A sheet of glass, with all that echoes between its two faces, as in OpenPBR's thin-walled mode.
struct ThinWall {
  ThinWall(Mask lanes, const Color& color, const Color& specular_tint, Float ior, const ThinFilm& film, Float cosine);

  KILN_INLINE static Mask is_set(Float thin_wall) { return abs(thin_wall) >= 1.0F; }
  // Light is blurred by both faces: Kulla and Conty 2017, "Revisiting physically based shading at Imageworks".
  KILN_INLINE static Float transmission_alpha(Float alpha, Float ior) {
    return min(alpha * safe_sqrt(3.4F * (ior - 1.0F) / ior) * abs(ior - 0.5F) / ior, 1.0F);
  }
  // If so, it is transparent to all but camera rays, as in Cycles. Lamps then shine through it.
  KILN_INLINE static Mask is_clear(Float thin_wall, Float alpha, Float ior) {
    return is_set(thin_wall) & (transmission_alpha(alpha, ior) < 1.414e-5F);
  }

  Color reflectance, transmittance;
};

}  // namespace kiln::KILN_ISA
