#pragma once

#include <optional>
#include <vector>

#include "import/gltf/document.h"

namespace kiln::gltf {

struct NodeTree {
  // Indices of the file's nodes, parents before children and otherwise in the order that the file lists them.
  std::vector<uint32_t> order;
  // By the file's index.
  std::vector<std::optional<uint32_t>> parents;
  std::vector<bool> in_scene;
  // Whatever animation plays. Such a node's mesh and light are not read.
  std::vector<bool> hidden;
};

// Refuses cycles and nodes with two parents.
NodeTree read_node_tree(const Document& document);

// A node's name, transform and visibility.
Node read_node(const Field& node);
Camera read_camera(const Document& document, const Field& camera);
std::optional<double> read_camera_aspect(const Field& camera);
void read_light(const Field& light, Node& node);

// Reads a mesh primitive. Points and lines give a part without triangles. `second_uv_set` is the number of the
// TEXCOORD attribute that becomes the second uvs, or zero for none.
MeshPart read_primitive(const Document& document, const Field& primitive, size_t second_uv_set);

}  // namespace kiln::gltf
