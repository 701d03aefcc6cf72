#pragma once

#include <cstdint>
#include <vector>

namespace kiln {

enum class Interpolation : uint8_t { kStep, kLinear, kCubic };

// Keyframes as glTF stores them.
struct Curve {
  Interpolation interpolation = Interpolation::kLinear;
  // The values are unit quaternions, x y z w.
  bool is_rotation = false;
  // In order, and at least one.
  std::vector<float> times;
  // The same count of numbers for each key. A cubic key has three such runs: slope in, value, slope out.
  std::vector<double> values;

  // Before the first key and after the last, the value holds still.
  std::vector<double> at(double time) const;
};

}  // namespace kiln
