#include "render/lights/scene_lights.h"

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>
#include <numbers>

namespace kiln {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

// 1 - cos(angle), without the cancellation. Below a few seconds of arc a sun is a point.
float cap_of(float angle) { return angle < 1e-4F ? 0 : 2 * std::sin(angle / 2) * std::sin(angle / 2); }

Sun make_sun(const Light& light, int32_t controls) {
  const float cap = cap_of(std::min(light.angle, kPi / 2));
  // A disc of this radiance gives exactly the stated irradiance to a surface that faces it.
  return {-light.direction, cap, cap > 0 ? light.emission / (kPi * cap * (2 - cap)) : light.emission, controls};
}

// The cone is that of KHR_lights_punctual.
PointLight make_point_light(const Light& light) {
  const float inverse_range = light.range > 0 ? 1 / light.range : 0;
  if (light.type == LightType::kPoint) return {light.position, 0, light.direction, 1, light.emission, inverse_range};
  const float scale = 1 / std::max(std::cos(light.inner_angle) - std::cos(light.angle), 1e-3F);
  return {light.position, scale, light.direction, -std::cos(light.angle) * scale, light.emission, inverse_range};
}

SphereLight make_sphere_light(const Light& light, int32_t controls) {
  // A smaller one's radiance would overflow.
  constexpr float kLeastRadius = 1e-6F;
  SphereLight sphere{.centre = light.position,
                     .radius = light.radius < kLeastRadius ? 0 : light.radius,
                     .intensity = light.emission,
                     .soft_falloff = light.soft_falloff ? 1 : 0,
                     .axis = light.direction,
                     .cone_cosine = -2,
                     .across = glm::vec3(0),
                     .cone_scale = 1,
                     .up = glm::vec3(0),
                     .smooth_edge = light.smooth_edge ? 1 : 0,
                     .controls = controls};
  if (light.type == LightType::kPoint) return sphere;
  const glm::mat3 rows = glm::transpose(glm::inverse(axes_of(light)));
  sphere.across = rows[0];
  sphere.up = rows[1];
  sphere.axis = -rows[2];
  sphere.cone_cosine = std::cos(light.angle);
  sphere.cone_scale = 1 / std::max(cap_of(light.angle) - cap_of(light.inner_angle), 1e-8F);
  return sphere;
}

AreaLight make_area_light(const Light& light, int32_t controls) {
  // A parallel beam is drawn as one this wide.
  constexpr double kLeastSpread = 2e-3;
  const bool faces_forwards = glm::dot(glm::cross(light.half_width, light.half_height), light.direction) > 0;
  const double spread = std::max<double>(light.spread.value_or(kPi), kLeastSpread);
  const double cotangent = spread < std::numbers::pi / 2 ? 1 / std::tan(spread) : 0;
  return {.centre = light.position,
          .is_round = light.type == LightType::kDisc ? 1 : 0,
          .half_width = light.half_width,
          .spread_cotangent = static_cast<float>(cotangent),
          .half_height = faces_forwards ? light.half_height : -light.half_height,
          // The fade lets 1 - spread x cot(spread) of the power through.
          .spread_gain = static_cast<float>(1 / (1 - spread * cotangent)),
          .radiance = light.emission,
          .controls = controls,
          .sampled_by_solid_angle = light.sampled_by_solid_angle ? 1 : 0};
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

glm::mat3 axes_of(const Light& light) {
  if (light.axes) return *light.axes;
  const glm::vec3 aside = std::abs(light.direction.x) < 0.9F ? glm::vec3(1, 0, 0) : glm::vec3(0, 1, 0);
  const glm::vec3 up = glm::normalize(glm::cross(aside, light.direction));
  return {glm::cross(light.direction, up), up, -light.direction};
}

KeySource add_scene_light(const Light& light, int32_t controls, LightTables& tables) {
  const auto add = [](Shape shape, auto& table, const auto& entry) {
    table.push_back(entry);
    return KeySource{shape, static_cast<int>(table.size()) - 1};
  };
  if (light.type == LightType::kSun) {
    const Sun& sun = tables.suns.emplace_back(make_sun(light, controls));
    return {Shape::kSun, 0, sun.direction, light.emission / kPi, sun.cap, light.options.casts_shadows};
  }
  if (light.type == LightType::kRectangle || light.type == LightType::kDisc) {
    return add(Shape::kAreaLight, tables.area_lights, make_area_light(light, controls));
  }
  if (light.radius > 0 || light.smooth_edge || light.axes || controls != LightControls::kUnseen) {
    return add(Shape::kSphereLight, tables.sphere_lights, make_sphere_light(light, controls));
  }
  return add(Shape::kPointLight, tables.point_lights, make_point_light(light));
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
