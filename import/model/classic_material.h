#pragma once

#include <optional>
#include <string>

#include "import/model/import_model.h"

namespace kiln {

// A material as MTL and FBX files describe one. Each map is null or an "image" texture that holds a ticket.
struct ClassicMaterial {
  std::string name;
  glm::vec3 diffuse{0.8F};
  glm::vec3 specular{0.5F};
  glm::vec3 emission{0};
  float opacity = 1;
  // The exponent of a Blinn-Phong highlight, which serves if there is no roughness.
  std::optional<float> shininess;
  std::optional<float> roughness;
  std::optional<float> metallic;
  float bump_scale = 1;
  Value diffuse_map;
  Value specular_map;
  Value emission_map;
  Value opacity_map;
  Value roughness_map;
  Value metallic_map;
  Value bump_map;
  // Further parameters of the "pbr" material, which are set as they are.
  Value parameters = Value::object();
};

// An "image" texture, from a scale and offset that apply where v runs up the picture.
Value uv_mapped(const Pictures::Ticket& ticket, glm::vec2 scale = glm::vec2(1), glm::vec2 offset = glm::vec2(0));

// The nearest "pbr" material. Throws InputError.
ModelMaterial to_pbr(const ClassicMaterial& classic, const ModelSource& source);

}  // namespace kiln
