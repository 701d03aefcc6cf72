#pragma once

#include <memory>
#include <span>
#include <vector>

#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

class Closure;
struct SubsurfaceEntry;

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

  Closures();
  ~Closures();

  // Starts a batch. The point must last until it has been sampled.
  void begin(const ShadingPoint& point, const Options& options);
  const Options& options() const { return options_; }
  // Nodes call this through closure.h. A kind of closure is known by the function that makes one.
  using Kind = std::unique_ptr<Closure> (*)();
  void add(Kind kind, Mask lanes, std::span<const Float> shape, std::span<const Float> weights);
  // Multiplies all that these lanes hold.
  void scale(Mask lanes, Float factor);
  // It must be called after the last material, and before what follows.
  void finish();

  // Those that scatter any light.
  Mask lanes() const { return lanes_; }
  // Those that scatter it to the far side.
  Mask transmits() const { return transmits_; }
  // For the denoiser.
  Color albedo() const;
  Vec3 normal() const;
  // Of sample() choosing a closure that reflects widely.
  Float diffuse_chance() const { return diffuse_chance_; }

  struct Scatter {
    Color value;    // the BSDF times the light's cosine
    Float density;  // of sample() giving this direction, for each steradian
  };
  // The value leaves out the closures of the RayKinds in `hidden_from`. The density never does. Light that
  // comes from behind the face counts as in front of it in the lanes that are `lifted` clear of it.
  Scatter evaluate(const Vec3& light, Int hidden_from = 0, Mask lifted = Mask::every(false)) const;

  struct Sample {
    Vec3 direction;
    Mask valid;
    Int kinds;  // the RayKinds of the closure that was chosen
  };
  Sample sample(const Vec2& random) const;
  // For the lanes in which the same random numbers have given a kSubsurfaceRay.
  SubsurfaceEntry subsurface_entry(const Vec2& random) const;
  // Where light that has come from under the surface leaves it: the normal of those closures, or else the point's.
  Vec3 subsurface_normal() const;

 private:
  std::span<const std::unique_ptr<Closure>> used() const { return {slots_.data(), used_}; }
  Closure& next_slot(Kind kind);
  struct Choice {
    Float start, chance;
  };
  Choice choose(Float random) const;

  const ShadingPoint* point_ = nullptr;
  // Each holds one closure in each of its lanes. Those past the used ones wait for a later batch.
  std::vector<std::unique_ptr<Closure>> slots_;
  size_t used_ = 0;
  Options options_;
  Float diffuse_chance_;
  Mask lanes_, transmits_;
};

}  // namespace kiln::KILN_ISA
