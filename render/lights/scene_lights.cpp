#include "render/lights/scene_lights.h"

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <numbers>

namespace kiln {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

// 1 - cos(angle), without the cancellation. Below a few seconds of arc a sun is a point.
float cap_of(float angle) { return angle < 1e-4F ? 0 : 2 * std::sin(angle / 2) * std::sin(angle / 2); }

Sun make_sun(const Light& light) {
  const float cap = cap_of(std::min(light.angle, kPi / 2));
  // A disc of this radiance gives exactly the stated irradiance to a surface that faces it.
  return {-light.direction, cap, cap > 0 ? light.emission / (kPi * cap * (2 - cap)) : light.emission};
}

// The cone is that of KHR_lights_punctual.
PointLight make_point_light(const Light& light) {
  const float inverse_range = light.range > 0 ? 1 / light.range : 0;
  if (light.type == LightType::kPoint) return {light.position, 0, light.direction, 1, light.emission, inverse_range};
  const float scale = 1 / std::max(std::cos(light.inner_angle) - std::cos(light.angle), 1e-3F);
  return {light.position, scale, light.direction, -std::cos(light.angle) * scale, light.emission, inverse_range};
}

AreaLight make_area_light(const Light& light) {
  const bool faces_forwards = glm::dot(glm::cross(light.half_width, light.half_height), light.direction) > 0;
  return {.origin = light.position,
          .outline = light.type == LightType::kDisc ? AreaLight::kDisc : AreaLight::kRectangle,
          .first_edge = light.half_width,
          .part = -1,
          .second_edge = faces_forwards ? light.half_height : -light.half_height,
          .radiance = light.emission};
}

float brightness(const glm::vec3& color) { return color.x + color.y + color.z; }

// Evenly spread over the sphere, on Fibonacci's spiral.
glm::vec3 spiral_direction(int index, int count) {
  const float level = 1 - (2 * static_cast<float>(index) + 1) / static_cast<float>(count);
  const float angle = 2 * kPi * std::numbers::phi_v<float> * static_cast<float>(index);
  const float radius = std::sqrt(1 - level * level);
  return {radius * std::cos(angle), level, radius * std::sin(angle)};
}

struct Probe {
  glm::vec3 normal;
  glm::vec3 missing{0};  // irradiance / pi that no key light gives yet
  glm::vec3 flow{0};     // the brightness-weighted sum of the directions that light it
  float arriving = 0;
};

std::vector<Probe> probe_irradiance(std::span<const PatchLight> patches) {
  constexpr int kProbes = 256;
  std::vector<Probe> probes;
  for (int i = 0; i < kProbes; ++i) {
    Probe probe{spiral_direction(i, kProbes)};
    for (const PatchLight& patch : patches) {
      const glm::vec3 given = patch.irradiance * std::max(glm::dot(patch.direction, probe.normal), 0.0F);
      probe.missing += given / kPi;
      probe.flow += patch.direction * brightness(given);
      probe.arriving += brightness(given);
    }
    probes.push_back(probe);
  }
  return probes;
}

}  // namespace

std::vector<KeySource> add_scene_lights(std::span<const Light> lights, LightTables& tables) {
  std::vector<KeySource> keys;
  for (const Light& light : lights) {
    if (light.type == LightType::kSun) {
      const Sun& sun = tables.suns.emplace_back(make_sun(light));
      keys.push_back({Shape::kSun, 0, sun.direction, light.emission / kPi, sun.cap});
    } else if (light.type == LightType::kPoint || light.type == LightType::kSpot) {
      keys.push_back({Shape::kPointLight, static_cast<int>(tables.point_lights.size())});
      tables.point_lights.push_back(make_point_light(light));
    } else {
      keys.push_back({Shape::kAreaLight, static_cast<int>(tables.area_lights.size())});
      tables.area_lights.push_back(make_area_light(light));
    }
  }
  return keys;
}

std::vector<KeySource> derive_key_lights(std::span<const PatchLight> patches, bool has_sun) {
  // Under an even sky, fills as strong as the key would flatten every shape.
  constexpr float kStrongestFill = 0.3F;
  // Where directions tie, light comes from above, to the left and in front, as in an illustration.
  const glm::vec3 favoured = glm::normalize(glm::vec3(-0.5F, 0.75F, 0.5F));

  std::vector<Probe> probes = probe_irradiance(patches);
  std::vector<KeySource> keys;
  while (keys.size() < (has_sun ? 2U : 3U)) {
    const Probe best = std::ranges::max(probes, {}, [&](const Probe& probe) {
      return brightness(probe.missing) * (1 + 0.1F * glm::dot(probe.normal, favoured));
    });
    if (brightness(best.missing) <= 0) break;
    glm::vec3 strength = best.missing;
    if (!keys.empty() && !has_sun) {
      strength *= std::min(kStrongestFill * brightness(keys.front().strength) / brightness(strength), 1.0F);
    }
    // Light that arrives from one direction casts sharp shadows, and an overcast sky soft ones.
    const float cap = std::clamp(0.4F * (1 - glm::length(best.flow) / best.arriving), 1e-4F, 0.15F);
    keys.push_back({Shape::kSun, 0, best.normal, strength, cap});
    for (Probe& probe : probes) {
      const glm::vec3 given = best.missing * std::max(glm::dot(probe.normal, best.normal), 0.0F);
      probe.missing = glm::max(probe.missing - given, 0.0F);
    }
  }
  return keys;
}

}  // namespace kiln
