#pragma once

#include "render/geometry/ray_caster.h"

namespace kiln::KILN_ISA {

struct WallShares {
  float direct = 1;
  float echoed = 0;  // after reflections inside the wall
  // The thin sheet that spreads light as far: its alpha over the two faces' own, and what it passes.
  float sheet_alpha = 1;
  float sheet_albedo = 1;
};
KILN_RECORD(WallShares, direct, echoed, sheet_alpha, sheet_albedo);

// How much light a flat wall of solid glass passes, beside what two polished faces would pass at the first try. Tables
// are traced with the BSDF itself, for each index of refraction in a scene.
class WallAlbedo {
 public:
  explicit WallAlbedo(const Materials& materials);

  // `cosine` is that of the light outside.
  Lanes<WallShares> shares(Int material, Float roughness, Float cosine) const;

 private:
  std::vector<int32_t> first_entries_;  // of each material's table
  std::vector<WallShares> entries_;
};

}  // namespace kiln::KILN_ISA
