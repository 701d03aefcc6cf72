#pragma once

#include <memory>
#include <span>
#include <string_view>

struct inflate_state;  // NOLINT(readability-identifier-naming)

namespace kiln {

// Unpacks a zlib stream with ISA-L, which is two to three times as fast as the zlib that image libraries call.
class Inflater {
 public:
  Inflater();
  ~Inflater();

  // Gives the stream's next bytes, which must last until it is hungry again.
  void feed(std::string_view packed);
  // Returns how much it filled, which is all unless the stream has ended or is hungry. Throws InputError.
  size_t fill(std::span<char> bytes);
  bool has_ended() const;
  // Whether it has ended, and its checksum has matched.
  bool is_whole() const { return has_ended() && matched_; }

 private:
  std::unique_ptr<inflate_state> state_;
  bool matched_ = true;
};

}  // namespace kiln
