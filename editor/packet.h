#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/image.h"
#include "core/value.h"

namespace kiln {

// One piece of a streamed answer, which web/editor/api.js reads: the lengths of its two parts as 32-bit numbers, a
// head of JSON that is padded to four bytes, and floats. The head names the floats that it needs by [start, count].
class Packet {
 public:
  using Sink = std::function<void(std::string_view)>;

  Value add(std::span<const float> values);
  // Each channel's rows, one after another.
  Value add(const Image& image);

  void send(const Sink& sink, const char* kind, const Value& head) const;

 private:
  std::vector<float> floats_;
};

}  // namespace kiln
