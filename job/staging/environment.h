#pragma once

#include <optional>

#include "core/parameter.h"
#include "job/staging/light_options.h"
#include "job/staging/sky.h"
#include "job/staging/staging.h"
#include "scene/scene.h"

namespace kiln {

extern const Declaration kEnvironmentDeclaration;

struct JobEnvironment : JobLightOptions {
  static JobEnvironment from_stored(const Value& checked);

  // Whether it names its source of light. If it does not, it adjusts the studio.
  bool has_own_light() const { return map || sky || color || shader; }

  std::optional<std::string> map;
  std::optional<JobSky> sky;
  std::optional<glm::vec3> color;
  float strength = 0;
  double rotation = 0;
  std::optional<glm::vec3> backdrop;
};

struct Surroundings {
  Environment environment;
  std::optional<Light> sun;

  Surroundings with(const LightOptions& options) && {
    environment.options = options;
    if (sun) sun->options = options;
    return std::move(*this);
  }
};

// Imports or bakes an environment that has its own light.
Surroundings import_environment(const JobEnvironment& given, const Staging& staging);

// The studio, turned to suit a camera that looks from this azimuth, and adjusted by any "environment".
Surroundings studio_environment(const Staging& staging, double camera_azimuth, float strength);

}  // namespace kiln
