#pragma once

#include <numeric>

#include "render/integrator/queues.h"

namespace kiln::KILN_ISA {

// Puts a queue's rays that head the same way next to each other, and otherwise keeps their order. Rays that also start
// close together then meet the same nodes, triangles and texels.
template <class Record>
class DirectionSorter {
 public:
  void sort(Queue<Record>& queue) {
    const int count = queue.size();
    bins_.resize(count + kLanes);
    for (int first = 0; first < count; first += kLanes) {
      bin_of(load_records(queue.data() + first).direction).store(&bins_[first]);
    }
    std::array<int, kSide * kSide + 1> starts{};
    for (int ray = 0; ray < count; ++ray) ++starts[bins_[ray] + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Record* sorted = spare_.overwrite(count);
    for (int ray = 0; ray < count; ++ray) sorted[starts[bins_[ray]]++] = queue.data()[ray];
    std::swap(queue, spare_);
  }

 private:
  static constexpr int kSide = 16;

  // The sphere is unfolded as an octahedron, and its squares are numbered in Z order.
  KILN_INLINE static Int bin_of(const Vec3& direction) {
    const Vec3 on_face = direction / (abs(direction.x) + abs(direction.y) + abs(direction.z));
    const auto spread_index = [&](Float own, Float other) {
      const Float unfolded = select(on_face.y < 0.0F, copy_sign(1.0F - abs(other), own), own);
      const Int index = clamp(to_int(fma(unfolded, 0.5F * kSide, 0.5F * kSide)), 0, kSide - 1);
      const Int pairs = (index | index << 2) & 0x33;
      return (pairs | pairs << 1) & 0x55;
    };
    return spread_index(on_face.x, on_face.z) | spread_index(on_face.z, on_face.x) << 1;
  }

  std::vector<int32_t> bins_;
  Queue<Record> spare_;
};

}  // namespace kiln::KILN_ISA
