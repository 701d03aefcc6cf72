#pragma once

#include <vector>

#include "core/wide_records.h"

namespace kiln::KILN_ISA {

// How many see-through surfaces each path of a wave has crossed. Only scenes that limit it keep count.
class TransparentDepths {
 public:
  // A path is known by its camera ray at first, and by its own number once that has split.
  struct Path {
    Int camera_ray, number;
  };

  explicit TransparentDepths(int paths) : at_first_hit_(paths), later_(paths) {}
  bool are_kept() const { return !later_.empty(); }

  // Up to the end of the ray of this bounce.
  KILN_INLINE Int load(const Path& path, int bounce) const {
    if (!are_kept() || bounce < 0) return 0;
    return bounce == 0 ? gather(at_first_hit_.data(), path.camera_ray) : gather(later_.data(), path.number);
  }

  KILN_INLINE void store(Mask lanes, const Path& path, int bounce, Int depth) {
    std::vector<int32_t>& depths = bounce == 0 ? at_first_hit_ : later_;
    const auto places = (bounce == 0 ? path.camera_ray : path.number).lanes();
    const auto values = depth.lanes();
    for_each_lane(Int::lane_index(), lanes, [&](int lane) { depths[places[lane]] = values[lane]; });
  }

 private:
  std::vector<int32_t> at_first_hit_, later_;
};

}  // namespace kiln::KILN_ISA
