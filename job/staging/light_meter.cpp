#include "job/staging/light_meter.h"

#include <algorithm>
#include <glm/gtx/component_wise.hpp>
#include <numbers>

namespace kiln {
namespace {

constexpr int kColumns = 16;
constexpr int kRows = 12;
constexpr int kPaths = 16;
constexpr int kMaxBounces = 16;
constexpr int kMaxBackFaces = 16;
constexpr double kLeastWeight = 0.02;
// A prime, so that it does not fall in step with the paths' lengths.
constexpr size_t kBounceStride = 101;

// The studio's mean radiance, above and below the horizon.
constexpr double kStudioAbove = 0.8;
constexpr double kStudioBelow = 0.35;
// Pictures are not decoded yet, so this stands for their mean.
constexpr double kUsualTexel = 0.5;

double mean_of(const glm::vec3& color) { return glm::compAdd(color) / 3; }

double level_of(const Value& map, double texel) {
  if (map.is_null()) return 0;
  if (!map.is_object()) return mean_of(map.vec3());
  return texel * (map["factor"].is_list() ? mean_of(map["factor"].vec3()) : 1);
}

bool has_clear_shader(const Value& graph) {
  return graph["type"] == "glass" || graph["type"] == "transparent" ||
         level_of(graph["transmission_weight"], 0) > 0.5 ||
         std::ranges::any_of(graph.entries(), [](const Value::Entry& entry) {
           return entry.second.is_object() && has_clear_shader(entry.second);
         });
}

}  // namespace

double glow_of_graph(const Value& graph) {
  double glow = 0;
  if (graph["type"] == "emission") glow = level_of(graph["color"], kUsualTexel) * level_of(graph["strength"], 1);
  if (graph["type"] == "principled")
    glow = level_of(graph["emission_color"], 0) * level_of(graph["emission_strength"], 0);
  if (graph["surface"].is_list()) glow = level_of(graph["surface"], 0);
  for (const auto& [key, input] : graph.entries()) {
    if (input.is_object()) glow = std::max(glow, glow_of_graph(input));
  }
  return glow;
}

MeteredMaterial::MeteredMaterial(const Value& material) : double_sided(material["double_sided"] != false) {
  const Value type = material["type"];
  const double color = material.has("color") ? level_of(material["color"], kUsualTexel) : kUsualTexel;
  needs_light = type != "unlit" && type != "normal" && type != "prefiltered";
  albedo = needs_light ? std::min(color, 1.0) : 0;
  // A map of emission is mostly black, and one of alpha mostly solid.
  radiance = needs_light ? level_of(material["emission"], 0) * level_of(material["emission_strength"], 0) : color;
  is_clear = type == "shadow_catcher" || level_of(material["transmission"], kUsualTexel) > 0.5 ||
             (material["alpha_mode"] != "opaque" && level_of(material["alpha"], 1) < 0.5);
  if (type != "graph") return;
  radiance = glow_of_graph(material);
  is_clear = has_clear_shader(material);
}

LightMeter::LightMeter(const ProbeCaster& caster, const PlacedCamera& camera, const Settings& settings)
    : caster_(caster), settings_(settings) {
  const glm::dvec2 half_size = glm::dvec2(settings.aspect, 1) * static_cast<double>(camera.camera.half_height);
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) {
      const glm::dvec2 place = (glm::dvec2(column, row) + 0.5) / glm::dvec2(kColumns, kRows) * 2.0 - 1.0;
      const glm::dvec3 across = camera.orientation * glm::dvec3(place * half_size, 0);
      if (camera.camera.orthographic) {
        look({column, row}, camera.position + across, -camera.orientation[2]);
      } else {
        look({column, row}, camera.position, glm::normalize(across - camera.orientation[2]));
      }
    }
  }
  // A ceiling looks right when only bounced light reaches it, unless it is what the picture shows.
  const auto is_ceiling = [](const Point& point) { return point.normal.y < -0.7; };
  if (2 * std::ranges::count_if(points_, is_ceiling) < std::ssize(points_)) std::erase_if(points_, is_ceiling);
  ambient_.resize(points_.size());
  for (size_t point = 0; point < points_.size(); ++point) {
    for (int path = 0; path < kPaths; ++path) trace_path(point);
  }
}

