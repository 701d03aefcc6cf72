#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "render/lights/light_tables.h"

namespace kiln {

// A small part of the scene that passes on much light, such as the ceiling above a lamp or a patch of sun on a floor.
struct GuidingTarget {
  glm::vec3 centre;
  float radius;
  float boost;  // how many times more often than other directions it is worth sampling
};

// What a pilot pass has learnt about where a frame's samples are best spent. It steers samples and never changes their
// expected value. Space is divided into cells, and cells that collide in the table share an entry.
struct GuidingCache {
  static constexpr int kCells = 1 << 14;
  // Nothing is ever learnt about this one.
  static constexpr int kOpenCell = kCells;
  static constexpr int kMaxGuidingTargets = 8;
  static constexpr int kMostCopies = 16;
  static constexpr float kPlainSurvival = 4;

  struct alignas(64) Cell {
    // Factors on the chance of sampling each cluster of lights, and then each guiding target. None is zero.
    std::array<uint8_t, LightTables::kMaxClusters + kMaxGuidingTargets> weights{};
    // How many samples of each kind a camera ray splits into here.
    uint16_t light_copies = 1;
    uint16_t bsdf_copies = 1;
    // Times its throughput, the chance that a later ray from here survives Russian roulette, for the darkest pixels.
    float survival = kPlainSurvival;

    Cell() { weights.fill(UINT8_MAX); }
  };
  static constexpr int kFirstGuidingTarget = LightTables::kMaxClusters;

  std::vector<Cell> cells = std::vector<Cell>(kOpenCell + 1);
  std::vector<GuidingTarget> guiding_targets;
  // Noise is judged against a pixel's brightness, but never against less than this.
  float darkest_that_matters = 0;
};

}  // namespace kiln
