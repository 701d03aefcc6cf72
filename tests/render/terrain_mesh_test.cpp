#include "render/landscape/terrain_mesh.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <glm/geometric.hpp>

namespace kiln {
namespace {

constexpr glm::vec2 kExtent{900, 700};

Image hills(Size size) {
  Image image(Rect::of(size), 4);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x)
      image.at(0, x, y) = static_cast<float>(9 * std::sin(x * 0.7) * std::cos(y * 0.3));
  }
  return image;
}

// It looks north.
Mesh ground_from(const Image& heights, const glm::vec3& position, uint32_t max_triangles, float zoom = 1) {
  Dicing dicing{.frame = {256, 256}, .offscreen_scale = 4, .max_triangles = max_triangles};
  dicing.camera.transform[3] = position;
  dicing.camera.half_height /= zoom;
  const TerrainView view(dicing, glm::mat4x3(1));
  return terrain_meshes(TerrainMaps({.extent = kExtent}, {&heights, 1}), &view).ground;
}

// Seen from above.
double area_of(const Mesh& mesh, const glm::uvec3& corners) {
  const glm::dvec3 first = mesh.positions[corners.x];
  return glm::cross(glm::dvec3(mesh.positions[corners.y]) - first, glm::dvec3(mesh.positions[corners.z]) - first).y / 2;
}

RC_GTEST_PROP(TerrainMesh, CoversTheMapOnceWithNoCrackWhereverTheCameraIs, ()) {
  const auto pick = [](int low, int high) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high)); };
  const Image heights = hills({pick(2, 300), pick(2, 300)});
  const auto limit = static_cast<uint32_t>(pick(512, 16000));
  const Mesh mesh = ground_from(heights, {pick(-500, 500), pick(0, 40), pick(-400, 400)}, limit);

  // Each edge must be met once in each direction, or lie on the map's border.
  std::vector<std::array<float, 6>> edges;
  std::vector<std::array<float, 6>> reversed;
  double area = 0;
  for (const glm::uvec3& corners : mesh.triangles) {
    area += std::abs(area_of(mesh, corners));
    for (int side = 0; side < 3; ++side) {
      const glm::vec3 from = mesh.positions[corners[side]];
      const glm::vec3 to = mesh.positions[corners[(side + 1) % 3]];
      if (std::abs(from.x + to.x) == kExtent.x || std::abs(from.z + to.z) == kExtent.y) continue;
      edges.push_back({from.x, from.y, from.z, to.x, to.y, to.z});
      reversed.push_back({to.x, to.y, to.z, from.x, from.y, from.z});
    }
  }
  std::ranges::sort(edges);
  std::ranges::sort(reversed);
  RC_ASSERT(std::ranges::equal(edges, reversed));
  RC_ASSERT(std::abs(area / (kExtent.x * kExtent.y) - 1) < 1e-6);
  // The fans that join coarse blocks to fine ones add a few.
  RC_ASSERT(mesh.triangles.size() < limit * 5 / 4);
}

TEST(TerrainMesh, TrianglesGrowWithDistanceAndOutsideTheView) {
  const Mesh mesh = ground_from(hills({2000, 1500}), {0, 12, 0}, 8'000'000);
  const auto area_near = [&](float z) {
    const auto distance = [&](const glm::uvec3& corners) {
      return glm::distance(mesh.positions[corners.x], {0, 0, z});
    };
    return area_of(mesh, std::ranges::min(mesh.triangles, {}, distance));
  };
  EXPECT_GT(area_near(-320), 10 * area_near(-60));
  EXPECT_GT(area_near(320), 3 * area_near(-320));
  EXPECT_LT(mesh.triangles.size(), 2 * 2000 * 1500 / 8);
}

TEST(TerrainMesh, ALongLensSpendsItsTrianglesOnWhatItSees) {
  const Mesh mesh = ground_from(hills({2000, 1500}), {0, 0, 3000}, 400'000, 100);
  const auto at_middle = [&](const glm::uvec3& corners) { return glm::length(mesh.positions[corners.x]); };
  // Shared evenly, the triangles would each cover 1.6 square metres.
  EXPECT_LT(area_of(mesh, std::ranges::min(mesh.triangles, {}, at_middle)), 0.5);
}

TEST(TerrainMesh, WithoutAViewEachSampleIsAVertex) {
  const Image heights = hills({37, 20});
  const Mesh mesh = terrain_meshes(TerrainMaps({.extent = {36, 19}}, {&heights, 1}), nullptr).ground;
  EXPECT_EQ(mesh.triangles.size(), 2 * 36 * 19);
  for (const glm::vec3& position : mesh.positions)
    ASSERT_EQ(position.y, heights.at(0, std::lround(position.x + 18), std::lround(position.z + 9.5F)));
}

TEST(TerrainMesh, WaterStaysLevelUpToAShoreBetweenSamples) {
  // A beach that rises by 1 m a sample, and water at 4.3 m.
  Image beach(Rect::of({9, 9}), 2);
  for (int i = 0; i < 81; ++i) {
    beach.at(0, i % 9, i / 9) = static_cast<float>(i % 9);
    beach.at(1, i % 9, i / 9) = std::max(4.3F - static_cast<float>(i % 9), 0.0F);
  }
  const TerrainContents contents{.samples = {9, 9}, .has_color = false, .water_nodes = {"lake"}};
  const Mesh water =
      terrain_meshes(TerrainMaps({.extent = {8, 8}, .contents = to_stored(contents)}, {&beach, 1}), nullptr).water;
  EXPECT_EQ(water.triangles.size(), 2 * 5 * 8);
  for (const glm::vec3& position : water.positions) ASSERT_NEAR(position.y, 4.3, 1e-5);
}

RC_GTEST_PROP(TerrainMaps, FindTheDistanceToALineBetweenSamples, ()) {
  const auto pick = [] { return static_cast<float>(*rc::gen::resize(100, rc::gen::inRange(0, 1000))) / 1000; };
  const float angle = 4 * pick();
  const glm::vec2 through(3 + pick(), 4);
  const auto distance = [&](glm::vec2 place) {
    return std::abs(glm::dot(place - through, glm::vec2(std::cos(angle), std::sin(angle))));
  };
  Image image(Rect::of({9, 9}), 2);
  for (int i = 0; i < 81; ++i) image.at(1, i % 9, i / 9) = distance(glm::ivec2(i % 9, i / 9));
  const TerrainContents contents{.samples = {9, 9}, .has_color = false, .attributes = {"road.distance"}};
  const TerrainMaps maps({.extent = {8, 8}, .contents = to_stored(contents)}, {&image, 1});
  for (const glm::vec2 place : {through, glm::vec2{2 + 4 * pick(), 2 + 4 * pick()}})
    RC_ASSERT(std::abs(maps.value(1, place) - distance(place)) < 0.005F);
}

}  // namespace
}  // namespace kiln
