#include "render/media/sparse_grids.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <glm/ext/matrix_transform.hpp>
#include <random>

#include "core/error.h"
#include "import/volume/voxels.h"
#include "scene/grid_blob.h"
#include "tests/support/memory_blobs.h"

namespace kiln::KILN_ISA {
namespace {

using Interpolation = GridSet::Interpolation;

constexpr int32_t kDensity = attribute_id("density");

std::shared_ptr<const VolumeGrids> loaded(std::string blob, Interpolation interpolation = Interpolation::kLinear) {
  MemoryBlobs blobs;
  return load_grids({.grids = {{{{"density", blobs.put(std::move(blob))}}, interpolation}}}, blobs)[0];
}

glm::vec3 sample_at(const VolumeGrids& grids, const glm::vec3& position) {
  const Vec3 value = grids.sample(kDensity, position, Mask::every(true));
  return {value.x.lanes()[0], value.y.lanes()[0], value.z.lanes()[0]};
}

// Leaves and tiles on both sides of the origin, with gaps between them, under a turned and stretched transform.
Voxels random_voxels(std::mt19937& random) {
  std::uniform_real_distribution<float> value(-1, 3);
  Voxels voxels{{.channels = random() % 2 == 0 ? 1 : 3, .background = glm::vec3(random() % 2)}};
  voxels.transform = glm::dmat4x3(glm::scale(
      glm::rotate(glm::translate(glm::dmat4(1), {1, 2, 3}), double{value(random)}, {1, 2, 0}), {0.5, 0.25, 1}));
  voxels.tiles.push_back({{-128, -128, 0}, 128, glm::vec3(2)});
  for_each_place({0, -2, -2}, glm::ivec3(1), [&](const glm::ivec3& place) {
    const auto kind = random() % 3;
    if (kind == 1) voxels.tiles.push_back({place * 8, 8, glm::vec3(random() % 3)});
    if (kind != 2) return;
    voxels.leaves.push_back(place * 8);
    for (int i = 0; i < voxels.channels * Voxels::kLeafVoxels; ++i) voxels.values.push_back(value(random));
  });
  return voxels;
}

float voxel_at(const Voxels& voxels, const glm::ivec3& index, int channel) {
  for (const auto& [origin, side, value] : voxels.tiles) {
    if ((index & -side) == origin) return value[channel];
  }
  const auto leaf = std::ranges::find(voxels.leaves, index & -8);
  if (leaf == voxels.leaves.end()) return voxels.background[channel];
  return voxels.values[((leaf - voxels.leaves.begin()) * voxels.channels + channel) * 512 +
                       table_index(index & 7, glm::ivec3(8))];
}

double filter_weight(Interpolation interpolation, double distance) {
  const auto ramp = [&](double width) { return std::max(width - std::abs(distance), 0.0); };
  if (interpolation == Interpolation::kNearest) return ramp(0.5) > 0 ? 1 : 0;
  return interpolation == Interpolation::kLinear ? ramp(1) : (std::pow(ramp(2), 3) - 4 * std::pow(ramp(1), 3)) / 6;
}

// It keeps clear of the halves, where the nearest voxel changes.
glm::dvec3 random_place(std::mt19937& random) {
  const auto along = [&] { return (static_cast<int>(random() % 400) - 200 + 0.5) / 10; };
  return {along(), along(), along()};
}

RC_GTEST_PROP(SparseGrids, ALookUpIsTheFilteredSumOfTheVoxelsAroundIt, (uint32_t seed)) {
  std::mt19937 random(seed);
  const Voxels voxels = random_voxels(random);
  const auto interpolation = static_cast<Interpolation>(random() % 3);
  const auto grids = loaded(build_grid(voxels), interpolation);
  for (int i = 0; i < 20; ++i) {
    const glm::dvec3 place = random_place(random);
    const int channel = i % 3;
    double expected = 0;
    for_each_place(glm::ivec3(glm::floor(place)) - 1, glm::ivec3(glm::floor(place)) + 2, [&](const glm::ivec3& index) {
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis) weight *= filter_weight(interpolation, place[axis] - index[axis]);
      expected += weight * voxel_at(voxels, index, channel % voxels.channels);
    });
    RC_ASSERT(std::abs(sample_at(*grids, voxels.transform * glm::dvec4(place, 1))[channel] - expected) < 1e-3);
  }
}

RC_GTEST_PROP(SparseGrids, NoLookUpInABoxLiesOutsideItsExtremes, (uint32_t seed)) {
  std::mt19937 random(seed);
  const Voxels voxels = random_voxels(random);
  const auto grids = loaded(build_grid(voxels), static_cast<Interpolation>(random() % 3));
  std::uniform_real_distribution<double> unit(0, 1);
  for (int i = 0; i < 20; ++i) {
    const glm::dvec3 low = voxels.transform * glm::dvec4(random_place(random), 1);
    const Bounds box{low, low + std::pow(100, unit(random)) / 10};
    const auto [least, most] = grids->extremes(kDensity, box);
    for (int j = 0; j < 20; ++j) {
      const glm::vec3 value =
          sample_at(*grids, glm::mix(box.low, box.high, glm::dvec3(unit(random), unit(random), unit(random))));
      RC_ASSERT(glm::clamp(value, least, most) == value);
    }
  }
}

TEST(SparseGrids, EmptySpaceBesideALeafHasExtremesOfZero) {
  const auto grids = loaded(build_grid(voxels_of_dense({}, glm::ivec3(2), std::vector(8, 5.0F))));
  EXPECT_EQ(grids->extremes(kDensity, {glm::dvec3(2.5, 0, 0), glm::dvec3(900)}).most, glm::vec3(0));
  EXPECT_NEAR(grids->extremes(kDensity, {glm::dvec3(1.5, 0, 0), glm::dvec3(900)}).most.x, 5, 1e-3);
}

TEST(SparseGrids, AHugeTileTakesLittleRoom) {
  const std::string blob = build_grid({{}, {{glm::ivec3(0), 4096, glm::vec3(2)}}});
  EXPECT_LT(blob.size(), 2'000'000);
  EXPECT_EQ(sample_at(*loaded(blob), glm::vec3(4000)).x, 2);
  EXPECT_NEAR(sample_at(*loaded(blob), {4095.5, 7, 7}).x, 1, 1e-3);
}

TEST(SparseGrids, VoxelsSpreadTooWidelyAreRefused) {
  EXPECT_THROW(build_grid({{}, {{glm::ivec3(0), 8, glm::vec3(1)}, {glm::ivec3(1 << 30), 8, glm::vec3(1)}}}),
               InputError);
}

RC_GTEST_PROP(SparseGrids, ADamagedBlobIsRefusedOrReadWithinItsBounds, (uint32_t seed)) {
  std::mt19937 random(seed);
  std::string blob = build_grid(voxels_of_dense({}, glm::ivec3(2), std::vector(8, 5.0F)));
  RC_ASSERT_THROWS_AS(loaded(blob.substr(0, random() % blob.size())), Error);
  const GridTables tables = decode_grid(blob);
  const size_t first_brick = reinterpret_cast<const char*>(tables.bricks.data()) - blob.data();
  const std::array<size_t, 3> places{random() % 120, random() % first_brick,
                                     first_brick + random() % tables.bricks.size_bytes()};
  blob[places.at(random() % 3)] = static_cast<char>(random());
  std::shared_ptr<const VolumeGrids> grids;
  try {
    grids = loaded(blob);
  } catch (const Error&) {
    return;
  }
  RC_ASSERT(!std::isnan(grids->extremes(kDensity, {glm::dvec3(-99), glm::dvec3(99)}).most.x));
  for (const float place : {-0.5F, 0.5F, 1e30F, std::nanf("")})
    RC_ASSERT(std::isfinite(sample_at(*grids, glm::vec3(place)).x));
}

}  // namespace
}  // namespace kiln::KILN_ISA
