#pragma once

#include <cstdint>
#include <functional>

#include "core/value.h"

namespace kiln {

enum class TextureRole : uint8_t;

// Which rays may read an average of a picture's texels, from the most to the fewest. An average colour looks like the
// colours that it stands for. An average normal, or a threshold of an average, is too smooth for the camera, and a
// cutout must be the same for every ray.
enum class Averaging : uint8_t { kAlways, kAfterBounces, kNever };

// What a material does with a texture or node that has pictures.
struct PictureUse {
  TextureRole role;
  // Of its colour output.
  Averaging averaging = Averaging::kAlways;
  bool uses_alpha = false;
};

// Replaces each texture or node of a checked material that can have pictures, however deep it lies, with what `change`
// makes of it.
Value map_pictures(const Value& material, const std::function<Value(const Value& texture, const PictureUse&)>& change);

}  // namespace kiln
