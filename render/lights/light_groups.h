#pragma once

#include <span>
#include <string>

#include "render/world.h"
#include "scene/labels.h"

namespace kiln::KILN_ISA {

// The light group of all that gives off light. Zero is that of the lights which are in no other.
struct LightGroups {
  // `names` are those of the groups from 1 on.
  LightGroups(const World& world, const SceneLabels& labels, std::span<const std::string> names,
              int32_t environment_group);

  int32_t of_environment;
  std::vector<int32_t> of_part;
  // It has one more, for a scene without emitters.
  std::vector<int32_t> of_emitter;
  std::vector<int32_t> of_key_source;
};

}  // namespace kiln::KILN_ISA
