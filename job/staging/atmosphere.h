#pragma once

#include <glm/vec3.hpp>
#include <vector>

#include "scene/scene.h"

namespace kiln {

// The Earth's air as seen from the ground, in sunlight of irradiance one. It has Rayleigh and Mie scattering and
// ozone, with light that has scattered more than once taken as even in all directions, after Hillaire, "A Scalable and
// Production Ready Sky and Atmosphere Rendering Technique" (2020).
class Atmosphere {
 public:
  Atmosphere(const glm::dvec3& to_sun, double haze, const glm::dvec3& ground_albedo);

  // For a unit direction at or above the horizon. It leaves out the sun's disc.
  glm::dvec3 radiance(const glm::dvec3& direction) const;
  // The irradiance that the sun's disc still gives.
  glm::dvec3 sunlight() const;
  // Its layers and their light, for a scene in which each metre stands for `distance_scale` of them.
  AerialPerspective near_ground(double distance_scale) const;

 private:
  struct Air {
    glm::dvec3 molecules;  // scattering, for each kilometre
    glm::dvec3 aerosols;
    glm::dvec3 extinction;
  };

  Air air_at(double altitude) const;
  template <class Visit>
  glm::dvec3 march(const glm::dvec3& start, const glm::dvec3& direction, int steps, const Visit& visit) const;
  glm::dvec3 sunlight_at(const glm::dvec3& point) const;
  glm::dvec3 glow_at(double altitude, const glm::dvec3& ground_albedo) const;

  glm::dvec3 to_sun_;
  double haze_;
  // By altitude, then by the sun's height.
  std::vector<glm::dvec3> transmittances_;
  // By altitude.
  std::vector<glm::dvec3> glows_;
};

}  // namespace kiln
