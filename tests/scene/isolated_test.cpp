#include "image_io/isolated.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"

namespace kiln {
namespace {

constexpr IsolatedLimits kLimits{.memory_bytes = 64 << 20, .processor_seconds = 1};

TEST(Isolated, WorkHandsBackItsResultOrItsRefusal) {
  EXPECT_EQ(run_isolated(kLimits, [] { return std::string(1 << 20, '\0'); }), std::string(1 << 20, '\0'));
  EXPECT_THROW(run_isolated(kLimits, []() -> std::string { throw InputError("no"); }), InputError);
}

TEST(Isolated, WorkThatAbortsOrPassesALimitGivesNothing) {
  EXPECT_FALSE(run_isolated(kLimits, []() -> std::string { std::abort(); }));
  EXPECT_FALSE(run_isolated(kLimits, [] { return std::string(4 * kLimits.memory_bytes, 'x'); }));
  EXPECT_FALSE(run_isolated(kLimits, []() -> std::string {
    while (true) getpid();
  }));
}

}  // namespace
}  // namespace kiln
