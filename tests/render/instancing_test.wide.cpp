#include <gtest/gtest.h>

#include <glm/gtc/matrix_transform.hpp>

#include "render/geometry/ray_caster.h"

namespace kiln::KILN_ISA {
namespace {

// A curved sheet of 80,000 triangles, with everything that a vertex can have.
Mesh sheet() {
  constexpr uint32_t kSide = 201;
  Mesh mesh;
  for (uint32_t row = 0; row < kSide; ++row) {
    for (uint32_t column = 0; column < kSide; ++column) {
      const glm::vec2 at = glm::vec2(column, row) / (kSide - 1.0F) * 2.0F - 1.0F;
      mesh.positions.emplace_back(at.x, at.y, -0.3F * glm::dot(at, at));
      mesh.normals.push_back(glm::normalize(glm::vec3(0.6F * at, 1)));
      mesh.tangents.emplace_back(glm::normalize(glm::vec3(1, 0, -0.6F * at.x)), 1);
      mesh.uvs.push_back(at);
      mesh.colors.emplace_back(glm::abs(at), 0, 1);
      const uint32_t own = row * kSide + column;
      if (row + 1 < kSide && column + 1 < kSide) {
        mesh.triangles.emplace_back(own, own + 1, own + kSide);
        mesh.triangles.emplace_back(own + 1, own + kSide + 1, own + kSide);
      }
    }
  }
  return mesh;
}

struct Seen {
  Mask found;
  Surface surface;
  bool instanced;
};

// The first instance is the one that the rays meet. With enough others, none is copied into world space.
Seen look_at(const glm::mat4& transform, int others, float from_z) {
  std::vector<Instance> instances(1 + others, {.transform = glm::mat4x3(glm::translate(glm::mat4(1), {100, 0, 0}))});
  instances[0].transform = glm::mat4x3(transform);
  const Geometry geometry =
      lay_out_geometry(std::array{sheet()}, instances,
                       std::vector<uint32_t>(instances.size(), Part::kUsesTangents | Part::kSingleSided));
  const Materials none;
  const Ray ray{{Float::lane_index() * 0.031F + 0.1F, 0.213F, from_z}, {0.0F, 0.0F, from_z > 0 ? -1.0F : 1.0F}};
  const RayCaster::Result result =
      RayCaster(geometry, none).intersect(ray, Mask::every(true), RayCaster::Kind::kCamera);
  Seen seen{result.found, {}, (geometry.any_flags & Part::kInstanced) != 0};
  SurfaceReader(geometry, result.hit).read(seen.surface, ray.origin, ray.direction);
  return seen;
}

TEST(Instancing, UnusedVerticesAreNotCopiedForEachInstance) {
  const std::vector<Mesh> meshes{{.positions = std::vector<glm::vec3>(30'000), .triangles = {{0, 1, 2}}}};
  const std::vector<Instance> instances(200);
  EXPECT_EQ(lay_out_geometry(meshes, instances, std::vector<uint32_t>(200)).vertices.size(), 30'001U);
}

TEST(Instancing, AFlattenedInstanceIsSeenHoweverManyOthersThereAre) {
  for (const int others : {0, 40}) {
    for (const float thickness : {0.0F, 1e-20F, 1e-17F, 1e-9F}) {
      EXPECT_TRUE(all(look_at(glm::scale(glm::mat4(1), {1, 1, thickness}), others, 5).found))
          << others << " " << thickness;
    }
  }
}

TEST(Instancing, SharedAndCopiedMeshesGiveTheSameSurfaceEvenWhenMirrored) {
  for (const float mirror : {1.0F, -1.0F}) {
    const glm::mat4 transform = glm::scale(
        glm::rotate(glm::translate(glm::mat4(1), {0.1F, 0.2F, 0.3F}), 0.4F, {1, 2, 3}), {2 * mirror, 1, 0.5F});
    const Seen copied = look_at(transform, 0, 5);
    const Seen shared = look_at(transform, 40, 5);
    ASSERT_TRUE(shared.instanced && !copied.instanced);
    ASSERT_TRUE(all(copied.found & shared.found & copied.surface.front & shared.surface.front));
    for (const Vec3 Surface::*field :
         std::array<Vec3 Surface::*, 6>{&Surface::position, &Surface::face_normal, &Surface::normal, &Surface::tangent,
                                        &Surface::bitangent, &Surface::vertex_color}) {
      EXPECT_LT(lane_max(length(copied.surface.*field - shared.surface.*field)), 1e-3F) << mirror;
    }
    EXPECT_FALSE(any(look_at(transform, 0, -5).found | look_at(transform, 40, -5).found)) << "a back face shows";
  }
}

}  // namespace
}  // namespace kiln::KILN_ISA