void LightMeter::look(glm::ivec2 cell, glm::dvec3 origin, const glm::dvec3& direction) {
  for (int passed = 0; passed < kMaxBackFaces; ++passed) {
    const std::optional<ProbeCaster::Hit> hit = caster_.cast(origin, direction);
    if (!hit) return;
    const MeteredMaterial& material = settings_.materials[hit->placed->material];
    if (hit->is_front || material.double_sided) {
      if (material.needs_light && hit->placed->part != settings_.floor)
        points_.push_back({caster_.lifted(*hit, hit->normal), hit->normal, origin, cell, hit->placed->material});
      return;
    }
    origin = caster_.lifted(*hit, -hit->normal);
  }
}

glm::dvec3 LightMeter::random_direction() {
  const double height = 2 * random_fraction() - 1;
  const double angle = 2 * std::numbers::pi * random_fraction();
  const double level = std::sqrt(1 - height * height);
  return {level * std::cos(angle), height, level * std::sin(angle)};
}

void LightMeter::trace_path(size_t point) {
  Bounce at{points_[point].position, points_[point].normal, 1.0 / kPaths, point};
  for (int bounce = 0; at.weight > kLeastWeight / kPaths; ++bounce) {
    // Such a sum is distributed by the cosine.
    const glm::dvec3 direction = glm::normalize(at.normal + random_direction());
    const std::optional<ProbeCaster::Hit> hit = caster_.cast(at.position, direction);
    if (!hit) {
      ambient_[point] += at.weight * (direction.y > 0 ? kStudioAbove : kStudioBelow);
      return;
    }
    const MeteredMaterial& material = settings_.materials[hit->placed->material];
    if (hit->is_front || material.double_sided) ambient_[point] += at.weight * material.radiance;
    if (bounce == std::min(settings_.bounces, kMaxBounces)) return;
    const std::vector<glm::vec4>& colors = hit->placed->part->mesh.colors;
    const double albedo = material.albedo * (colors.empty() ? 1 : mean_of(colors[hit->corners.x]));
    at = bounces_.emplace_back(Bounce{caster_.lifted(*hit, hit->normal), hit->normal, at.weight * albedo, point});
  }
}

double LightMeter::reading(const Softbox& light, const glm::dvec3& position, const glm::dvec3& normal) const {
  const double distance = glm::distance(light.position, position);
  const glm::dvec3 towards = (light.position - position) / distance;
  const double cosines = std::max(glm::dot(normal, towards), 0.0) * -glm::dot(light.direction, towards);
  if (!(cosines > 0) || caster_.cast(position, towards, distance)) return 0;
  return cosines * light.radius * light.radius / (light.radius * light.radius + distance * distance);
}

std::vector<double> LightMeter::direct(const Softbox& light) const {
  std::vector<double> readings(points_.size());
  std::ranges::transform(points_, readings.begin(),
                         [&](const Point& point) { return reading(light, point.position, point.normal); });
  return readings;
}

std::vector<double> LightMeter::with_bounces(const Softbox& light) const {
  std::vector<double> readings = direct(light);
  for (const Bounce& bounce : bounces_)
    readings[bounce.point] += bounce.weight * reading(light, bounce.position, bounce.normal);
  return readings;
}

std::vector<double> LightMeter::with_mean_bounce(const Softbox& light) const {
  double sum = 0;
  for (size_t i = 0; i < bounces_.size(); i += kBounceStride)
    sum += bounces_[i].weight * reading(light, bounces_[i].position, bounces_[i].normal);
  std::vector<double> readings = direct(light);
  // So few paths cannot tell whether it finds its way to the others, which may be in another room.
  for (double& reading : readings) {
    if (reading > 0) reading += sum * kBounceStride / static_cast<double>(points_.size());
  }
  return readings;
}

}  // namespace kiln
