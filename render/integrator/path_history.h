#pragma once

#include <vector>

#include "core/wide_records.h"
#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

// How a path has been scattered so far. Only scenes that ask, by a shader graph or a limit, keep it.
struct PathHistory {
  int32_t kinds;        // the RayKinds of its latest ray, and from kVolumeShift up its bounces in volumes
  int32_t depths;       // ten bits each for its diffuse, glossy and transmitted bounces
  float least_density;  // of the BSDF samples that chose its rays
  int32_t part;         // that its latest ray left
};
KILN_RECORD(PathHistory, kinds, depths, least_density, part);

// The histories of a wave's paths, by their numbers.
class PathHistories {
 public:
  using History = Lanes<PathHistory>;

  explicit PathHistories(int paths) : records_(paths) {}
  bool are_kept() const { return !records_.empty(); }

  KILN_INLINE History load(Int path, int bounce) const {
    if (bounce == 0) return {kCameraRay, 0, kInfinity, -1};
    return are_kept() ? gather_records(records_.data(), path) : History{kDiffuseRay, 0, kInfinity, -1};
  }

  // The paths leave `part` by rays of these kinds.
  KILN_INLINE void store_bounce(Mask lanes, Int path, const History& before, Int kinds, Float density, Int part) {
    const Mask in_volume = (kinds & kVolumeRay) != 0;
    Int step =
        select((kinds & kTransmissionRay) != 0, Int(1 << 20), select((kinds & kDiffuseRay) != 0, Int(1), 1 << 10));
    step = select(in_volume, 0, step);
    kinds = kinds | (volume_depth(before) + select(in_volume, Int(1), 0)) << kVolumeShift;
    const Mask is_full = (before.depths & (step * kDeepest)) == step * kDeepest;
    std::array<PathHistory, kLanes> packed;
    store_records(packed.data(),
                  {kinds, before.depths + select(is_full, 0, step), min(before.least_density, density), part}, lanes);
    int next = 0;
    for_each_lane(path, lanes, [&](int number) { records_[number] = packed[next++]; });
  }

  KILN_INLINE static RayInfo ray_of(const History& history, int bounce) {
    return {.kinds = history.kinds & ((1 << kVolumeShift) - 1),
            .depth = bounce,
            .diffuse_depth = history.depths & kDeepest,
            .glossy_depth = history.depths >> 10 & kDeepest,
            .transmission_depth = history.depths >> 20};
  }

  KILN_INLINE static Int volume_depth(const History& history) { return history.kinds >> kVolumeShift; }

 private:
  static constexpr int kVolumeShift = 16;
  static constexpr int32_t kDeepest = (1 << 10) - 1;

  std::vector<PathHistory> records_;
};

// What an object or a light must be hidden from for a ray of these kinds to miss it.
KILN_INLINE Int visibility_of(Int kinds) {
  return select((kinds & kTransmissionRay) != 0, kTransmissionRay, kinds & kVisibilityKinds);
}

}  // namespace kiln::KILN_ISA
