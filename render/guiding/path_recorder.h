#pragma once

#include "render/guiding/path_records.h"
#include "render/integrator/queues.h"

namespace kiln::KILN_ISA {

KILN_RECORD(PathRecords::Step, position, cell, normal, path, bounce, throughput, cluster, guiding_target, previous,
            direct, found, walk);

// Writes down what happens to a block's paths in a pilot pass. At any other time it does nothing.
class PathRecorder {
 public:
  explicit PathRecorder(bool is_on) : is_on_(is_on) {}

  bool is_on() const { return is_on_; }
  void start(int pixels, int samples) {
    if (is_on_) records_.start(pixels, samples);
  }
  PathRecords& records() { return records_; }

  // The numbers that add_steps() will give these lanes, for their shadow rays to report back to.
  KILN_INLINE Int next_steps(Mask lanes) const {
    return is_on_ ? packed_places(lanes, static_cast<int>(records_.steps.size())) : QueuedShadow::kNoStep;
  }

  KILN_INLINE void add_steps(Mask lanes, const Lanes<PathRecords::Step>& values) {
    if (!is_on_) return;
    std::array<PathRecords::Step, kLanes> steps;
    store_records(steps.data(), values, lanes);
    for (int i = 0; i < count(lanes); ++i) records_.add(steps[i]);
  }

  // Light at the end of a path's latest ray.
  KILN_INLINE void add_found(Mask lanes, Int path, const Color& light) {
    for_each_grey(lanes, path, light, [&](int own, float grey) { records_.add_found(own, grey); });
  }

  // Light that a step's shadow ray has brought.
  KILN_INLINE void add_direct(Mask lanes, Int step, const Color& light) {
    for_each_grey(lanes & (step >= 0), step, light, [&](int own, float grey) { records_.steps[own].direct += grey; });
  }

 private:
  template <class Visit>
  KILN_INLINE void for_each_grey(Mask lanes, Int index, const Color& light, const Visit& visit) const {
    if (!is_on_) return;
    const auto indices = index.lanes();
    const auto greys = abs(average(light)).lanes();
    for_each_lane(Int::lane_index(), lanes, [&](int lane) { visit(indices[lane], greys[lane]); });
  }

  bool is_on_;
  PathRecords records_;
};

}  // namespace kiln::KILN_ISA
