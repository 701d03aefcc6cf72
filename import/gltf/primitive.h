#pragma once

#include "import/gltf/document.h"

namespace kiln::gltf {

// Reads a mesh primitive. Points and lines give a part without triangles. `second_uv_set` is the number of the
// TEXCOORD attribute that becomes the second uvs, or zero for none.
MeshPart read_primitive(const Document& document, const Field& primitive, size_t second_uv_set);

}  // namespace kiln::gltf
