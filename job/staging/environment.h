#pragma once

#include <optional>

#include "core/parameter.h"
#include "job/staging/staging.h"
#include "scene/scene.h"

namespace kiln {

extern const Declaration kEnvironmentDeclaration;

struct Surroundings {
  Environment environment;
  std::optional<Light> sun;
};

// Whether a job's "environment" names its source of light. If it does not, it adjusts the studio.
bool has_own_light(const Value& environment);

// Imports or bakes an environment that has its own light.
Surroundings import_environment(const Staging& staging);

// The studio, turned to suit a camera that looks from this azimuth, and adjusted by any "environment".
Surroundings studio_environment(const Staging& staging, double camera_azimuth, float strength);

}  // namespace kiln
