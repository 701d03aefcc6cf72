#pragma once

#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

// How a batch of points with shader graphs scatters light: a weighted sum of BSDFs, as in Cycles. Lanes may come from
// different materials. Directions have z up, are in world space, and point away from the surface.
class Closures {
 public:
  struct Options {
    // Where light that was scattered diffusely may not be reflected or refracted sharply again.
    Mask no_reflective_caustics = Mask::every(false), no_refractive_caustics = Mask::every(false);
    // Glossy closures have at least this GGX alpha.
    Float least_alpha = 0.0F;
  };
  // Starts a batch. The point must last until it has been sampled.
  void begin(const ShadingPoint& point, const Options& options);
  // Each material of the batch calls this, and then adds its closures in lanes that no other uses.
  void begin_material() {}
  void add_diffuse(Mask lanes, const Color& weight, const Vec3& normal);
  // Multiplies all that these lanes hold.
  void scale(Mask lanes, Float factor);
  // It must be called after the last material, and before what follows.
  void finish() {}

  // Those that scatter any light.
  Mask lanes() const { return lanes_; }
  // No light from behind this direction is scattered. It is zero where there is no such direction.
  Vec3 lit_side() const { return normal_; }
  // For the denoiser.
  Color albedo() const { return weight_; }
  Vec3 normal() const { return normal_; }
  // Of sample() choosing a closure that scatters widely.
  Float diffuse_chance() const { return 1.0F; }

  struct Scatter {
    Color value;    // the BSDF times the light's cosine
    Float density;  // of sample() giving this direction, for each steradian
  };
  // The value leaves out the closures of the RayKinds in `hidden_from`. The density never does.
  Scatter evaluate(const Vec3& light, Int hidden_from = 0) const;

  struct Sample {
    Vec3 direction;
    Mask valid;
    Int kinds;  // the RayKinds of the closure that was chosen
  };
  Sample sample(const Vec2& random) const;

 private:
  Mask lanes_;
  Vec3 face_normal_;
  Color weight_;
  Vec3 normal_;
};

}  // namespace kiln::KILN_ISA
