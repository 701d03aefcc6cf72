#include "render/geometry/dicing.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <glm/ext/matrix_transform.hpp>
#include <map>

namespace kiln {
namespace {

constexpr Dicing kView{.camera = {.half_height = 0.5F}, .frame = {64, 64}, .offscreen_scale = 4};

glm::mat4x3 moved_to(const glm::vec3& place) { return glm::translate(glm::mat4(1), place); }

// Each face has vertices of its own, and they take turns between two parts.
std::vector<ObjectPart> octahedron() {
  std::vector<ObjectPart> parts(2);
  for (uint32_t face = 0; face < 8; ++face) {
    const glm::vec3 signs = glm::mix(glm::vec3(1), glm::vec3(-1), glm::bvec3(face & 1, face & 2, face & 4));
    Mesh& mesh = parts[face % 2].mesh;
    const auto first = static_cast<uint32_t>(mesh.positions.size());
    mesh.positions.insert(mesh.positions.end(), {{signs.x, 0, 0}, {0, signs.y, 0}, {0, 0, signs.z}});
    mesh.triangles.push_back((signs.x * signs.y * signs.z > 0 ? glm::uvec3(0, 1, 2) : glm::uvec3(0, 2, 1)) + first);
  }
  return parts;
}

std::vector<ObjectPart> square(float half) {
  return {{{.positions = {{-half, -half, 0}, {half, -half, 0}, {half, half, 0}, {-half, half, 0}},
            .triangles = {{0, 1, 2}, {0, 2, 3}}}}};
}

size_t triangles_of(std::span<const ObjectPart> parts) {
  size_t triangles = 0;
  for (const ObjectPart& part : parts) triangles += part.mesh.triangles.size();
  return triangles;
}

// Whether each edge between two points is run along once in each direction.
bool is_closed(std::span<const ObjectPart> parts) {
  const WeldedPoints points(parts);
  std::map<std::pair<uint32_t, uint32_t>, int> runs;
  for (size_t part = 0; part < parts.size(); ++part) {
    for (const glm::uvec3& corners : parts[part].mesh.triangles) {
      for (int side = 0; side < 3; ++side)
        ++runs[{points.of(part)[corners[side]], points.of(part)[corners[(side + 1) % 3]]}];
    }
  }
  return std::ranges::all_of(
      runs, [&](const auto& run) { return run.second == 1 && runs.contains({run.first.second, run.first.first}); });
}

RC_GTEST_PROP(Dicing, LeavesAClosedSurfaceClosedAndWithinItsRoom, ()) {
  const auto between = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); };
  const glm::vec3 place = glm::vec3(between(-30, 30), between(-30, 30), between(-60, 10)) / 10.0F;
  const Subdivision subdivision{.edge_length = 2, .levels = between(1, 9), .smooth = between(0, 2) == 1};
  const size_t room = between(0, 3000);
  std::vector<ObjectPart> parts = octahedron();
  dice(parts, DicingTarget(kView, subdivision, moved_to(place)), room);
  RC_ASSERT(is_closed(parts));
  RC_ASSERT(triangles_of(parts) <= 8 + room);
}

TEST(Dicing, MakesAboutTwoTrianglesForEachPixelAsItEstimated) {
  const DicingTarget target(kView, {}, moved_to({0, 0, -2}));
  std::vector<ObjectPart> parts = square(1);
  const double estimate = estimate_dicing(parts, target);
  dice(parts, target, 1'000'000);
  EXPECT_NEAR(std::log2(triangles_of(parts) / (2.0 * 64 * 64)), 0, 0.6);
  EXPECT_NEAR(std::log2(triangles_of(parts) / estimate), 0, 0.6);
}

TEST(Dicing, IsCoarserOutsideTheView) {
  const auto count = [](const glm::vec3& place) {
    std::vector<ObjectPart> parts = square(1);
    dice(parts, DicingTarget(kView, {}, moved_to(place)), 1'000'000);
    return triangles_of(parts);
  };
  EXPECT_LT(4 * count({0, 0, 2}), count({0, 0, -2}));
}

}  // namespace
}  // namespace kiln
