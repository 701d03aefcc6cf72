#pragma once

#include <string_view>

#include "image_io/decoders.h"

namespace kiln {

// Rows of interleaved samples, top row first. It is plain bytes, so that it can pass between processes.
struct SampleLayout {
  Size size;
  // 1 for grey, 2 for red and green, 3 for RGB and 4 for CMYK.
  int colors = 0;
  // One more than `colors` if there is an alpha, or a channel that could serve as one.
  int channels = 0;
  // 1 and 2 are integers, and 4 is floats.
  int sample_bytes = 0;
  bool has_alpha = false;
  bool is_premultiplied = false;
  bool is_cineon_log = false;
  bool is_cube_map = false;
  unsigned orientation = 1;
  size_t profile_bytes = 0;
};

// `profile` is an ICC profile, or empty.
DecodedImage decode_samples(const SampleLayout& layout, const char* samples, std::string_view profile,
                            const Warn& warn);

}  // namespace kiln
