#pragma once

#include <string>
#include <string_view>

#include "core/bitmap.h"
#include "picture/delivery.h"
#include "tests/support/paint.h"

namespace kiln {

// The settings of a render. `more` is a JSON object; its "tonemap" is checked, and is standard without dither if
// absent. Its frames need only numbers.
Value render_settings(Size size, std::string_view more = "{}");

// The content of the file that a frame is delivered as.
std::string deliver(const Image& frame, std::string_view file_name, std::string_view more = "{}", int tile = 64);

// A picture file, as its decoder sees it.
class Decoded {
 public:
  explicit Decoded(std::string_view file);

  Size size() const { return bitmap_.size(); }
  // The codes of an 8- or 16-bit picture.
  glm::ivec4 at(int x, int y = 0) const;

 private:
  Bitmap bitmap_;
};

}  // namespace kiln
