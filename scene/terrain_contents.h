#pragma once

// What a terrain brings to a render. The client decides it, the planner bakes it, and workers build it.
//
// The maps of the ground come in levels, each half as fine as the one before. A render reads only a window of each,
// around the place that its camera sees best, so its memory grows with the logarithm of the terrain's side.

#include "scene/stored.h"

namespace kiln {

// From the middle of a window to its edge, in samples.
inline constexpr int kTerrainWindowReach = 1024;

// The triangles of a scattered model that take one material.
struct ScatteredPart {
  Hash mesh;
  // The first of `tints` materials of the scene, which differ a little in colour.
  int material = 0;
  int tints = 1;

  static void fields(auto& self, auto& io) {
    io.required("mesh", self.mesh);
    io.required("material", self.material);
    io.required("tints", self.tints);
  }
};

using ScatteredModel = std::vector<ScatteredPart>;

struct TerrainContents {
  static TerrainContents of(const Value& stored) {
    return stored.is_null() ? TerrainContents() : from_stored<TerrainContents>(stored);
  }

  bool has_water() const { return !water_nodes.empty(); }

  // The channels of each level: the height, then the colour, the water's depth and the attributes, if it has them.
  static constexpr int kColorChannel = 1;
  int depth_channel() const { return kColorChannel + (has_color ? 3 : 0); }
  int first_attribute_channel() const { return depth_channel() + (has_water() ? 1 : 0); }
  int channels() const { return first_attribute_channel() + static_cast<int>(attributes.size()); }

  // From the finest to the first that fits in one window.
  std::vector<Size> levels() const {
    std::vector<Size> sizes{samples};
    while (std::max(sizes.back().width, sizes.back().height) > 2 * kTerrainWindowReach + 1)
      sizes.push_back({sizes.back().width / 2 + 1, sizes.back().height / 2 + 1});
    return sizes;
  }
  // A kernel is given each level, and then the points of each scatter node.
  size_t inputs() const { return levels().size() + scatters.size(); }

  // Without them, there is one level, which is read whole.
  Size samples;
  bool has_color = true;
  // The nodes that its material reads, by their names.
  std::vector<std::string> attributes;
  std::vector<std::string> water_nodes;
  int water_material = 0;
  // The height of water that reaches from the map's edge to the horizon.
  std::optional<float> sea_level;
  // Of what its layers have near the camera: blades of grass, and stones and flowers. It has both or neither.
  std::optional<int> grass_material, stone_material;
  // For each of the bake's scatter nodes, the variants of its model.
  std::vector<std::vector<ScatteredModel>> scatters;

  static void fields(auto& self, auto& io) {
    io.required("samples", self.samples);
    io.required("color", self.has_color);
    io.optional("attributes", self.attributes);
    io.optional("water_nodes", self.water_nodes);
    io.optional("water_material", self.water_material);
    io.optional("sea_level", self.sea_level);
    io.optional("grass_material", self.grass_material);
    io.optional("stone_material", self.stone_material);
    io.optional("scatters", self.scatters);
  }
};

}  // namespace kiln
