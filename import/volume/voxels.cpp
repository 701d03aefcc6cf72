#include "import/volume/voxels.h"

#include <algorithm>
#include <glm/glm.hpp>

#include "core/error.h"
#include "scene/finite.h"
#include "scene/grid_blob.h"

namespace kiln {
namespace {

constexpr glm::ivec3 kLeafSize(Voxels::kLeafSide);

template <class Change>
void change_values(Voxels& voxels, const Change& change) {
  for (float& value : voxels.values) change(value);
  for (int channel = 0; channel < 3; ++channel) {
    for (Voxels::Tile& tile : voxels.tiles) change(tile.value[channel]);
    change(voxels.background[channel]);
  }
}

std::span<const float> channel_of(const Voxels& voxels, size_t leaf, int channel) {
  return std::span(voxels.values)
      .subspan((leaf * voxels.channels + channel) * Voxels::kLeafVoxels, Voxels::kLeafVoxels);
}

bool is_sound(float value) { return std::abs(value) <= GridTables::kLargestValue; }

// Visits the sound values of the first channel, each with the number of voxels that have it.
template <class Visit>
void for_each_value(const Voxels& voxels, const Visit& visit) {
  for (const Voxels::Tile& tile : voxels.tiles) {
    if (is_sound(tile.value.x)) visit(tile.value.x, std::pow(tile.side, 3));
  }
  for (size_t leaf = 0; leaf < voxels.leaves.size(); ++leaf) {
    for (const float value : channel_of(voxels, leaf, 0)) {
      if (is_sound(value)) visit(value, 1.0);
    }
  }
}

}  // namespace

Voxels voxels_of_dense(const VoxelLayout& layout, const glm::ivec3& size, std::span<const float> values) {
  if (glm::any(glm::lessThan(size, glm::ivec3(1))) ||
      static_cast<double>(size.x) * size.y * size.z * layout.channels != static_cast<double>(values.size()))
    throw InputError("a grid does not have one value for each voxel");
  Voxels voxels{layout};
  std::vector<float> leaf;
  for_each_place(glm::ivec3(0), (size - 1) / kLeafSize, [&](const glm::ivec3& place) {
    const glm::ivec3 origin = place * kLeafSize;
    leaf.clear();
    bool is_empty = true;
    for (int channel = 0; channel < layout.channels; ++channel) {
      for_each_place(origin, origin + kLeafSize - 1, [&](const glm::ivec3& voxel) {
        const size_t index = table_index({voxel.z, voxel.y, voxel.x}, {size.z, size.y, size.x});
        const bool is_inside = glm::all(glm::lessThan(voxel, size));
        leaf.push_back(is_inside ? values[index * layout.channels + channel] : layout.background[channel]);
        is_empty = is_empty && leaf.back() == layout.background[channel];
      });
    }
    if (is_empty) return;
    voxels.leaves.push_back(origin);
    voxels.values.insert(voxels.values.end(), leaf.begin(), leaf.end());
  });
  return voxels;
}

bool repair(Voxels& voxels) {
  bool repaired = false;
  change_values(voxels, [&](float& value) {
    if (is_sound(value)) return;
    value = 0;
    repaired = true;
  });
  return repaired;
}

void level_set_to_fog(Voxels& voxels) {
  const float band = std::max(std::abs(voxels.background.x), std::numeric_limits<float>::min());
  change_values(voxels, [&](float& value) { value = value < 0 ? std::min(-value / band, 1.0F) : 0; });
  voxels.is_level_set = false;
}

Bounds bounds_of(const Voxels& voxels, double margin) {
  Bounds indices;
  for (const Voxels::Tile& tile : voxels.tiles) {
    if (tile.value == voxels.background) continue;
    indices.include(tile.origin);
    indices.include(glm::dvec3(tile.origin) + (tile.side - 1.0));
  }
  for (size_t leaf = 0; leaf < voxels.leaves.size(); ++leaf) {
    const glm::dvec3 origin = voxels.leaves[leaf];
    if (glm::all(glm::lessThanEqual(indices.low, origin)) &&
        glm::all(glm::lessThanEqual(origin + (Voxels::kLeafSide - 1.0), indices.high)))
      continue;
    for (int channel = 0; channel < voxels.channels; ++channel) {
      const float* value = channel_of(voxels, leaf, channel).data();
      for_each_place(glm::ivec3(0), kLeafSize - 1, [&](const glm::ivec3& voxel) {
        if (*value++ != voxels.background[channel]) indices.include(origin + glm::dvec3(voxel));
      });
    }
  }
  if (indices.empty()) return indices;
  Bounds bounds;
  for (const glm::vec3& corner : Bounds{indices.low - margin, indices.high + margin}.corners()) {
    const glm::dvec3 placed = voxels.transform * glm::dvec4(corner, 1);
    if (!all_finite(glm::vec3(placed))) throw InputError("its voxels are too large, or too far away");
    bounds.include(placed);
  }
  return bounds;
}

VoxelMeasure measure(const Voxels& voxels, int power) {
  float most = 0;
  for_each_value(voxels, [&](float value, double /*count*/) { most = std::max(most, value); });
  if (most == 0) return {};
  double sum = 0;
  double squares = 0;
  for_each_value(voxels, [&](float value, double count) {
    if (value <= 0) return;
    double raised = 1;
    for (int i = 0; i < power; ++i) raised *= value / most;
    sum += count * raised;
    squares += count * raised * raised;
  });
  // This counts the voxels of an even body exactly, and is not swayed by a faint haze around it.
  const double count = sum * sum / squares;
  return {most, sum / count * std::cbrt(count * std::abs(glm::determinant(glm::dmat3(voxels.transform))))};
}

}  // namespace kiln
