#pragma once

#include "render/integrator/volume_segment.h"

namespace kiln::KILN_ISA {

// Takes a wave's paths through the volumes that lie before their hits. Those that vary are crossed by ratio tracking, a
// collision at a time, and the walks that go on are packed after each so that shaders run on full vectors.
class VolumeTracker {
 public:
  explicit VolumeTracker(Wave& wave)
      : wave_(wave), volumes_(*wave.context.world->volumes()), spans_(volumes_, wave.context.viewer) {}

  // Before add(): these paths had this throughput up to a tinted surface, which has changed it.
  void add_layer(Mask lanes, Float distance, const Color& throughput) {
    layers_.push_back({select(lanes, distance, 0.0F), throughput});
  }
  // The queued paths from `first` on, whose rays have been cast.
  void add(int first, Mask lanes, Float start, const RayCaster::Result& cast);

  // Adds their emission to the film, queues shadow rays and the paths that scatter, and dims the queued paths. Each has
  // a number in `groups`, which is `missed` if it has no hit. That becomes `ended` for those that go no farther.
  void track(std::span<int32_t> groups, int32_t missed, int32_t ended);

  // An open mesh has no inside that a ray can find for itself. So a path that has been in one, as in a pool, is taken
  // to be so wherever the mesh is overhead.
  Mask has_been_in_open_mesh(PathId id) const { return gather(in_open_mesh_.data(), id.camera_ray()) != 0; }

 private:
  using Walks = Lanes<VolumeWalk>;

  void start(Walks& walks, Mask lanes);
  void collide(Walks& walks, Mask lanes);
  Mask play_roulette(Walks& walks, const Color& throughput, Mask lanes) const;
  void march(Walks& walks, const Ray& ray, Mask lanes, Mask goes_on, Float random);

  Wave& wave_;
  const Volumes& volumes_;
  VolumeSpans spans_;
  std::vector<VolumeSpans::Layer> layers_;
  Queue<VolumeWalk> unstarted_, walks_, next_walks_, finished_;
  std::array<int32_t, size_t{Film::kPixels} * kSamplesInWave> in_open_mesh_{};  // for each camera ray
};

}  // namespace kiln::KILN_ISA
