#include "render/geometry/geometry.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/gtc/matrix_access.hpp>
#include <glm/mat3x3.hpp>
#include <glm/matrix.hpp>
#include <limits>
#include <map>
#include <numeric>

#include "core/error.h"
#include "render/geometry/motion_steps.h"
#include "render/geometry/object_mesh.h"
#include "render/geometry/round_meshes.h"
#include "scene/motion.h"

namespace kiln {
namespace {

// How many triangles copying instances may add. With its tree, each costs about 120 bytes.
constexpr size_t kMaxCopiedTriangles = 1'500'000;
constexpr size_t kMaxTriangles = std::numeric_limits<int32_t>::max();
// Embree takes at most 16 GB of them.
constexpr size_t kMaxVertices = (size_t{16} << 30) / sizeof(Vertex);
// A smaller mesh's tree is built again sooner than rays would make up for its being an instance.
constexpr size_t kLeastSharedTriangles = 2'000;

void expect_room(size_t triangles, size_t vertices) {
  if (triangles > kMaxTriangles) throw InputError("the scene has over {} triangles", kMaxTriangles);
  if (vertices > kMaxVertices) throw InputError("the scene has over {} vertices", kMaxVertices);
}

void expect_room_for_attributes(size_t values) {
  if (values > kMaxTriangles) throw InputError("the scene's attributes have over {} values", kMaxTriangles);
}

bool shares_tree(const Mesh& mesh, Motion motion) {
  return motion == Motion::kMoving && mesh.kind == MeshKind::kTriangles &&
         mesh.triangles.size() >= kLeastSharedTriangles && motion_of(mesh).empty();
}

// Lamps first, since the triangles of copies are sampled better; then the meshes that cost least.
std::vector<bool> choose_meshes_to_copy(std::span<const Mesh> meshes, std::span<const Instance> instances,
                                        std::span<const uint32_t> flags, Motion motion) {
  std::vector<size_t> uses(meshes.size());
  std::vector<bool> emits(meshes.size());
  for (size_t i = 0; i < instances.size(); ++i) {
    if (instances[i].motion.empty()) ++uses[instances[i].mesh];
    if ((flags[i] & Part::kEmits) != 0) emits[instances[i].mesh] = true;
  }
  // A mesh may hold vertices that none of its triangles use, and those are copied too.
  const auto added = [&](size_t mesh) {
    return (std::max<size_t>(uses[mesh], 1) - 1) * vertex_steps(meshes[mesh], {}) *
           std::max(meshes[mesh].triangles.size(), meshes[mesh].positions.size() / 3);
  };
  std::vector<size_t> order(meshes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t mesh) { return std::pair(!emits[mesh], added(mesh)); });

