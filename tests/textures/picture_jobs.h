#pragma once

// Pictures, and jobs that show them.

#include <fmt/core.h>

#include <functional>
#include <glm/ext/vector_uint4_sized.hpp>
#include <string>

#include "core/rect.h"

namespace kiln {

using Rgba = glm::u8vec4;

// `color` takes a column, and a row from the top.
inline std::string tga_file(Size size, const std::function<Rgba(int x, int y)>& color) {
  std::string file("\0\0\2\0\0\0\0\0\0\0\0\0", 12);
  for (const int byte : {size.width, size.width >> 8, size.height, size.height >> 8, 32, 0x28}) {
    file += static_cast<char>(byte);
  }
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const Rgba texel = color(x, y);
      for (const uint8_t byte : {texel.b, texel.g, texel.r, texel.a}) file += static_cast<char>(byte);
    }
  }
  return file;
}

// No two of its tiles are alike.
inline Rgba speckle(int x, int y) {
  uint32_t bits = (x * 0x9e3779b1U) ^ (y * 0x85ebca6bU);
  bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
  return {bits >> 24, bits >> 16, bits >> 8, 255};
}

// Its uvs run from (0, 0) at the bottom left to (1, 1).
inline constexpr const char* kCardObj =
    "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

// The middle of card.obj fills the frame, or at a zoom of 1 all of it does.
inline std::string card_job(const std::string& material, int size, double zoom = 1) {
  return fmt::format(R"({{"objects": [{{"model": "card.obj"}}], "materials": {{"*": {}}}, "environment": {{"color": 0}},
      "camera": {{"position": [0, 0, 5], "look_at": [0, 0, 0], "orthographic": true, "height": {}}},
      "size": {}, "samples": 16, "filter": "box"}})",
                     material, 2 / zoom, size);
}

// A material that shows an image_texture node of these parameters, and is no light.
inline std::string showing(const std::string& parameters) {
  return fmt::format(R"({{"type": "unlit", "color": {{"type": "image_texture", {}}}}})", parameters);
}

}  // namespace kiln
