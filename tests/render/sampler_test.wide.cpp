#include "render/integrator/sampler.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "core/wide_math.h"
#include "shaders/support/texels.h"

namespace kiln::KILN_ISA {
namespace {

TEST(Sampler, SixtyFourSamplesFillEveryGridOfSixtyFourCells) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    for (int columns = 1; columns <= 64; columns *= 2) {
      const int rows = 64 / columns;
      std::set<int> cells;
      for (uint32_t first = 0; first < 64; first += kLanes) {
        const Vec2 point = Sampler(seed * 77, Uint::lane_index() + first).pair(seed);
        const Int cell =
            to_int(point.y * static_cast<float>(rows)) * columns + to_int(point.x * static_cast<float>(columns));
        for (const int one : cell.lanes()) cells.insert(one);
      }
      EXPECT_EQ(cells.size(), 64) << columns << " columns, seed " << seed;
    }
  }
}

TEST(Sampler, AThirdDimensionFillsItsOwnStrataAndACubeWithItsPair) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::set<int> strata;
    std::multiset<int> cells;
    for (uint32_t first = 0; first < 128; first += kLanes) {
      const Sampler sampler(seed * 77, Uint::lane_index() + first);
      const Vec2 point = sampler.pair(seed);
      const Float third = sampler.third(seed);
      for (const int one : to_int(third * 128.0F).lanes()) strata.insert(one);
      const Int cell = to_int(point.x * 4.0F) * 16 + to_int(point.y * 4.0F) * 4 + to_int(third * 4.0F);
      for (const int one : cell.lanes()) cells.insert(one);
    }
    EXPECT_EQ(strata.size(), 128) << "seed " << seed;
    for (int cell = 0; cell < 64; ++cell) EXPECT_EQ(cells.count(cell), 2) << "seed " << seed;
  }
}

TEST(Sampler, DimensionsAreUncorrelated) {
  constexpr int kPixels = 1 << 16;
  Float sum = 0.0F;
  for (uint32_t first = 0; first < kPixels; first += kLanes) {
    const Sampler sampler(Uint::lane_index() + first, 5U);
    sum += sampler.pair(2).x * sampler.pair(3).x * sampler.pair(2).y;
  }
  EXPECT_NEAR(lane_sum(sum) / kPixels, 0.125, 0.002);
}

TEST(Texels, TheQuickSrgbDecodingMatchesTheExactOne) {
  for (int level = 0; level < 256; ++level) {
    const float encoded = static_cast<float>(level) / 255;
    const float exact = decode_srgb(encoded).lanes()[0];
    EXPECT_NEAR(decode_srgb_texel(encoded).lanes()[0], exact, 2e-4 * exact) << level;
  }
}

TEST(Texels, NoCoordinateReadsOutsideTheBitmap) {
  for (const Wrap wrap : {Wrap::kRepeat, Wrap::kClamp, Wrap::kMirror}) {
    for (const float coordinate : {-1e30F, -1e-10F, 0.0F, 1.0F, 7.99999F, 3e9F, kInfinity, std::nanf("")}) {
      const Neighbours pair = neighbours(coordinate, 5, wrap);
      EXPECT_TRUE(all((pair.first >= 0) & (pair.first < 5) & (pair.second >= 0) & (pair.second < 5))) << coordinate;
    }
  }
}

}  // namespace
}  // namespace kiln::KILN_ISA
