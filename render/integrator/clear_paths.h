#pragma once

#include "render/integrator/path_id.h"
#include "render/render_context.h"

namespace kiln::KILN_ISA {

// In a transparent picture: the paths that have only gone through polished glass. If one of those meets nothing more,
// the plate behind the picture shows there.
class ClearPaths {
 public:
  explicit ClearPaths(const RenderContext& context)
      : marks_(context.transparent_glass &&
                       (context.world->geometry().any_flags & (Part::kGlass | Part::kHasClosures)) != 0
                   ? PathId::kNumbers
                   : 0) {}

  bool are_kept() const { return !marks_.empty(); }
  // A mark holds for one bounce of one wave, so none need be rubbed out.
  void start_bounce() { ++now_; }

  KILN_INLINE Mask contains(PathId id, int bounce) const {
    return bounce == 0 ? Mask::every(true) : gather(marks_.data(), id.number()) == now_;
  }
  // For the next bounce.
  KILN_INLINE void add(Mask lanes, PathId id) {
    for_each_lane(id.number(), lanes, [&](int number) { marks_[number] = now_ + 1; });
  }

 private:
  std::vector<int32_t> marks_;
  int32_t now_ = 0;
};

}  // namespace kiln::KILN_ISA
