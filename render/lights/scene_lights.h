#pragma once

#include <span>

#include "render/lights/clustering.h"
#include "scene/scene.h"

namespace kiln {

// A light that stylised materials loop over.
struct KeySource {
  Shape shape;
  int index;  // in its table; unused for a sun
  // For a sun: towards it, and colour x intensity / pi.
  glm::vec3 direction{0};
  glm::vec3 strength{0};
  float cap = 0;
  bool casts_shadows = true;
};

// Its own, or any that suit its direction.
glm::mat3 axes_of(const Light& light);

// Adds one of the scene's own lights to the tables, and returns it as a key light.
KeySource add_scene_light(const Light& light, int32_t controls, LightTables& tables);

// Up to three suns that stand for an environment: a key from its brightest side, and weaker fills where the key
// leaves most missing. If the environment has a sun of its own, that is the key, and only the fills are returned.
std::vector<KeySource> derive_key_lights(std::span<const PatchLight> patches, bool has_sun);

}  // namespace kiln
