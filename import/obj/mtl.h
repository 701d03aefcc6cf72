#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "import/model/classic_material.h"

namespace kiln {

using MaterialLibrary = std::map<std::string, ClassicMaterial, std::less<>>;

// Adds the materials of an MTL file to the library. Throws InputError.
void read_mtl(const std::filesystem::path& file, const ModelSource& source, MaterialLibrary& library);

}  // namespace kiln
