// Where the patterns land is tested against Cycles, in tests/blender/test_patterns.py.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <glm/matrix.hpp>
#include <random>

#include "core/primaries.h"
#include "shaders/support/perlin.h"
#include "shaders/support/spectrum.h"
#include "shaders/support/voronoi_cells.h"

namespace kiln::KILN_ISA {
namespace {

float first(Float value) { return value.lanes()[0]; }

Float uniform(std::mt19937& random, float low, float high) {
  std::array<float, kLanes> values;
  for (float& value : values) value = std::uniform_real_distribution(low, high)(random);
  return Float::load(values.data());
}

// To the sites of the cell and all its neighbours, nearest first, in the first lane.
std::vector<float> all_distances(const VoronoiCells& cells, const VoronoiQuery& query, int dimensions) {
  std::vector<float> distances;
  for (int neighbor = 0; neighbor < 1 << 2 * dimensions; ++neighbor) {
    if ((neighbor & neighbor >> 1 & 0x55) != 0) continue;
    VoronoiQuery way = query;
    way.at = cells.position(query.at, query.randomness, neighbor);
    for (int axis = 0; axis < dimensions; ++axis) way.at[axis] -= query.at[axis];
    distances.push_back(first(cells.length(way)));
  }
  std::ranges::sort(distances);
  return distances;
}

TEST(Voronoi, SkippingCellsNeverMissesANearerSite) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (int trial = 0; trial < 3200; ++trial) {
    const int dimensions = trial % 4 + 1;
    const VoronoiCells& cells = voronoi_cells(dimensions, trial / 4 % 2 == 0);
    VoronoiQuery query{{}, saturate(uniform(random, -0.2F, 2)), static_cast<VoronoiMetric>(trial / 8 % 4), 1.5F};
    for (Float& coordinate : query.at) coordinate = uniform(random, -9, 9);
    const std::vector<float> distances = all_distances(cells, query, dimensions);
    ASSERT_NEAR(first(cells.nearest(query).distance), distances[0], 1e-5) << trial;
    ASSERT_NEAR(first(cells.second_nearest(query).distance), distances[1], 1e-5) << trial;
  }
}

TEST(Voronoi, OfTwoSitesAtOneDistanceTheLowerIsNearest) {
  const VoronoiCells& cells = voronoi_cells(3, true);
  const VoronoiQuery query{{0.1F, 0.1F, 2.5F, 0.0F}, 0.0F, VoronoiMetric::kEuclidean, 0.0F};
  EXPECT_EQ(first(cells.position(query.at, 0.0F, cells.nearest(query).neighbor)[2]), 2);
  EXPECT_EQ(first(cells.position(query.at, 0.0F, cells.second_nearest(query).neighbor)[2]), 3);
}

TEST(Perlin, FarFromTheOriginItRepeatsAndDoesNotFadeOut) {
  const PerlinNoise noise = perlin_noise(3);
  EXPECT_EQ(first(noise({300001.25F, 0.3F, -100002.5F, 0.0F}, 1.0F)), first(noise({1.25F, 0.3F, -2.5F, 0.0F}, 1.0F)));
  const Float whole = Float::lane_index() * 8.0F + 4e7F;
  EXPECT_GT(lane_max(abs(noise({whole, whole, whole, 0.0F}, 1.0F))), 0.05);
}

// The chromaticities are the CIE's: illuminant A, and the Planckian locus at two other temperatures.
TEST(Blackbody, ItsColorLiesOnThePlanckianLocus) {
  for (const auto& [kelvin, x, y] :
       {std::tuple(2856.0F, 0.4476, 0.4074), {6500.0F, 0.3135, 0.3237}, {10000.0F, 0.2807, 0.2884}}) {
    const Color color = blackbody_color(kelvin);
    const glm::dvec3 xyz =
        glm::inverse(to_rec709(kCieXyz)) * glm::dvec3(first(color.x), first(color.y), first(color.z));
    EXPECT_NEAR(xyz.x / (xyz.x + xyz.y + xyz.z), x, 1e-3) << kelvin;
    EXPECT_NEAR(xyz.y / (xyz.x + xyz.y + xyz.z), y, 1e-3) << kelvin;
    EXPECT_NEAR(xyz.y, 1, 1e-4) << kelvin;
  }
}

}  // namespace
}  // namespace kiln::KILN_ISA
