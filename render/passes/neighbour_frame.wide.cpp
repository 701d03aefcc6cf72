#include "render/passes/neighbour_frame.h"

#include <glm/matrix.hpp>

#include "core/error.h"
#include "scene/scene_blob.h"

namespace kiln::KILN_ISA {
namespace {

using InstancesByName = std::map<std::pair<uint32_t, uint32_t>, std::vector<size_t>>;

InstancesByName by_name(const SceneLabels& labels, const Scene& scene) {
  if (labels.instances.size() != scene.instances.size()) throw Error("the labels are not those of the scene");
  InstancesByName instances;
  for (size_t index = 0; const Label& label : labels.instances)
    instances[{label.object, label.material}].push_back(index++);
  return instances;
}

glm::dmat4x3 change_between(const glm::dmat4x3& from, const glm::dmat4x3& to) {
  return from == to ? glm::dmat4x3(1) : to * glm::inverse(glm::dmat4(from));
}

}  // namespace

NeighbourFrame::NeighbourFrame(const World& world, const SceneLabels& own_labels, const Scene& other,
                               const SceneLabels& other_labels, BlobSource& blobs)
    : world_(world), camera_(other.camera), moves_(world.scene().instances.size() + 1) {
  const Scene& own = world.scene();
  InstancesByName others = by_name(other_labels, other);
  for (const auto& [name, parts] : by_name(own_labels, own)) {
    const std::vector<size_t>& pairs = others[name];
    // Particles have been born or have died, and there is no telling which.
    if (pairs.size() != parts.size()) continue;
    for (size_t nth = 0; nth < parts.size(); ++nth)
      moves_[parts[nth]] =
          move_between(own.instances[parts[nth]], other.instances[pairs[nth]], other, parts[nth], blobs);
  }
  // Terrains move only on a turntable, and so all together.
  if (!own.terrains.empty() && !other.terrains.empty())
    moves_.back().change = change_between(own.terrains[0].transform, other.terrains[0].transform);
}

NeighbourFrame::Move NeighbourFrame::move_between(const Instance& from, const Instance& to, const Scene& other,
                                                  size_t part, BlobSource& blobs) {
  Move move{change_between(from.transform, to.transform)};
  const std::array names{world_.scene().meshes[from.mesh], other.meshes[to.mesh]};
  if (names[0] == names[1]) return move;
  for (const Hash& name : names) {
    if (!meshes_.contains(name)) meshes_[name] = decode_mesh(*blobs.get(name));
  }
  const Mesh& before = meshes_[names[0]];
  const Mesh& after = meshes_[names[1]];
  // What has been diced no longer has its mesh's triangles.
  const size_t triangles = world_.geometry().ranges[part].triangle_count;
  if (before.triangles.size() == triangles && after.triangles.size() == triangles)
    move = {move.change, {&before, from.transform}, {&after, to.transform}};
  return move;
}

glm::vec3 NeighbourFrame::moved(size_t part, size_t primitive, glm::vec2 weights, const glm::dvec3& position) const {
  const Move& move = moves_[std::min(part, moves_.size() - 1)];
  if (move.from.mesh == nullptr) return move.change * glm::dvec4(position, 1);
  // A mirrored copy has had two corners of each triangle swapped.
  const bool is_copy = (world_.geometry().parts[part].flags & Part::kInstanced) == 0;
  if (is_copy && glm::determinant(glm::dmat3(move.from.transform)) < 0) std::swap(weights.x, weights.y);
  const auto point_on = [&](const Placed& placed) {
    const glm::uvec3 corners = placed.mesh->triangles[primitive];
    const std::vector<glm::vec3>& at = placed.mesh->positions;
    const glm::vec3 own =
        at[corners.x] * (1 - weights.x - weights.y) + at[corners.y] * weights.x + at[corners.z] * weights.y;
    return placed.transform * glm::dvec4(own, 1);
  };
  return position + (point_on(move.to) - point_on(move.from));
}

Vec3 NeighbourFrame::position_of(const Hit& hit, const Vec3& position, Mask lanes) const {
  const auto parts = hit.part.lanes();
  const auto primitives = hit.primitive.lanes();
  const std::array weights{hit.weights.x.lanes(), hit.weights.y.lanes()};
  std::array<glm::vec4, kLanes> points;
  store_records(points.data(), {position, 0.0F});
  for_each_lane(Int::lane_index(), lanes, [&](int lane) {
    points[lane] = {moved(parts[lane], primitives[lane], {weights[0][lane], weights[1][lane]}, points[lane]), 0};
  });
  return load_records(points.data()).xyz;
}

}  // namespace kiln::KILN_ISA
