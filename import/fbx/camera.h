#pragma once

#include <optional>

#include "import/fbx/document.h"

namespace kiln::fbx {

// A node for the camera, to go inside the one that `node` makes. Nothing, with a warning, if it cannot be used.
std::optional<Node> read_camera(const Document& document, const Object& node, const Object& camera);

}  // namespace kiln::fbx
