#include <gtest/gtest.h>

#include "job/job.h"
#include "plan/plan.h"
#include "tests/support/memory_blobs.h"

namespace kiln {
namespace {

TEST(TerrainExamples, EachLoadsAndPlans) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("examples/terrain")) {
    if (entry.path().extension() != ".json") continue;
    MemoryBlobs blobs;
    EXPECT_FALSE(make_plan(load_job({entry.path()}, blobs).settings, {}).outputs.empty()) << entry.path();
    ++count;
  }
  EXPECT_GE(count, 6);
}

}  // namespace
}  // namespace kiln
