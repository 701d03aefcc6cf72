#include <gtest/gtest.h>

#include <cmath>

#include "core/wide_math.h"
#include "core/wide_vector.h"

namespace kiln::KILN_ISA {
namespace {

float first(Float value) { return value.lanes()[0]; }

TEST(WideMath, Atan2IsRightInEveryOctant) {
  for (int degrees = -179; degrees < 180; degrees += 7) {
    const float angle = static_cast<float>(degrees) * kPi / 180;
    EXPECT_NEAR(first(atan2(3 * std::sin(angle), 3 * std::cos(angle))), angle, 1e-6);
  }
  EXPECT_EQ(first(atan2(0.0F, 0.0F)), 0);
}

TEST(WideMath, SrgbMatchesTheStandardsValues) {
  EXPECT_NEAR(first(encode_srgb(0.18F)), 0.461356, 1e-6);
  EXPECT_NEAR(first(decode_srgb(0.5F)), 0.214041, 1e-6);
}

TEST(Wide, PacksTheChosenLanesInOrder) {
  std::array<int32_t, kLanes> packed{};
  const Mask odd = (Int::lane_index() & 1) == 1;
  Int::lane_index().store_packed(odd, packed.data());
  ASSERT_EQ(count(odd), kLanes / 2);
  for (int i = 0; i < kLanes / 2; ++i) EXPECT_EQ(packed[i], 2 * i + 1);
  EXPECT_EQ(lane_bits(odd), 0xaaaaU & ((1U << kLanes) - 1));
}

}  // namespace
}  // namespace kiln::KILN_ISA
