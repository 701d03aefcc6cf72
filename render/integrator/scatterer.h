#pragma once

#include "render/guiding/path_guide.h"
#include "render/integrator/wave.h"
#include "render/subsurface/subsurface_paths.h"
#include "shaders/closures/closures.h"
#include "shaders/scattering/bsdf.h"

namespace kiln::KILN_ISA {

// One of 1 / `share` points that cover the unit square evenly, for any random shift.
KILN_INLINE Vec2 lattice_point(const Vec2& shift, int nth, Float share) {
  const auto step = static_cast<float>(nth);
  return {min((shift.x + step) * share, kBelowOne), fract(shift.y + step * (std::numbers::phi_v<float> - 1))};
}

// Scattering by lobes or by closures, in the scene's axes. All that it is given must outlive it.
class SurfaceBsdf {
 public:
  // The lobes are ignored if there are closures.
  KILN_INLINE SurfaceBsdf(const Lobes& lobes, const Closures* closures, const Surface& surface)
      : closures_(closures), surface_(surface) {
    if (closures != nullptr) {
      const Float sine = length(cross(surface.normal, surface.face_normal));
      lit_side_ = surface.face_normal * select(closures->transmits(), 0.0F, 1.0F / (1.0F + sine));
    } else {
      lit_side_ = select(lobes.layers.transmission + lobes.layers.diffuse_transmission > 0.0F, Vec3(0.0F),
                         lobes_.emplace(lobes, surface.view).normal());
    }
  }

  bool has_closures() const { return closures_ != nullptr; }
  const Closures& closures() const { return *closures_; }
  // As Receiver's normal.
  const Vec3& lit_side() const { return lit_side_; }
  KILN_INLINE Float diffuse_chance() const { return lobes_ ? lobes_->diffuse_chance() : closures_->diffuse_chance(); }

  // The value leaves out the RayKinds that a light is `hidden_from`.
  KILN_INLINE Bsdf::Scatter evaluate(const Vec3& light, Int hidden_from = 0, Mask lifted = Mask::every(false)) const {
    if (lobes_) {
      Bsdf::Scatter scatter = lobes_->evaluate(light);
      if (any((hidden_from & kVisibilityKinds) != 0))
        scatter.value = scatter.value * shown_share(light, scatter.density, hidden_from);
      return scatter;
    }
    const auto [value, density] = closures_->evaluate(to_z_up(light), hidden_from, lifted);
    return {value, density};
  }

  // Of what evaluate() gives.
  LobeShares shares(const Vec3& light, Int hidden_from = 0, Mask lifted = Mask::every(false)) const;
  // Whether a sample of this density leaves what is seen along it sharp.
  KILN_INLINE Mask is_polished(const Lobes& lobes, Float density) const {
    // Glass of roughness 0.1 mostly gives more than this.
    constexpr float kPolishedDensity = 2000;
    return lobes_ ? (density > kSharpDensity) & !lobes.is_frosted() : density > kPolishedDensity;
  }

  KILN_INLINE Closures::Sample sample(const Vec2& random) const {
    if (!lobes_) {
      const auto [direction, valid, kinds] = closures_->sample(random);
      return {to_y_up(direction), valid, kinds};
    }
    const auto [direction, valid] = lobes_->sample(random);
    const Int side = select(dot(direction, surface_.face_normal) < 0.0F, Int(kTransmissionRay), kReflectionRay);
    return {direction, valid, side | select(random.x >= 1.0F - diffuse_chance(), Int(kDiffuseRay), kGlossyRay)};
  }

  // A direction counts only if the face and the shading normal agree on which side it is, or light would leak. Closures
  // see to that themselves.
  KILN_INLINE Mask is_consistent(const Vec3& direction) const {
    return lobes_ ? dot(direction, surface_.face_normal) * dot(direction, lobes_->normal()) > 0.0F : Mask::every(true);
  }

 private:
  // Lobes are evaluated together, so each kind has the share that its rays would carry.
  KILN_INLINE Float shown_share(const Vec3& light, Float density, Int hidden_from) const {
    const auto shown = [&](int32_t kind, Float share) { return select((hidden_from & kind) == 0, share, 0.0F); };
    const Float diffuse = saturate(diffuse_chance() * dot(light, lobes_->normal()) / max(kPi * density, 1e-30F));
    return select(dot(light, surface_.face_normal) < 0.0F, shown(kTransmissionRay, 1.0F),
                  shown(kDiffuseRay, diffuse) + shown(kGlossyRay, 1.0F - diffuse));
  }

