#pragma once

#include <optional>
#include <vector>

#include "import/gltf/material.h"

namespace kiln::gltf {

// For each of the file's nodes, its index in the model.
using NodeIndices = std::vector<uint32_t>;

Skin read_skin(const Document& document, const Field& skin, const NodeIndices& node_indices);

// The model already has its nodes and parts.
std::vector<Animation> read_animations(const Document& document, const Model& model, const NodeIndices& node_indices,
                                       const Materials& materials);

// The transforms of a node's EXT_mesh_gpu_instancing.
std::vector<glm::dmat4> read_copies(const Document& document, const Field& instancing);

}  // namespace kiln::gltf
