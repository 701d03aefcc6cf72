#pragma once

#include <set>
#include <span>
#include <vector>

#include "import/fbx/document.h"

namespace kiln::fbx {

// The polygons of a mesh that take one material.
struct Surface {
  MeshPart part;
  // Which of its node's materials.
  int32_t slot = 0;
  // The control point that each vertex was made from. Skins and blend shapes refer to those.
  std::vector<uint32_t> points;
};

struct Geometry {
  std::vector<Surface> surfaces;
  size_t point_count = 0;
  // The name of the uvs that the parts have second, if any texture asks for those.
  std::string_view second_uv_set;
};

// `wanted_uv_sets` are the names that textures ask for. Throws InputError.
Geometry read_geometry(const Document& document, const Object& mesh, const std::set<std::string_view>& wanted_uv_sets);

// The values of a surface's vertices, from those of the control points.
template <class Value>
std::vector<Value> at_vertices(const Surface& surface, const std::vector<Value>& at_points) {
  std::vector<Value> values;
  values.reserve(surface.points.size());
  for (const uint32_t point : surface.points) values.push_back(at_points[point]);
  return values;
}

}  // namespace kiln::fbx
