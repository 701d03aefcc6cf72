#include "job/staging/studio.h"

#include <array>
#include <numbers>

#include "core/check.h"
#include "job/staging/direction.h"
#include "job/staging/panorama.h"
#include "shaders/families.h"

namespace kiln {
namespace {

constexpr int kMapHeight = 256;

// A glowing panel one metre from the subject. Its azimuth is measured from the camera, towards the picture's right.
struct Softbox {
  double azimuth;
  double elevation;
  glm::dvec2 half_size;
  glm::dvec3 radiance;
};

constexpr Softbox kKey{.azimuth = -52, .elevation = 44, .half_size = {0.36, 0.30}, .radiance = {6.8, 6.45, 5.9}};
constexpr Softbox kFill{.azimuth = 40, .elevation = 14, .half_size = {0.9, 0.5}, .radiance = {0.26, 0.29, 0.34}};
constexpr Softbox kRim{.azimuth = 128, .elevation = 30, .half_size = {0.17, 0.55}, .radiance = {4.2, 4.45, 4.9}};
constexpr Softbox kTop{.azimuth = -150, .elevation = 55, .half_size = {0.7, 0.25}, .radiance = {1.2, 1.2, 1.2}};
constexpr std::array kSoftboxes{kKey, kFill, kRim, kTop};
constexpr glm::dvec3 kWalls{0.34, 0.345, 0.36};
constexpr glm::dvec3 kCeiling{0.16, 0.165, 0.18};

constexpr glm::dvec3 kNearFloor{0.44, 0.44, 0.45};
constexpr glm::dvec3 kFarFloor{0.135, 0.145, 0.17};
// In the subject's radii.
constexpr double kPoolRadius = 2.8;
constexpr double kFloorRadius = 60;
constexpr uint32_t kFloorRings = 48;
constexpr uint32_t kFloorSpokes = 48;

class Room {
 public:
  Room() {
    for (size_t i = 0; i < kSoftboxes.size(); ++i) {
      frames_[i] = facing(-direction_towards(kPanoramaAzimuth + kSoftboxes[i].azimuth, kSoftboxes[i].elevation));
    }
  }

  glm::dvec3 operator()(const glm::dvec3& direction) const {
    glm::dvec3 radiance = glm::mix(kWalls, direction.y > 0 ? kCeiling : kNearFloor * 0.8, std::abs(direction.y));
    for (size_t i = 0; i < kSoftboxes.size(); ++i) {
      const glm::dvec3 local = direction * frames_[i];
      if (local.z <= 0) continue;
      const glm::dvec2 across = glm::dvec2(local) / local.z / kSoftboxes[i].half_size;
      const glm::dvec2 edge = 1.0 - glm::smoothstep(0.7, 1.2, glm::abs(across));
      // Cloth is brightest in front of its bulb, which shapes a highlight.
      radiance += kSoftboxes[i].radiance * (edge.x * edge.y * 1.25 / (1 + 0.5 * glm::dot(across, across)));
    }
    return radiance;
  }

 private:
  std::array<glm::dmat3, kSoftboxes.size()> frames_{};
};

}  // namespace

std::string studio_map() { return bake_panorama(kMapHeight, Room()); }

glm::dvec3 studio_key_light(double camera_azimuth) {
  return direction_towards(camera_azimuth + kKey.azimuth, kKey.elevation);
}

glm::vec3 studio_backdrop() { return kFarFloor * irradiance_from_above(Room()) / std::numbers::pi; }

MeshPart studio_floor() {
  Mesh mesh{.positions = {glm::vec3(0)}, .colors = {glm::vec4(kNearFloor, 1)}};
  for (uint32_t ring = 0; ring < kFloorRings; ++ring) {
    const double radius = kFloorRadius * std::pow(0.2 / kFloorRadius, 1 - ring / (kFloorRings - 1.0));
    const double pool = std::pow(1 + radius * radius / (kPoolRadius * kPoolRadius), -1.5);
    const uint32_t first = 1 + ring * kFloorSpokes;
    for (uint32_t spoke = 0; spoke < kFloorSpokes; ++spoke) {
      mesh.positions.emplace_back(radius * direction_towards(360.0 * spoke / kFloorSpokes, 0));
      mesh.colors.emplace_back(glm::mix(kFarFloor, kNearFloor, pool), 1);
      const uint32_t here = first + spoke;
      const uint32_t next = first + (spoke + 1) % kFloorSpokes;
      mesh.triangles.emplace_back(ring == 0 ? 0 : here - kFloorSpokes, here, next);
      if (ring > 0) mesh.triangles.emplace_back(here - kFloorSpokes, next, next - kFloorSpokes);
    }
  }
  const Bounds bounds = Bounds::of(mesh.positions);
  return {.mesh = std::move(mesh), .bounds = bounds};
}

Value studio_floor_material() {
  return check_variant(
      material_family,
      Value::object(
          {{"type", "pbr"}, {"roughness", 1}, {"specular", 0}, {"double_sided", false}, {"alpha_mode", "opaque"}}));
}

}  // namespace kiln
