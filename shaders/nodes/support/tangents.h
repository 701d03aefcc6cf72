#pragma once

#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {

// A unit tangent in world space that circles one of the object's axes. About z, it is the tangent that shaders use
// when they are given none.
VectorSocket radial_tangent(const Node& node, int axis = 2);
// It runs along a strand, and otherwise circles z.
VectorSocket surface_tangent(const Node& node);

// The direction in which a uv map's u grows. An empty name is the mesh's main map.
struct UvTangent {
  VectorSocket direction;  // in object space
  NumberSocket sign;       // of the bitangent, or zero where there is no such map
};
UvTangent uv_tangent(const Node& node, const std::string& uv_map);

// Takes a direction from object space into the plane of the surface.
VectorSocket along_surface(const Node& node, const VectorSocket& direction);

inline constexpr Parameter kUvMapParameter{
    .name = "uv_map", .type = Type::kText, .fallback = R"("")", .help = "The uv map's name, if not the main one"};

}  // namespace kiln::KILN_ISA
