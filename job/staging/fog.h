#pragma once

#include "job/staging/materials.h"
#include "scene/scene.h"

namespace kiln {

extern const Declaration kFogDeclaration;

struct JobFog {
  static JobFog from_stored(const Value& checked);

  // It adds its material to the table.
  WorldVolume volume(MaterialTable& materials) const;

  float density = 0;
  glm::vec3 color{0};
  float anisotropy = 0;
  std::optional<float> height;
  float level = 0;
};

}  // namespace kiln
