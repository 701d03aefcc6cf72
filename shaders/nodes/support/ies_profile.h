#pragma once

#include <string_view>
#include <vector>

namespace kiln {

// How a luminaire's intensity varies with direction. Angles are degrees, and each list of them rises.
struct IesProfile {
  // Reads IES LM-63, and unfolds its symmetries. Throws InputError.
  static IesProfile parse(std::string_view text);

  std::vector<float> horizontal;  // about the axis, within 0 to 360
  std::vector<float> vertical;    // from straight down, within 0 to 180
  // A row for each horizontal angle.
  std::vector<std::vector<float>> candelas;
};

}  // namespace kiln
