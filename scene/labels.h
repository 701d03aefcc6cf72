#pragma once

// What the things in a scene are called. That is kept apart from the scene, so that only the passes which need names
// depend on them.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// The bits of the float that stands for a name in a Cryptomatte. They are never zero.
uint32_t cryptomatte_id(std::string_view name);

// Each is the id of a name, or zero for none.
struct Label {
  uint32_t object = 0;
  uint32_t material = 0;
  uint32_t light_group = 0;
};

struct SceneLabels {
  // Throws Error if the bytes are not what encode() gives.
  static SceneLabels decode(std::string_view blob);
  std::string encode() const;

  // The parts that follow the instances are those of terrains, which are known by their materials.
  const Label& of_part(size_t part, size_t material) const {
    return part < instances.size() ? instances[part] : materials.at(material);
  }

  // Each has an entry for every one in the scene's list of that name.
  std::vector<Label> instances, lights, materials;
};

}  // namespace kiln