  std::vector<bool> copied(meshes.size());
  size_t room = kMaxCopiedTriangles;
  for (const size_t mesh : order) {
    copied[mesh] = added(mesh) <= room && (emits[mesh] || !shares_tree(meshes[mesh], motion));
    if (copied[mesh]) room -= added(mesh);
  }
  return copied;
}

// At most the least that a transform scales any length by. It is zero if floats cannot invert the transform.
double least_scale(const glm::mat4x3& transform) {
  const glm::dmat3 axes{glm::mat3(transform)};
  const double volume = std::abs(glm::determinant(axes));
  const glm::dvec3 lengths(glm::length(axes[0]), glm::length(axes[1]), glm::length(axes[2]));
  const double squareness = volume / (lengths.x * lengths.y * lengths.z);
  const bool invertible = volume > 1e-30 && volume < 1e30 && squareness > 1e-4;
  return invertible ? std::min({lengths.x, lengths.y, lengths.z}) * squareness / 2 : 0;
}

// Over all its motion. It is zero if the instance turns inside out on the way.
double least_scale(const Instance& instance) {
  const auto mirrors = [](const glm::mat4x3& transform) {
    return glm::determinant(glm::dmat3(glm::mat3(transform))) < 0;
  };
  double least = least_scale(instance.transform);
  for (const glm::mat4x3* last = instance.motion.data(); const glm::mat4x3& step : instance.motion) {
    if (mirrors(step) != mirrors(instance.transform)) return 0;
    least = std::min({least, least_scale(step), least_scale((step + *std::exchange(last, &step)) / 2.0F)});
  }
  return least;
}

bool leaves_area(const glm::mat4x3& transform) {
  const glm::dmat3 axes{glm::mat3(transform)};
  const auto spans = [&](int axis) { return glm::cross(axes[axis], axes[(axis + 1) % 3]) != glm::dvec3(0); };
  return spans(0) || spans(1) || spans(2);
}

// Rays cannot be taken into the space of an instance that is flatter than this, where they would start too far away.
double least_instance_scale(std::span<const Instance> instances) {
  double reach = 1e6;
  for (const Instance& instance : instances) reach = std::max(reach, glm::length(glm::dvec3(instance.transform[3])));
  return 100 * reach / Geometry::kFarthestOrigin;
}

bool has_extras(const Mesh& mesh) { return !mesh.tangents.empty() || !mesh.colors.empty() || !mesh.second_uvs.empty(); }

// One mesh's place in the tables.
struct Placement {
  const Mesh* mesh;
  glm::mat4x3 transform;
  MeshRange range;
  int32_t extra_offset;
  std::span<const glm::mat4x3> motion;
};

void fill(const Placement& placement, Geometry& geometry) {
  const Mesh& mesh = *placement.mesh;
  const MeshRange& range = placement.range;
  const glm::dmat3 linear{glm::mat3(placement.transform)};
  const bool is_round = mesh.kind != MeshKind::kTriangles;
  const bool mirrored = !is_round && glm::determinant(linear) < 0;
  const double handedness = mirrored ? -1 : 1;
  // Cofactors, which unlike the inverse exist for a flattened mesh too.
  const glm::dmat3 for_normals =
      glm::dmat3(glm::cross(linear[1], linear[2]), glm::cross(linear[2], linear[0]), glm::cross(linear[0], linear[1])) *
      handedness;

  tbb::parallel_for(0U, range.vertex_count, [&](uint32_t i) {
    const glm::vec2 uv = mesh.uvs.empty() ? glm::vec2(0) : mesh.uvs[i];
    const glm::vec3 normal =
        mesh.normals.empty() ? glm::vec3(0) : unit_or_zero(for_normals * glm::dvec3(mesh.normals[i]));
    geometry.vertices[range.first_vertex + i] = {placement.transform * glm::vec4(mesh.positions[i], 1), uv.x, normal,
                                                 uv.y};
    if (!has_extras(mesh)) return;
    VertexExtra& extra = geometry.extras[range.first_vertex + i + placement.extra_offset];
    if (!mesh.tangents.empty()) {
      extra.tangent = {unit_or_zero(linear * glm::dvec3(mesh.tangents[i])), mesh.tangents[i].w * handedness};
    }
    if (!mesh.colors.empty()) extra.color = mesh.colors[i];
    extra.second_uv = {mesh.second_uvs.empty() ? glm::vec2(0) : mesh.second_uvs[i], 0, 0};
  });
  if (is_round) {
    fill_round_vertices(mesh, placement.transform,
                        std::span(geometry.vertices).subspan(range.first_vertex, range.vertex_count));
  }
  for (uint32_t i = 0; i < range.triangle_count; ++i) {
    glm::uvec3 corners = mesh.triangles[i] + range.first_vertex;
    if (mirrored) std::swap(corners.y, corners.z);
    geometry.triangles[range.first_triangle + i] = {corners, -1};
  }
}

void add_objects(std::span<const Mesh> meshes, std::span<const Instance> instances, Geometry& geometry) {
  std::vector<int32_t> first_slots;
  for (const Mesh& mesh : meshes) {
    first_slots.push_back(static_cast<int32_t>(geometry.attribute_slots.size()));
    for (const int32_t of_strands : {0, 1}) {
      for (const auto& [name, values] : of_strands != 0 ? mesh.strand_attributes : mesh.attributes) {
        if (is_motion_attribute(name)) continue;
        std::vector<glm::vec4>& all = geometry.attribute_values;
        expect_room_for_attributes(all.size() + values.size());
        geometry.attribute_slots.push_back({attribute_id(name), static_cast<int32_t>(all.size()), of_strands});
        all.insert(all.end(), values.begin(), values.end());
      }
    }
  }
  first_slots.push_back(static_cast<int32_t>(geometry.attribute_slots.size()));
  geometry.objects.reserve(instances.size());
  for (const Instance& instance : instances) {
    geometry.objects.push_back(
        {.row_x = glm::row(instance.transform, 0),
         .row_y = glm::row(instance.transform, 1),
         .row_z = glm::row(instance.transform, 2),
         .first_vertex = static_cast<int32_t>(geometry.ranges[geometry.objects.size()].first_vertex),
         .first_attribute = first_slots[instance.mesh],
         .attributes = first_slots[instance.mesh + 1] - first_slots[instance.mesh],
         .object = instance.object});
  }
}

// Returns where the added ones start.
template <class Record, class Change>
size_t append(std::vector<Record>& table, const std::vector<Record>& first, std::span<const Record> added,
              const Change& change) {
  table.reserve(first.size() + added.size());
  table.assign(first.begin(), first.end());
  for (const Record& record : added) change(table.emplace_back(record));
  return first.size();
}

uint32_t instance_flags(const Mesh& mesh, Motion motion) {
  return Part::kInstanced | (shares_tree(mesh, motion) ? Part::kSharesTree : Part::kNone);
}

void fill_motion(std::span<const Placement> placements, Geometry& geometry) {
  if ((geometry.any_flags & Part::kBlurred) == 0) return;
  geometry.motions.resize(geometry.parts.size());
  tbb::parallel_for(size_t{0}, placements.size(), [&](size_t i) {
    const Placement& placed = placements[i];
    fill_vertex_steps(*placed.mesh, placed.transform, placed.motion, placed.range, geometry);
  });
}

}  // namespace

