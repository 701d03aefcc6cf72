#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace kiln {

// After each is an example of its name.
enum class OutputKind : uint8_t {
  kPicture,   // "12": a frame as premultiplied linear RGBA
  kGuides,    // "12.guides": the same before denoising and effects, then its albedo and normal
  kSurfaces,  // "12.surfaces": its depth, normal and object
  kLayers,    // "12.layers": its light, split into layers
  kGeometry,  // "12.geometry": its position, uv and motion
  kMattes,    // "12.mattes": its mist, ambient occlusion and Cryptomatte
  kMeter,     // "meter.12": a small frame, on which an animation's exposure is measured
  kPreview,   // "preview": a small picture of a terrain
  kRange,     // "range 3.0": one cell, which holds the lowest and the highest value of a terrain node's result
  kMap,       // "field 3.0", or any other name: the values of a terrain's files
};

// Says what one of a plan's outputs holds. Its name travels to clients and is kept in stores, so it cannot change.
struct OutputId {
  // For names that come from the wire or a store.
  static OutputId parse(std::string_view name);
  std::string name() const;

  auto operator<=>(const OutputId&) const = default;

  OutputKind kind = OutputKind::kPicture;
  int64_t frame = 0;
  // Of a range.
  int node = 0;
  int result = 0;
  // Of a map: its whole name, which is only ever compared.
  std::string map;
};

}  // namespace kiln
