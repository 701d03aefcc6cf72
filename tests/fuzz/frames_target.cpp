#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "scene/frames.h"
#include "tests/fuzz/target.h"

namespace kiln {
namespace {

std::vector<std::string> seeds() { return {"1", "1-100", "3,70-190x20, 5-6", "0 - 999999 X 5000"}; }

bool run(std::string_view input) {
  std::vector<int> frames;
  try {
    frames = parse_frames(input);
  } catch (const InputError& error) {
    require_plain(error.what());
    return false;
  }
  require(!frames.empty() && std::ssize(frames) <= kMaxFrames, "the count of frames is within the limit");
  require(frames.front() >= 0 && frames.back() <= kLastFrame, "frames are numbered within the limit");
  require(std::ranges::adjacent_find(frames, std::greater_equal()) == frames.end(), "frames are in order, each once");
  require(parse_frames(fmt::format("{}", fmt::join(frames, ","))) == frames, "a list of the frames means the same");
  return true;
}

}  // namespace

constexpr FuzzTarget kFramesTarget{"frames", seeds, run};

}  // namespace kiln