Geometry lay_out_geometry(std::span<const Mesh> meshes, std::span<const Instance> instances,
                          std::span<const uint32_t> flags, Motion motion) {
  std::vector<Placement> placements;
  // One spare vertex and triangle keep index zero valid for unused lanes, even in an empty scene.
  size_t vertices = 1;
  size_t extras = 1;
  size_t triangles = 1;
  const auto place = [&](const Mesh& mesh, const glm::mat4x3& transform, std::span<const glm::mat4x3> steps = {}) {
    const MeshRange range{static_cast<uint32_t>(vertices), static_cast<uint32_t>(mesh.positions.size()),
                          static_cast<uint32_t>(triangles), static_cast<uint32_t>(mesh.triangles.size())};
    placements.push_back({&mesh, transform, range, static_cast<int32_t>(extras - vertices), steps});
    vertices += mesh.positions.size() * vertex_steps(mesh, steps);
    extras += has_extras(mesh) ? mesh.positions.size() : 0;
    triangles += mesh.triangles.size();
    expect_room(triangles, vertices);
    return placements.size() - 1;
  };

  Geometry geometry;
  const Mesh nothing;
  const double least_shared = least_instance_scale(instances);
  const std::vector<bool> copied = choose_meshes_to_copy(meshes, instances, flags, motion);
  std::vector<std::optional<size_t>> shared(meshes.size());
  for (size_t i = 0; i < instances.size(); ++i) {
    const Instance& instance = instances[i];
    const bool keeps_shape = meshes[instance.mesh].kind == MeshKind::kTriangles || scales_evenly(instance.transform);
    // One that is blurred is slower as a copy, which would need vertices and boxes for each step.
    const double scale = copied[instance.mesh] && keeps_shape && instance.motion.empty() ? 0 : least_scale(instance);
    const bool is_copy = scale < least_shared;
    const Mesh& mesh = is_copy && !leaves_area(instance.transform) ? nothing : meshes[instance.mesh];
    Part part{.material = static_cast<int32_t>(instance.material), .flags = flags[i]};
    if (has_extras(mesh)) part.flags |= Part::kHasExtras;
    if (!is_copy) {
      if (!shared[instance.mesh]) shared[instance.mesh] = place(mesh, glm::mat4x3(1));
      part.flags |= instance_flags(mesh, motion);
      geometry.farthest_origin =
          std::min<float>(geometry.farthest_origin, Geometry::kFarthestOrigin * std::min(scale, 1.0));
      part.row_x = glm::row(instance.transform, 0);
      part.row_y = glm::row(instance.transform, 1);
      part.row_z = glm::row(instance.transform, 2);
    }
    const size_t placement = is_copy ? place(mesh, instance.transform, instance.motion) : *shared[instance.mesh];
    part.first_triangle = placements[placement].range.first_triangle;
    part.extra_offset = placements[placement].extra_offset;
    geometry.ranges.push_back(placements[placement].range);
    if (mesh.kind != MeshKind::kTriangles) describe_round_part(mesh, part, geometry.ranges.back());
    geometry.parts.push_back(part);
    geometry.any_flags |= part.flags;
    add_motion(instance, vertex_steps(mesh, placements[placement].motion), geometry);
  }
  if (geometry.parts.empty()) {
    geometry.parts.emplace_back();
    geometry.ranges.emplace_back();
  }

  geometry.vertices.resize(vertices);
  geometry.extras.resize(extras);
  geometry.triangles.resize(triangles);
  tbb::parallel_for(size_t{0}, placements.size(), [&](size_t i) { fill(placements[i], geometry); });
  prepare_solids(geometry);
  fill_motion(placements, geometry);
  if ((geometry.any_flags & Part::kUsesGraph) != 0) add_objects(meshes, instances, geometry);
  return geometry;
}

