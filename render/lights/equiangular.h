#pragma once

#include "render/lights/light_sampler.h"

namespace kiln::KILN_ISA {

// A light or a cluster of them, as a ray through a volume sees it: a blurred point that shines into a cone.
struct LightPivot {
  glm::vec3 centre{0};
  float radius = 0;
  glm::vec3 axis{0};
  float cone_cosine = 0;  // zero if it shines all round
  glm::vec3 apex{0};
  float intensity = 0;
};

// Chooses a light, and then a place along a ray in proportion to the inverse square of its distance from the light:
// Kulla and Fajardo 2012, "Importance sampling techniques for path tracing in participating media". It keeps to the
// stretch that a spot's cone lights. All that it is given must outlive it.
class EquiangularSampler {
 public:
  EquiangularSampler(const LightTables& tables, const LightSampler& lights);

  // Suns and the sky gain nothing from it.
  bool has_lights() const { return has_lights_; }

  struct Stretch {
    Vec3 origin, direction;
    Float start, end;
  };
  struct Sample {
    LightSampler::Choice choice;  // its chance is zero if there is no sample
    Float distance;
    Float density;  // of the emitter and the distance together
    Float total;    // density() needs it back
  };
  Sample sample(Float time, const Stretch& stretch, const Vec2& for_light, Float for_distance, Mask lanes) const;
  Float density(const Stretch& stretch, Float total, Int emitter, Float distance) const;

 private:
  Int pivot_of(Int emitter, Int cluster) const;

  const LightTables& tables_;
  const LightSampler& lights_;
  std::vector<LightPivot> pivots_;  // of the clusters, and then of the area, point and sphere lights
  bool has_lights_ = false;
};

}  // namespace kiln::KILN_ISA
