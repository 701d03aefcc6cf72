#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/parameter.h"
#include "scene/scene.h"

namespace kiln {

struct CheckedRenderJob;  // in job/declarations.h

extern const Declaration kMotionBlurDeclaration;

enum class ShutterPosition : uint8_t { kStart, kCenter, kEnd };
constexpr auto stored_names(ShutterPosition) { return std::to_array<std::string_view>({"start", "center", "end"}); }

struct JobMotionBlur {
  static JobMotionBlur from_stored(const Value& checked);

  ShutterPosition position = ShutterPosition::kCenter;
  std::vector<double> curve;
  float row_exposure = 1;
};

// When a frame's shutter is open, in frames.
struct ShutterInterval {
  static ShutterInterval of(const CheckedRenderJob& job, int frame);

  // The time runs from 0 to 1.
  double at(double time) const { return middle + (time - 0.5) * length; }

  int frame = 1;
  double middle = 1;
  double length = 0;
};

Shutter shutter_of(const CheckedRenderJob& job);

}  // namespace kiln
