#pragma once

#include <vector>

#include "core/wide_records.h"

namespace kiln::KILN_ISA {

// What waits between the steps of a wave.

struct alignas(64) QueuedPath {
  glm::vec3 origin;
  float density;  // of the BSDF sample that chose the direction
  glm::vec3 direction;
  int32_t id;  // see PathId
  glm::vec3 throughput;
  // The rest, but for the chain, is how lights were sampled at the origin.
  float light_total;
  glm::vec3 normal;
  uint32_t cell_and_chain;
};
KILN_RECORD(QueuedPath, origin, density, direction, id, throughput, light_total, normal, cell_and_chain);

struct QueuedHit {
  int32_t part;
  int32_t primitive;
  float u, v;
};
KILN_RECORD(QueuedHit, part, primitive, u, v);

struct alignas(64) QueuedShadow {
  static constexpr int32_t kNoStep = -1;
  // Getting through takes the radiance from the sample's coverage, and adds no light.
  static constexpr int32_t kUncovers = -2;
  // Getting through takes it from the layer of shadows, and adds no light.
  static constexpr int32_t kLightensShadow = -3;
  // Which glass a ray passes. A stylised material has no paths to find what its shadow rays leave out.
  enum Passes : int32_t { kWindows, kAnyGlass, kNoGlass };  // NOLINT(performance-enum-size): it fills a lane.

  glm::vec3 origin;
  float length;
  glm::vec3 direction;
  int32_t step;  // of the PathRecords or the LightLayers, or one of the three values above
  glm::vec3 radiance;
  int32_t id;  // see PathId
  float odds;  // the density of a BSDF sample this way over that of the light sample; zero if that is exact
  int32_t medium;
  Passes passes;
  int32_t blockers;  // see LightControls
};
KILN_RECORD(QueuedShadow, origin, length, direction, step, radiance, id, odds, medium, passes, blockers);

// Where the chosen lanes go when they are packed after `first` others. The rest get zero.
KILN_INLINE Int packed_places(Mask lanes, int first) {
  std::array<int32_t, kLanes> places{};
  for_each_lane(Int::lane_index(), lanes, [&](int lane) { places[lane] = first++; });
  return Int::load(places.data());
}

// Records that are appended a vector at a time. A whole vector can be read from any record on.
template <class Record>
class Queue {
 public:
  int size() const { return size_; }
  const Record* data() const { return records_.data(); }
  Record* data() { return records_.data(); }
  void clear() { size_ = 0; }

  // Appends the chosen lanes.
  KILN_INLINE void push(Mask lanes, const Lanes<Record>& values) {
    leave_room();
    store_records(&records_[size_], values, lanes);
    size_ += count(lanes);
  }

  // Makes the queue this long, for the caller to fill.
  Record* overwrite(int size) {
    size_ = size;
    leave_room();
    return records_.data();
  }

 private:
  KILN_INLINE void leave_room() {
    if (size_ + 2 * kLanes > std::ssize(records_)) records_.resize(2 * (size_ + kLanes));
  }

  std::vector<Record> records_;
  int size_ = 0;
};

}  // namespace kiln::KILN_ISA
