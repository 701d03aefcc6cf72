#pragma once

#include <cstdint>
#include <glm/vec4.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// Named values that shader graphs read: one for each vertex of a mesh, or for each object of a scene. A number fills x,
// y and z, a uv has a z of zero, and w is a colour's alpha, or else 1.
struct Attribute {
  std::string name;
  std::vector<glm::vec4> values;
};

// Shaders look an attribute up by the FNV-1a hash of its name.
constexpr int32_t attribute_id(std::string_view name) {
  uint32_t hash = 0x811c9dc5U;
  for (const char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x01000193U;
  return static_cast<int32_t>(hash);
}

// The names of Kiln's own attributes start with a dot. Every mesh has these two, from its `uvs` and `colors`; the first
// has its origin at the bottom left.
inline constexpr std::string_view kUvAttribute = ".uv";
inline constexpr std::string_view kColorAttribute = ".color";
// Blender's Generated coordinates.
inline constexpr std::string_view kGeneratedAttribute = ".generated";
// Of a strand or a sphere: a number from 0 to 1. Without it, one is made from its index.
inline constexpr std::string_view kRandomAttribute = ".random";
// Of a strand, in its mesh's space: its length, which is always there, and the wide axis of its cross-section.
inline constexpr std::string_view kLengthAttribute = ".length";
inline constexpr std::string_view kStrandNormalAttribute = ".strand_normal";

}  // namespace kiln
