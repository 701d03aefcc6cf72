#pragma once

#include <assimp/scene.h>

#include "scene/fbx/contents.h"

namespace kiln::fbx {

// Adds to `pictures` those that it is the first to name.
ClassicMaterial read_material(const aiScene& scene, const aiMaterial& material, std::vector<Picture>& pictures);

}  // namespace kiln::fbx
