#pragma once

#include <map>

#include "render/ray_caster.h"

namespace kiln::KILN_ISA {

// Beer's law.
KILN_INLINE Color attenuation(const Color& extinction, Float distance) {
  const Vec3 depth = extinction * -distance;
  return {exp(depth.x), exp(depth.y), exp(depth.z)};
}

// Numbers the medium stacks that one thread's paths are in. A stack lists the materials of the solids around a point,
// and the innermost one absorbs, so ice in water is as clear as the ice.
class Media {
 public:
  static constexpr int kAir = 0;

  explicit Media(const Materials& materials);

  // Forgets every stack but the air.
  void clear();
  // Where no solid absorbs, everything counts as air.
  bool any_absorbs() const { return any_absorbs_; }

  // For each metre.
  Color extinction(Int medium) const { return Picked(stacks_.data(), medium)[&Stack::extinction].xyz; }
  // The medium beyond a face of a solid. The other lanes keep theirs.
  Int beyond(Int medium, Int material, Mask entering, Mask lanes);
  // The medium at some points, judged by the faces above them, so that the sea may be a single sheet.
  Int around(const Vec3& points, Mask lanes, const Geometry& geometry, const RayCaster& caster);

 private:
  struct Stack {
    glm::vec3 extinction{0};
    int32_t material = -1;
    int32_t outer = kAir;
  };

  int entered(int medium, int material);
  int left(int medium, int material);

  std::vector<glm::vec3> extinctions_;  // of each material
  bool any_absorbs_ = false;
  std::vector<Stack> stacks_{1};
  std::map<std::pair<int, int>, int> numbers_;  // by outer stack and material
};

}  // namespace kiln::KILN_ISA
