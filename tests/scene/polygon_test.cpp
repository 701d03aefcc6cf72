#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <glm/geometric.hpp>
#include <numeric>

#include "core/error.h"
#include "import/model/mesh_builder.h"

namespace kiln {
namespace {

using Outline = std::vector<glm::vec3>;

// Twice the area of each triangle, negative if it faces away from +z.
std::vector<double> areas_of(const Outline& outline) {
  std::vector<uint32_t> corners(outline.size());
  std::iota(corners.begin(), corners.end(), 0);
  std::vector<glm::uvec3> triangles;
  triangulate(corners, outline, triangles);
  std::vector<double> areas(triangles.size());
  std::ranges::transform(triangles, areas.begin(), [&](const glm::uvec3& triangle) {
    const glm::dvec3 first = outline[triangle.x];
    return glm::cross(glm::dvec3(outline[triangle.y]) - first, glm::dvec3(outline[triangle.z]) - first).z;
  });
  return areas;
}

// Columns of unit width on the x axis. Those of one height leave a corner repeated on a straight edge.
Outline skyline(const std::vector<int>& heights) {
  Outline outline{{0, 0, 0}, {heights.size(), 0, 0}};
  for (size_t x = heights.size(); x > 0; --x) {
    outline.emplace_back(x, heights[x - 1], 0);
    outline.emplace_back(x - 1, heights[x - 1], 0);
  }
  return outline;
}

// The signed areas always add up to the outline's, so it is covered exactly if none is negative.
TEST(Polygon, OfAHundredThousandConcaveCornersIsCoveredExactly) {
  std::vector<int> heights(50'000);
  for (size_t i = 0; i < heights.size(); ++i) heights[i] = 1 + i * 7919 % 1000;
  const std::vector<double> areas = areas_of(skyline(heights));
  EXPECT_EQ(areas.size(), 100'000);
  EXPECT_GT(std::ranges::min(areas), 0);
  EXPECT_EQ(std::reduce(areas.begin(), areas.end()), 2.0 * std::reduce(heights.begin(), heights.end()));
}

RC_GTEST_PROP(Polygon, WithBridgedHolesAndRepeatedCornersIsCoveredExactly, ()) {
  const auto heights = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(2, 7)));
  Outline outline = skyline(heights);
  double area = std::reduce(heights.begin(), heights.end());
  for (size_t column = heights.size(); column-- > 0;) {
    if (*rc::gen::arbitrary<bool>()) continue;
    const auto x = static_cast<float>(column);
    const glm::vec3 foot(x + 0.25, 0, 0);
    const glm::vec3 entry(x + 0.25, 1, 0);
    outline.insert(outline.begin() + 1,
                   {foot, entry, {x + 0.25, 1.5, 0}, {x + 0.75, 1.5, 0}, {x + 0.75, 1, 0}, entry, foot});
    area -= 0.25;
  }
  std::ranges::rotate(outline, outline.begin() + *rc::gen::inRange<size_t>(0, outline.size()));
  const std::vector<double> areas = areas_of(outline);
  RC_ASSERT(std::ranges::min(areas) >= 0);
  RC_ASSERT(std::reduce(areas.begin(), areas.end()) == 2 * area);
}

TEST(Polygon, KeepsACornerThatLiesOnAStraightEdge) {
  EXPECT_THAT(areas_of({{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {1, 1, 0}}), testing::ElementsAre(1, 1));
}

TEST(Polygon, ThatCrossesItselfOrHasNoAreaStillGivesItsTriangles) {
  EXPECT_EQ(areas_of({{0, 0, 0}, {4, 3, 0}, {4, 0, 0}, {0, 1, 0}, {2, 5, 0}}).size(), 3);
  EXPECT_THAT(areas_of({{0, 0, 0}, {1, 0, 0}, {3, 0, 0}, {2, 0, 0}}), testing::ElementsAre(0, 0));
}

TEST(Polygon, ThatPilesUpItsCornersIsRefused) {
  Outline outline;
  for (int lap = 0; lap < 5000; ++lap) {
    outline.insert(outline.end(), {{0, 0, 0}, {2, 1, 0}, {4, 0, 0}, {2, 4, 0}});
  }
  EXPECT_THAT([&] { areas_of(outline); }, testing::ThrowsMessage<InputError>(testing::HasSubstr("too tangled")));
}

}  // namespace
}  // namespace kiln
