#pragma once

#include <glm/common.hpp>

#include "shaders/terrain/support/pass.h"

namespace kiln {

inline constexpr std::string_view kBuiltInModels = "conifer broadleaf bush grass rock house";
inline constexpr int kBuiltInVariants = 4;

// Of the model of a scatter node, given its parameters.
inline int variant_count(const Value& scatter) { return scatter.has("file") ? 1 : kBuiltInVariants; }

// Reads maps between their samples, bilinearly. Places are metres from the middle of the map.
class TileSampler {
 public:
  explicit TileSampler(const MapGrid& grid)
      : last_(grid.size.width - 1, grid.size.height - 1), samples_per_metre_(last_ / grid.extent) {}

  // In samples, and within the map.
  glm::dvec2 locate(glm::dvec2 place) const { return glm::clamp(place * samples_per_metre_ + last_ / 2.0, {}, last_); }

  // The map must cover the sample after the one located.
  static float read(const Image& map, glm::dvec2 located) {
    const glm::ivec2 corner(located);
    const glm::dvec2 share = located - glm::dvec2(corner);
    const auto across = [&](const float* row) { return row[0] + (double{row[1]} - row[0]) * share.x; };
    const double north = across(map.cell(0, corner.x, corner.y));
    return static_cast<float>(north + (across(map.cell(0, corner.x, corner.y + 1)) - north) * share.y);
  }

  // Rise over run to the east and the south, between the places one sample to either side.
  glm::vec2 gradient(const Image& map, glm::dvec2 located) const {
    const auto along = [&](int axis) {
      glm::dvec2 before = located;
      glm::dvec2 after = located;
      before[axis] = std::max(before[axis] - 1, 0.0);
      after[axis] = std::min(after[axis] + 1, last_[axis]);
      return (read(map, after) - read(map, before)) * samples_per_metre_[axis] / (after[axis] - before[axis]);
    };
    return {along(0), along(1)};
  }

 private:
  glm::dvec2 last_;
  glm::dvec2 samples_per_metre_;
};

// The `plan` and `run` of the scatter node, whose result is a list of ScatterPoint. `uprightness` has the cosines of
// the greatest slope and of the least.
StoredField plan_scatter(NodePlanner& node);
Image run_scatter(const PassCall& call, glm::vec2 uprightness);

}  // namespace kiln
