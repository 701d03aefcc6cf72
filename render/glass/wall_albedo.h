#pragma once

#include "render/ray_caster.h"

namespace kiln::KILN_ISA {

// How much light a flat wall of solid glass passes, beside what two polished faces would pass at the first try. Tables
// are traced with the BSDF itself, for each index of refraction in a scene.
class WallAlbedo {
 public:
  explicit WallAlbedo(const Materials& materials);

  struct Shares {
    Float direct;
    Float echoed;  // after reflections inside the wall
    // The thin sheet that spreads light as far: its alpha over the two faces' own, and what it passes.
    Float sheet_alpha;
    Float sheet_albedo;
  };
  // `cosine` is that of the light outside.
  Shares shares(Int material, Float roughness, Float cosine) const;

  struct Entry {
    glm::vec4 shares{1, 0, 1, 1};
  };

 private:
  std::vector<int32_t> first_entries_;  // of each material's table
  std::vector<Entry> entries_;
};

}  // namespace kiln::KILN_ISA
