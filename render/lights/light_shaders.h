#pragma once

// Lights and skies whose colour comes from a material's emission.

#include "render/geometry/ray_caster.h"
#include "render/lights/environment_map.h"

namespace kiln::KILN_ISA {

// The paths that want light. Lights with controls go by it.
struct LightPath {
  // For a light sample, the ray that came to the surface; otherwise the one that meets the light.
  RayInfo ray{.kinds = kGlossyRay};
  Int part = -1;  // that is lit
  const Viewer* viewer = nullptr;
};

// What the materials of lights give where rays meet them. `index` is valid in all lanes.
Color shade_lights(const Materials& materials, const LightShader* shaders, Int index, const Ray& ray, Float distance,
                   Mask lanes, const LightPath& path);

// `direction` is in the space of the unturned sky.
Color shade_sky(const Material& material, const Vec3& direction, Mask lanes, const LightPath& path);

// Null if it varies.
std::optional<glm::vec3> constant_emission(const Material& material);

LightShader shader_for(const Light& light);
// About what a light's material gives on average. No part of it is zero, so that the light is sampled.
glm::vec3 mean_emission(const Materials& materials, const Light& light, const EnvironmentMap& environment);

// The disc of a sky texture in the environment's graph. It is too small for patches, so it is sampled as a sun.
std::optional<Light> find_sky_sun(const Scene& scene);

// A map of what light samples find in the sky, without that sun. There is none if they would be misled: where the sky
// is even, but differs with the kind of ray.
std::optional<Bitmap> bake_sky(const Material& material, const Value& graph, const EnvironmentMap& environment,
                               const std::optional<Light>& sun);

}  // namespace kiln::KILN_ISA
