#pragma once

// A mesh as Blender holds it, which blender/kiln/meshes.py writes: faces whose corners share vertices, and layers of
// values on any of the three.

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "import/model/model.h"
#include "scene/finite.h"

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
  template <class Element>
  std::vector<Element> copy_in(std::string_view bytes) const {
    const std::span<const Element> values = array_in<Element>(bytes);
    return {values.begin(), values.end()};
  }

  size_t start = 0;
  size_t size = 0;
};

// From one to four numbers for each element of a domain.
template <class Domain>
struct ExportedLayer {
  std::string name;
  Domain domain{};
  uint32_t width = 0;
  ArrayPlace values;

  static void fields(auto& self, auto& io) {
    io.required("name", self.name);
    io.required("domain", self.domain);
    io.required("width", self.width);
    io.required("values", self.values);
  }
  // These two throw InputError.
  const float* values_in(std::string_view bytes, size_t elements) const {
    const std::span<const float> all = values.array_in<float>(bytes);
    if (width < 1 || width > 4 || all.size() != width * elements)
      throw InputError("a layer has the wrong number of values");
    return all.data();
  }
  void expect_name() const {
    if (name.empty() || name.find('\0') != std::string::npos) throw InputError("a layer has no proper name");
  }
};

// One element of a layer, as an Attribute holds it.
inline glm::vec4 as_rgba(const float* value, size_t width) {
  glm::vec4 rgba(glm::vec3(width == 1 ? *value : 0), 1);
  std::copy_n(value, width, &rgba.x);
  return all_finite(rgba) ? rgba : glm::vec4(0);
}

struct ExportedMesh {
  // One for each material slot, and then one for each set of strands or spheres. Some may be empty.
  std::vector<MeshPart> parts;
  // The triangles that were lost to corners that are not finite.
  size_t dropped = 0;
  // Of a volume, whose one part is the box around them.
  GridSet grids;
};

// `description` is its entry in an exported scene, and `bytes` are its own. Throws InputError.
ExportedMesh read_exported_mesh(const Value& description, std::string_view bytes);

// For one entry of its "strands". Returns how many were not finite.
size_t read_exported_strands(const Value& description, std::string_view bytes, MeshPart& part);

// These two give a value for each vertex, as Cycles' Geometry node does. The edges' indices must be in range.

// From 0 in a pit, through 0.5 where it is flat, to 1 on a spike.
std::vector<float> pointiness(std::span<const glm::vec3> positions, std::span<const glm::vec3> normals,
                              std::span<const glm::uvec2> edges);
std::vector<float> random_per_island(size_t vertices, std::span<const glm::uvec2> edges);

}  // namespace kiln
