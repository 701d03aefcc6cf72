#include <gtest/gtest.h>

#include "app/memory.h"

namespace kiln {
namespace {

TEST(MemoryGuard, HeadroomEndsJustShortOfWhicheverLimitComesFirst) {
  const MemoryLimits limits{.allowance = 1000};
  EXPECT_EQ(limits.headroom({.own = 900, .machine_available = 5000}), 60);
  EXPECT_EQ(limits.headroom({.own = 600, .machine_available = 30}), -10);
  EXPECT_EQ(limits.headroom({.own = 990, .machine_available = 5000, .swap_free = 200}), 170);
  EXPECT_EQ((MemoryLimits{1000, 300}.headroom({.own = 310, .machine_available = 600, .swap_free = 200})), -10);
}

TEST(MemoryGuard, AnotherProgramFillingTheMachineIsNotATasksFault) {
  EXPECT_EQ(MemoryLimits{.allowance = 1000}.headroom({.own = 100, .machine_available = 1}), 860);
}

}  // namespace
}  // namespace kiln
