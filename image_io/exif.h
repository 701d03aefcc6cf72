#pragma once

#include <string_view>

namespace kiln {

// How a photograph's stored pixels must be turned to stand upright.
struct Orientation {
  // Stored rows become columns.
  bool transposed = false;
  // These count the stored columns from the right, and the stored rows from the bottom.
  bool flip_x = false;
  bool flip_y = false;

  // From the code that Exif and TIFF share.
  static Orientation of_code(unsigned code);
};

struct Exif {
  Orientation orientation;
  // A camera that is set to Adobe RGB says so here, and stores no profile.
  bool is_adobe_rgb = false;
};

// Takes a file's Exif block, with or without the "Exif" that JPEG puts before it.
Exif read_exif(std::string_view block);

}  // namespace kiln
