#pragma once

// A mesh as Blender holds it, which blender/kiln/meshes.py writes: faces whose corners share vertices, and layers of
// values on any of the three.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "import/model/model.h"

namespace kiln {

// Where an array of 32-bit numbers lies: its first byte and its length in bytes.
struct ArrayPlace {
  static ArrayPlace from_stored(const Value& stored);

  // These two throw InputError if it does not lie within the bytes, or does not hold whole elements.
  std::string_view within(std::string_view bytes) const;
  template <class Element>
  std::span<const Element> array_in(std::string_view bytes) const {
    const std::string_view own = within(bytes);
    if (own.size() % sizeof(Element) != 0) throw InputError("an array has a part of an element");
    return {reinterpret_cast<const Element*>(own.data()), own.size() / sizeof(Element)};
  }

  size_t start = 0;
  size_t size = 0;
};

struct ExportedMesh {
  // One for each material slot. Some may be empty.
  std::vector<MeshPart> parts;
  // The triangles that were lost to corners that are not finite.
  size_t dropped = 0;
  // Of a volume, whose one part is the box around them.
  GridSet grids;
};

// `description` is its entry in an exported scene, and `bytes` are its own. Throws InputError.
ExportedMesh read_exported_mesh(const Value& description, std::string_view bytes);

// These two give a value for each vertex, as Cycles' Geometry node does. The edges' indices must be in range.

// From 0 in a pit, through 0.5 where it is flat, to 1 on a spike.
std::vector<float> pointiness(std::span<const glm::vec3> positions, std::span<const glm::vec3> normals,
                              std::span<const glm::uvec2> edges);
std::vector<float> random_per_island(size_t vertices, std::span<const glm::uvec2> edges);

}  // namespace kiln
