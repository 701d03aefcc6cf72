// A few seconds of each fuzz target, without libFuzzer.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "tests/fuzz/target.h"

namespace kiln {
namespace {

size_t any_below(size_t limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, limit)); }

// Most changes are to digits, which gets further than a syntax error does.
std::string damaged(std::string content) {
  for (size_t changes = 1 + any_below(3); changes > 0 && !content.empty(); --changes) {
    const size_t at = any_below(content.size());
    const size_t digit = content.find_first_of("0123456789", at);
    const size_t kind = any_below(8);
    if (kind == 0) {
      content.resize(at);
    } else if (kind < 3 || digit == std::string::npos) {
      content[at] = static_cast<char>(any_below(256));
    } else {
      content[digit] = static_cast<char>('0' + any_below(10));
    }
  }
  return content;
}

void expect_promises_kept(const FuzzTarget& target, int cases) {
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) EXPECT_TRUE(target.run(seed)) << seed;
  // rc::check() would run as many cases for each target, however slow.
  const rc::detail::TestResult result =
      rc::detail::checkTestable([&] { target.run(damaged(seeds[any_below(seeds.size())])); },
                                rc::detail::TestMetadata(), rc::detail::TestParams{.seed = 1, .maxSuccess = cases});
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << rc::toString(result);
}

TEST(Damage, ToAJobFileNeverGetsFurtherThanAMessage) { expect_promises_kept(kJobTarget, 600); }
TEST(Damage, ToAFrameRangeIsRefusedOrGivesFramesInOrder) { expect_promises_kept(kFramesTarget, 1000); }
TEST(Damage, ToAStoredBlobIsNoticedOrHarmless) { expect_promises_kept(kBlobTarget, 3000); }
TEST(Damage, ToAModelPanoramaOrGridNeverGetsFurtherThanAMessage) { expect_promises_kept(kModelTarget, 3000); }
TEST(Damage, ToACallLeavesTheCoordinatorAnswering) { expect_promises_kept(kRpcTarget, 100); }

TEST(Damage, ToAWorkersHelloEndsItsCall) { EXPECT_FALSE(kRpcTarget.run("Work hello { profile { name: '\xff' } }")); }

}  // namespace
}  // namespace kiln
