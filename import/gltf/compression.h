#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "import/gltf/accessor.h"

namespace kiln::gltf {

// Decodes a buffer view by its EXT_meshopt_compression.
std::string decode_meshopt(const Field& extension, std::string_view compressed);

struct DracoPrimitive {
  std::vector<uint32_t> indices;  // three a triangle
  std::map<std::string_view, Accessor> attributes;
};

// Decodes a primitive by its KHR_draco_mesh_compression.
DracoPrimitive decode_draco(const Document& document, const Field& primitive, const Field& extension);

}  // namespace kiln::gltf
