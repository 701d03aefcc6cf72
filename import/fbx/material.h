#pragma once

#include "import/fbx/texture.h"

namespace kiln::fbx {

// The nearest "pbr" material, for meshes whose second uvs have that name. Null gives a plain grey. Throws InputError.
ModelMaterial read_material(const Document& document, const Object* material, Textures& textures,
                            std::string_view second_uv_set);

}  // namespace kiln::fbx
