#pragma once

#include "render/geometry/ray_caster.h"
#include "render/lights/environment_map.h"
#include "render/lights/scene_lights.h"

namespace kiln::KILN_ISA {

// A material whose emission is constant becomes a part of the colour.
EnvironmentMap load_environment(const Environment& environment, const Materials& materials, BlobSource& blobs);

struct SceneLights {
  LightTables tables;
  std::vector<KeySource> keys;
  // For stylised materials: the mean of the environment's material, and the suns that count as part of it.
  glm::vec3 sky_mean{1};
  std::vector<Light> sky_suns;
};

// It tells the geometry which triangles are lights, and which parts some lights' shadows pass through.
SceneLights gather_lights(const Scene& scene, const EnvironmentMap& environment, const Materials& materials,
                          Geometry& geometry);

}  // namespace kiln::KILN_ISA