  std::optional<Bsdf> lobes_;
  const Closures* closures_;
  const Surface& surface_;
  Vec3 lit_side_;
};

// Samples the lights and the BSDF where paths meet physically based surfaces, and queues the rays. All that it is given
// must outlive it.
class Scatterer {
 public:
  struct Vertex {
    const Paths& paths;
    const Surface& surface;
    const SurfaceReader& reader;
    const PathHistories::History& history;
    const Receiver& receiver;
    const Sampler& sampler;
    const ChainStep* step;  // if some path is at, in or past glass
    SubsurfacePaths& subsurface;
    // If the paths have come from under the surface, the rays that each took there.
    std::optional<Float> walk;
  };
  // It serves the lanes of the closures, if there are any, and otherwise those of the lobes.
  Scatterer(Wave& wave, const Vertex& vertex, const Lobes& lobes, const Closures* closures);

  void scatter();

 private:
  // One of the samples that a path splits into.
  struct Copy {
    Mask lanes;
    PathId id;
    Sampler sampler;
    // On a strand it may take several light samples, each with a share of the light.
    int nth = 0;
    Float share = 1.0F;
  };
  // What a pilot pass records of a BSDF sample.
  struct Departure {
    Float throughput;
    Int guiding_target;
  };

  // Where a light shines through the strands around a hit.
  struct Haze {
    Mask lanes;
    Vec3 direction;
    Float gain;
  };
  // Random numbers for the BSDF. The others multiply the path's throughput, and then its chance in Russian roulette.
  struct Resampled {
    Vec2 random;
    Float weight = 1.0F, worth = 1.0F;
  };

  Copy copy(int index, Int copies) const;
  // Through glass. No shadow ray passes closures or a matt sheet, so for a chain they are as good as opaque.
  Mask is_transmitted(const Vec3& direction) const;
  Mask is_allowed(const Vec3& direction) const;
  Float survival() const;
  void aim_from_start(Ray& ray, Float& reach) const;
  Mask lift_shadow_ray(Ray& ray, Float& reach) const;

  // Returns the cluster that it chose.
  Int sample_light(const Copy& copy);
  Departure sample_bsdf(const Copy& copy);
  void enter_subsurface(const Copy& copy, Mask lanes, const Resampled& drawn, const Vec3& direction);
  void note_departure(const Paths& next, const Closures::Sample& sample, Float density);
  // For the layers: the light of an emitter, which arrives along this direction.
  LightSource source_of(Int emitter, const Vec3& direction, Int hidden_from = 0, Mask lifted = Mask::every(false));
  Mask disperse(PathId id, const Vec3& direction, Color& value) const;

  // These are in scatterer_at_glass.wide.cpp.
  void weigh_at_glass(const LightSampler::Choice& choice, const LightSample& light, Color& value,
                      ShadowTerms& terms) const;
  void sample_frosted_glass(const Copy& copy, LightSampler::Choice choice, const LightSample& light);
  Mask sample_out_of_solid(const Copy& copy, Int emitter, const LightSample& light);
  void add_through_glass(PathId id, const LightSample& light, const Color& radiance, Mask lanes,
                         const LightSource& source);
  void push_at_glass(Paths& next, const Copy& copy, Float chance, Float kept);

  // These are in scatterer_on_strands.wide.cpp.
  Mask clear_strands() const;
  // Returns false if one light sample must do.
  bool sample_lights_on_strands();
  void note_haze(const LightSample& light);
  Resampled resample(const Copy& copy, const Vec2& random) const;

  Wave& wave_;
  const GuidingCache& guiding_;
  const LightSampler& lights_;
  const Vertex& vertex_;
  const Paths& paths_;
  const Surface& surface_;
  const Lobes& lobes_;
  const Sampler& sampler_;
  const ChainStep* step_;
  bool splits_;
  Mask lanes_;
  SurfaceBsdf bsdf_;
  Receiver receiver_;
  GuidingCell cell_;
  LightSampler::Weights weights_;
  PathGuide guide_;
  Float sensitivity_;
  // BSDF samples for each light sample. It scales the density that multiple importance sampling compares.
  Float bsdf_ratio_ = 1.0F;
  Float through_glass_ = 0.0F;        // for the pilot pass
  std::optional<LobeShares> shares_;  // that the latest LightSource points to
  std::optional<Haze> haze_;          // if some lane is on a strand that light passes through
};

KILN_INLINE LightSource Scatterer::source_of(Int emitter, const Vec3& direction, Int hidden_from, Mask lifted) {
  LightSource source = LightSource::emitter(kSpecularLayer, emitter);
  if (wave_.bounce == 0 && wave_.context.layers.by_kind)
    source.shares = &shares_.emplace(bsdf_.shares(direction, hidden_from, lifted));
  return source;
}

KILN_INLINE Mask Scatterer::is_transmitted(const Vec3& direction) const {
  return bsdf_.has_closures()
             ? Mask::every(false)
             : (dot(direction, surface_.face_normal) < 0.0F) & has_flag(vertex_.reader.flags(), Part::kGlass);
}

KILN_INLINE Mask Scatterer::is_allowed(const Vec3& direction) const {
  const Mask consistent = bsdf_.is_consistent(direction);
  return step_ != nullptr ? consistent & (is_transmitted(direction) | !wave_.is_spent(paths_.id)) : consistent;
}

}  // namespace kiln::KILN_ISA
