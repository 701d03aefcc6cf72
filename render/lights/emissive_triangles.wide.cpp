#include "render/lights/emissive_triangles.h"

#include <tbb/parallel_for.h>

#include <glm/geometric.hpp>
#include <map>

#include "core/wide_sampling.h"
#include "render/geometry/motion_steps.h"

namespace kiln::KILN_ISA {
namespace {

// The mean radiance of each of a part's triangles, from a few points each on a fine mesh and many on a coarse one.
// A triangle whose glow the points miss is not sampled as a light, which costs noise but no accuracy.
std::vector<glm::vec3> mean_radiances(const Geometry& geometry, const Materials& materials, int part) {
  constexpr int kPointsForEachPart = 1 << 16;
  const auto triangles = static_cast<int>(geometry.ranges[part].triangle_count);
  const bool varies = materials[geometry.parts[part].material]->emission_varies();
  const int points = varies ? std::clamp(kPointsForEachPart / triangles, 3, 256) : 1;
  std::vector<glm::vec3> means(triangles);
  tbb::parallel_for(0, triangles, kLanes, [&](int first) {
    const Mask lanes = Mask::first(triangles - first);
    Color sum(0.0F);
    for (int point = 0; point < points; ++point) {
      const float step = static_cast<float>(point) + 0.5F;
      const Vec2 weights =
          sample_triangle({step / static_cast<float>(points), fract(step * std::numbers::phi_v<float>)});
      const Hit hit{part, select(lanes, Int::lane_index() + first, 0), weights, 0.5F};
      // A graph may glow on one side only, so the points take turns.
      const auto [corner, first_edge, second_edge, handedness] = SurfaceReader(geometry, hit).triangle();
      const Vec3 aside = normalize(cross(first_edge, second_edge)) * (point % 2 == 0 ? 1.0F : -1.0F);
      sum += emitted_radiance(geometry, materials, hit, corner + aside, lanes);
    }
    const Color mean = sum / static_cast<float>(points);
    const std::array channels{mean.x.lanes(), mean.y.lanes(), mean.z.lanes()};
    for (int lane = 0; lane < count(lanes); ++lane) {
      means[first + lane] = {channels[0][lane], channels[1][lane], channels[2][lane]};
    }
  });
  return means;
}

// The light of a mesh that instances share, in its own space.
struct EmissiveMesh {
  int32_t first_sum = 0;
  glm::dvec3 centre{0};
  double variance = 0;
  double power = 0;         // radiance times area
  glm::dvec3 projected{0};  // radiance times the area that is seen along each axis
};

EmissiveMesh add_emissive_mesh(const Geometry& geometry, const Materials& materials, int part, LightTables& tables) {
  EmissiveMesh mesh{.first_sum = static_cast<int32_t>(tables.triangle_sums.size())};
  std::vector<double> sums{0};
  // One that deforms is measured half way through.
  const PartMotion motion = geometry.motions.empty() ? PartMotion() : geometry.motions[part];
  const Vertex* step = geometry.vertices.data() + motion.vertex_segments / 2 * motion.vertex_stride;
  for (uint32_t index = geometry.parts[part].first_triangle;
       const glm::vec3& radiance : mean_radiances(geometry, materials, part)) {
    const glm::uvec3& vertices = geometry.triangles[index++].vertices;
    const auto corner = [&](int i) { return glm::dvec3(step[vertices[i]].position); };
    const glm::dvec3 across =
        glm::cross(corner(1) - corner(0), corner(2) - corner(0)) * (double{radiance.x + radiance.y + radiance.z} / 6);
    const double power = glm::length(across);
    for (int i = 0; i < 3; ++i) {
      mesh.centre += corner(i) * (power / 3);
      mesh.variance += glm::dot(corner(i), corner(i)) * (power / 3);
    }
    mesh.projected += glm::abs(across);
    sums.push_back(mesh.power += power);
  }
  if (mesh.power == 0) return mesh;
  for (const double sum : sums) tables.triangle_sums.push_back(static_cast<float>(sum / mesh.power));
  mesh.centre /= mesh.power;
  mesh.variance = std::max(mesh.variance / mesh.power - glm::dot(mesh.centre, mesh.centre), 0.0);
  return mesh;
}

// Its size and intensity only steer samples, so they need not be exact under an uneven scale.
EmissiveInstance place_emissive_mesh(const EmissiveMesh& mesh, const Geometry& geometry, int index, bool two_sided) {
  const Part& part = geometry.parts[index];
  const glm::dvec3 squares = part.row_x * part.row_x + part.row_y * part.row_y + part.row_z * part.row_z;
  const glm::dvec3 growth = glm::sqrt(glm::dvec3(squares.y * squares.z, squares.z * squares.x, squares.x * squares.y));
  const double power = mesh.power * glm::dot(growth, mesh.projected) / glm::dot(glm::dvec3(1), mesh.projected);
  return {.part = index,
          .first_sum = mesh.first_sum,
          .triangles = static_cast<int32_t>(geometry.ranges[index].triangle_count),
          .two_sided = two_sided ? 1 : 0,
          .centre = part.to_world(mesh.centre),
          .variance = static_cast<float>(mesh.variance * (squares.x + squares.y + squares.z) / 3 +
                                         variance_of_motion(geometry, index)),
          .intensity = static_cast<float>(power / 4)};
}

void add_triangles(Geometry& geometry, const Materials& materials, int index, LightTables& tables) {
  const Part& part = geometry.parts[index];
  const Material& material = *materials[part.material];
  const bool varies = material.emission_varies() || (part.flags & Part::kSeeThrough) != 0;
  const std::vector<glm::vec3> radiances = mean_radiances(geometry, materials, index);
  for (int primitive = 0; primitive < std::ssize(radiances); ++primitive) {
    Triangle& triangle = geometry.triangles[part.first_triangle + primitive];
    const glm::vec3 corner = geometry.vertices[triangle.vertices.x].position;
    const TriangleLight light{corner,
                              tables.controls_of_part.empty() ? LightControls::kFree : tables.controls_of_part[index],
                              geometry.vertices[triangle.vertices.y].position - corner,
                              varies ? index : -1,
                              geometry.vertices[triangle.vertices.z].position - corner,
                              primitive,
                              radiances[primitive],
                              material.double_sided() ? 1 : 0};
    if (light.radiance == glm::vec3(0) || glm::length(glm::cross(light.first_edge, light.second_edge)) == 0) continue;
    triangle.emitter = tables.first_triangle() + static_cast<int32_t>(tables.triangles.size());
    tables.triangles.push_back(light);
  }
}

}  // namespace

Color emitted_radiance(const Geometry& geometry, const Materials& materials, const Hit& hit, const Vec3& seen_from,
                       Mask lanes) {
  const SurfaceReader reader(geometry, hit);
  Surface point;
  reader.read(static_cast<TexturePoint&>(point));
  std::optional<HitPoint> for_graphs;
  if (any(lanes & has_flag(reader.flags(), Part::kUsesGraph))) {
    reader.read(point, seen_from, normalize(point.position - seen_from));
    for_graphs.emplace(geometry, reader, point, lanes, RayInfo(), HitPoint::Surroundings());
  }
  Color radiance(0.0F);
  for_each_distinct(reader.material(), lanes, [&](int index, Mask own) {
    radiance = select(own, materials[index]->emission(point) * materials[index]->opacity(point), radiance);
  });
  return radiance;
}

void add_emissive_triangles(Geometry& geometry, const Materials& materials, LightTables& tables) {
  std::map<std::pair<uint32_t, int32_t>, EmissiveMesh> meshes;
  for (int index = 0; index < std::ssize(geometry.parts); ++index) {
    const Part& part = geometry.parts[index];
    if ((part.flags & (Part::kEmits | Part::kCameraOnly | Part::kRound)) != Part::kEmits) continue;
    if (geometry.ranges[index].triangle_count == 0) continue;
    if ((part.flags & (Part::kInstanced | Part::kBlurred)) == 0) {
      add_triangles(geometry, materials, index, tables);
      continue;
    }
    const auto [mesh, is_new] = meshes.try_emplace({part.first_triangle, part.material});
    if (is_new) mesh->second = add_emissive_mesh(geometry, materials, index, tables);
    if (mesh->second.power == 0) continue;
    tables.instance_of_part.resize(geometry.parts.size(), -1);
    tables.instance_of_part[index] = static_cast<int32_t>(tables.instances.size());
    tables.instances.push_back(
        place_emissive_mesh(mesh->second, geometry, index, materials[part.material]->double_sided()));
  }
}

}  // namespace kiln::KILN_ISA
