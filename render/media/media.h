#pragma once

#include <map>

#include "render/geometry/ray_caster.h"

namespace kiln::KILN_ISA {

// Beer's law.
KILN_INLINE Color attenuation(const Color& extinction, Float distance) {
  const Vec3 depth = extinction * -distance;
  return {exp(depth.x), exp(depth.y), exp(depth.z)};
}

// The solids around a point. The innermost one absorbs, so ice in water is as clear as the ice.
struct alignas(16) MediumStack {
  glm::vec3 extinction{0};
  int32_t material = -1;
  int32_t outer = 0;  // the stack around that solid
  glm::vec3 unused{0};
};
KILN_RECORD(MediumStack, extinction, material, outer, unused);

// Numbers the medium stacks that one thread's paths are in.
class Media {
 public:
  static constexpr int kAir = 0;

  explicit Media(const Materials& materials);

  // Forgets every stack but the air.
  void clear();
  bool any_absorbs() const { return any_absorbs_; }

  // For each metre.
  Color extinction(Int medium) const { return gather_records(stacks_.data(), medium).extinction; }
  // That of the way to a face. Where a ray has `entered` a solid that holds no medium, its far face tells what it was.
  Color extinction_before(Int medium, const SurfaceReader& face, Mask front, Mask entered) const;
  // The medium beyond a face. The other lanes keep theirs.
  Int beyond(Int medium, const SurfaceReader& face, Mask front, Mask lanes);
  // The medium at some points, judged by the faces above them, so that the sea may be a single sheet.
  Int around(const Vec3& points, Float time, Mask lanes, const Geometry& geometry, const RayCaster& caster);

 private:
  Int along(Ray ray, Mask lanes, const Geometry& geometry, const RayCaster& caster);
  int entered(int medium, int material);
  int left(int medium, int material);

  std::vector<glm::vec4> extinctions_;  // of each material
  bool any_absorbs_ = false;
  std::vector<MediumStack> stacks_{1};
  std::map<std::pair<int, int>, int> numbers_;  // by outer stack and material
};

}  // namespace kiln::KILN_ISA
