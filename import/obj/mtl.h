#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "import/model/classic_material.h"

namespace kiln {

// What an MTL material says of reflection and refraction.
struct Illumination {
  // Its "illum": 0 and 1 are matt, 2 has a highlight, 3, 5 and 8 mirror, 4 and 9 are panes, and 6 and 7 refract.
  int model = 2;
  // Its "Tf", the colour of the light that passes.
  std::optional<glm::vec3> filter;
  // Its "Ni".
  std::optional<float> ior;
  bool has_diffuse = false;
};

// Makes the material matt, a mirror or glass. Some exporters give a model of glass to every material, so that also
// takes a dissolve, a filter or an index that says so.
void apply_illumination(const Illumination& illumination, ClassicMaterial& material);

using MaterialLibrary = std::map<std::string, ClassicMaterial, std::less<>>;

// Adds the materials of an MTL file to the library. Throws InputError.
void read_mtl(const std::filesystem::path& file, const ModelSource& source, MaterialLibrary& library);

}  // namespace kiln
