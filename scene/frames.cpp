#include "scene/frames.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "core/error.h"
#include "core/suggest.h"

namespace kiln {
namespace {

class FrameReader {
 public:
  explicit FrameReader(std::string_view text) : text_(text), rest_(text) {}

  std::vector<int> read() {
    do {
      read_range();
    } while (take(','));
    if (!rest_.empty()) fail();
    return {frames_.begin(), frames_.end()};
  }

 private:
  void read_range() {
    const int first = number();
    const bool is_range = take('-');
    const int last = is_range ? number() : first;
    const int step = is_range && (take('x') || take('X')) ? number() : 1;
    if (last < first) throw InputError("the range {}-{} runs backwards", first, last);
    if (step == 0) throw InputError("the step must be at least 1");
    for (int frame = first; frame <= last; frame += step) {
      frames_.insert(frame);
      if (++listed_ > kMaxFrames) throw InputError("a job may have at most {} frames", kMaxFrames);
    }
  }

  int number() {
    skip_spaces();
    unsigned value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error == std::errc::invalid_argument) fail();
    if (error != std::errc() || value > kLastFrame) throw InputError("frames are numbered up to {}", kLastFrame);
    rest_ = {end, rest_.end()};
    return static_cast<int>(value);
  }

  bool take(char mark) {
    skip_spaces();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  [[noreturn]] void fail() const {
    throw InputError(R"(expected frames such as "1-100", "1-100x5", "3,7-9" or "all", but found {})", in_quotes(text_));
  }

  std::string_view text_;
  std::string_view rest_;
  std::set<int> frames_;
  int listed_ = 0;
};

}  // namespace

std::vector<int> parse_frames(std::string_view text) { return FrameReader(text).read(); }

std::vector<int> neighbour_frames_of(const std::vector<int>& frames) {
  std::set<int> neighbours;
  for (const int frame : frames) neighbours.insert({frame - 1, frame + 1});
  for (const int frame : frames) neighbours.erase(frame);
  return {neighbours.begin(), neighbours.end()};
}

std::vector<int> meter_frames_for(const std::vector<int>& frames, bool loops) {
  std::set<int> metered;
  for (const int frame : frames) {
    for (int near = frame - kMeterReach; near <= frame + kMeterReach; ++near) {
      if ((near - 1) % kMeterStep == 0 && (loops || near >= 1)) metered.insert(near);
    }
  }
  return {metered.begin(), metered.end()};
}

}  // namespace kiln
