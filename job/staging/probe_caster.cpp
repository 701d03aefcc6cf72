#include "job/staging/probe_caster.h"

#include <algorithm>
#include <glm/gtc/type_ptr.hpp>
#include <glm/gtx/component_wise.hpp>

#include "core/error.h"

namespace kiln {
namespace {

// As a share of the distances that single precision has to span.
constexpr double kLift = 1e-4;
// Embree aborts on a ray with larger numbers, whether in the world or in an instance's space.
constexpr double kMaxCoordinate = 1e17;
constexpr double kMaxScale = 1e12;

bool is_lasting(const PlacedPart& placed) { return placed.source == nullptr || placed.part == placed.source; }

// Whether single precision can invert its transform, and hold rays from within `range` in its space.
bool is_traceable(const PlacedPart& placed, const glm::dvec3& centre, double range) {
  const glm::dmat3 linear(placed.transform);
  const glm::dvec3 scales(glm::length(linear[0]), glm::length(linear[1]), glm::length(linear[2]));
  const double squareness = std::abs(glm::determinant(linear)) / glm::compMul(scales);
  const double least_scale = glm::compMin(scales) * squareness;
  return squareness > 1e-4 && glm::compMax(scales) < kMaxScale && least_scale > 1 / kMaxScale &&
         (range + glm::distance(placed.transform[3], centre)) / least_scale < kMaxCoordinate;
}

template <class Element>
void set_buffer(RTCGeometry geometry, RTCBufferType type, RTCFormat format, const std::vector<Element>& elements) {
  void* buffer = rtcSetNewGeometryBuffer(geometry, type, 0, format, sizeof(Element), elements.size());
  if (buffer == nullptr) throw std::bad_alloc();
  std::ranges::copy(elements, static_cast<Element*>(buffer));
}

}  // namespace

// Hits differ in their last bits between Embree's instruction sets, and a scene should not depend on who staged it.
ProbeCaster::ProbeCaster() : device_(rtcNewDevice("max_isa=sse4.2")) {
  if (!device_) throw Error("Embree could not start");
}

embree::Owned<RTCScene> ProbeCaster::new_scene() const {
  embree::Owned<RTCScene> scene(rtcNewScene(device_.get()));
  rtcSetSceneFlags(scene.get(), RTC_SCENE_FLAG_ROBUST | RTC_SCENE_FLAG_COMPACT);
  return scene;
}

embree::Owned<RTCScene> ProbeCaster::tree_of(const Mesh& mesh) const {
  const embree::Owned<RTCGeometry> geometry(rtcNewGeometry(device_.get(), RTC_GEOMETRY_TYPE_TRIANGLE));
  set_buffer(geometry.get(), RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, mesh.positions);
  set_buffer(geometry.get(), RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, mesh.triangles);
  rtcCommitGeometry(geometry.get());
  embree::Owned<RTCScene> tree = new_scene();
  rtcAttachGeometry(tree.get(), geometry.get());
  rtcCommitScene(tree.get());
  return tree;
}

void ProbeCaster::place(std::vector<PlacedPart> parts, const glm::dvec3& centre) {
  // Often only the camera has moved. A deformed part may be new, although it is at an old address.
  const auto is_same = [](const PlacedPart& old, const PlacedPart& now) {
    return old.part == now.part && is_lasting(now) && old.transform == now.transform && old.material == now.material;
  };
  if (scene_ && glm::distance(centre, centre_) < range_ / 2 && std::ranges::equal(parts_, parts, is_same)) return;
  parts_ = std::move(parts);
  centre_ = centre;
  range_ = 0;
  for (const PlacedPart& placed : parts_) {
    for (const glm::vec3& corner : placed.part->bounds.corners())
      range_ = std::max(range_, 4 * glm::distance(placed.to_world(corner), centre));
  }
  range_ = std::min(range_, kMaxCoordinate);
  scene_ = new_scene();
  std::map<const MeshPart*, embree::Owned<RTCScene>> passing_trees;
  for (unsigned index = 0; index < parts_.size(); ++index) {
    const PlacedPart& placed = parts_[index];
    if (placed.part->mesh.triangles.empty() || !is_traceable(placed, centre, range_)) continue;
    embree::Owned<RTCScene>& tree = (is_lasting(placed) ? trees_ : passing_trees)[placed.part];
    if (!tree) tree = tree_of(placed.part->mesh);
    glm::mat4x3 transform(placed.transform);
    transform[3] = placed.transform[3] - centre;
    const embree::Owned<RTCGeometry> instance(rtcNewGeometry(device_.get(), RTC_GEOMETRY_TYPE_INSTANCE));
    rtcSetGeometryInstancedScene(instance.get(), tree.get());
    rtcSetGeometryTransform(instance.get(), 0, RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, glm::value_ptr(transform));
    rtcCommitGeometry(instance.get());
    rtcAttachGeometryByID(scene_.get(), instance.get(), index);
  }
  rtcCommitScene(scene_.get());
  if (rtcGetDeviceError(device_.get()) != RTC_ERROR_NONE) throw Error("the scene's geometry does not fit in memory");
}

std::optional<ProbeCaster::Hit> ProbeCaster::cast(const glm::dvec3& origin, const glm::dvec3& direction,
                                                  double reach) const {
  const glm::vec3 from = origin - centre_;
  const glm::vec3 along = direction;
  if (!(glm::length(origin - centre_) < range_) || !std::isnormal(glm::dot(along, along))) return std::nullopt;
  RTCRayHit query{};
  query.ray = {from.x, from.y, from.z, 0, along.x, along.y, along.z, 0, static_cast<float>(reach), ~0U, 0, 0};
  query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
  embree::intersect(scene_.get(), query);
  if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return std::nullopt;

  const PlacedPart& placed = parts_[query.hit.instID[0]];
  const glm::uvec3 corners = placed.part->mesh.triangles[query.hit.primID];
  const glm::dvec3 front = area_vector(placed.part->mesh, corners) * glm::inverse(glm::dmat3(placed.transform));
  if (!std::isnormal(glm::dot(front, front))) return std::nullopt;
  const bool is_front = glm::dot(front, direction) < 0;
  const double distance = query.ray.tfar;
  return Hit{&placed, corners, distance, origin + distance * direction, glm::normalize(is_front ? front : -front),
             is_front};
}

glm::dvec3 ProbeCaster::lifted(const Hit& hit, const glm::dvec3& normal) const {
  return hit.position + normal * (kLift * (hit.distance + glm::distance(hit.position, centre_)));
}

}  // namespace kiln