Geometry join_geometry(std::shared_ptr<const Geometry> still, const Geometry& others, size_t parts) {
  expect_room(still->triangles.size() + others.triangles.size(), still->vertices.size() + others.vertices.size());
  expect_room_for_attributes(still->attribute_values.size() + others.attribute_values.size());
  Geometry all{.any_flags = still->any_flags | others.any_flags,
               .farthest_origin = std::min(still->farthest_origin, others.farthest_origin)};
  const auto as_it_is = [](const auto& /*record*/) {};
  const uint32_t vertices = append(all.vertices, still->vertices, std::span(others.vertices), as_it_is);
  const uint32_t extras = append(all.extras, still->extras, std::span(others.extras), as_it_is);
  const uint32_t triangles = append(all.triangles, still->triangles, std::span(others.triangles),
                                    [&](Triangle& triangle) { triangle.vertices += vertices; });
  append(all.parts, still->parts, std::span(others.parts).first(parts), [&](Part& part) {
    part.first_triangle += triangles;
    part.extra_offset += static_cast<int32_t>(extras - vertices);
  });
  append(all.ranges, still->ranges, std::span(others.ranges).first(parts), [&](MeshRange& range) {
    range.first_vertex += vertices;
    range.first_triangle += triangles;
  });
  const int32_t values =
      append(all.attribute_values, still->attribute_values, std::span(others.attribute_values), as_it_is);
  const int32_t slots = append(all.attribute_slots, still->attribute_slots, std::span(others.attribute_slots),
                               [&](AttributeSlot& slot) { slot.first_value += values; });
  if ((all.any_flags & Part::kUsesGraph) != 0) {
    std::vector<PartObject> first = still->objects;
    first.resize(still->parts.size());
    append(all.objects, first, std::span(others.objects), [&](PartObject& object) {
      object.first_vertex += static_cast<int32_t>(vertices);
      object.first_attribute += slots;
    });
    all.objects.resize(all.parts.size());
  }
  join_motion(*still, others, all);
  all.still = std::move(still);
  return all;
}

Bounds bounds_of_parts(const Geometry& geometry, Part::Flag flag) {
  Bounds bounds;
  std::map<uint32_t, Bounds> meshes;
  for (size_t i = 0; i < geometry.parts.size(); ++i) {
    const MeshRange& range = geometry.ranges[i];
    if ((flag != Part::kNone && (geometry.parts[i].flags & flag) == 0) || range.triangle_count == 0) continue;
    const auto [mesh, is_new] = meshes.try_emplace(range.first_vertex);
    for (const Vertex& vertex : is_new ? vertices_of_steps(geometry, i) : std::span<const Vertex>()) {
      const float radius = range.kind == MeshKind::kTriangles ? 0 : vertex.u;
      mesh->second.include(vertex.position - radius);
      mesh->second.include(vertex.position + radius);
    }
    for (const glm::mat4x3& transform : transforms_of_steps(geometry, i)) {
      for (const glm::vec3& corner : mesh->second.corners()) bounds.include(transform * glm::vec4(corner, 1));
    }
  }
  return bounds;
}

}  // namespace kiln
