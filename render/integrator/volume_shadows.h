#pragma once

#include "render/integrator/volume_tracker.h"

namespace kiln::KILN_ISA {

// Light on its way through the volumes that vary, at a tentative collision.
struct ShadowWalk {
  glm::vec3 transmittance;
  float distance;
  int32_t ray;  // in the wave's `unblocked`
  int32_t span;
  float rate, control;
  int32_t random;
  glm::vec3 unused;
};
KILN_RECORD(ShadowWalk, transmittance, distance, ray, span, rate, control, random, unused);

// Dims the light that no surface has blocked, by residual ratio tracking where there is no closed form.
class VolumeShadows {
 public:
  VolumeShadows(Wave& wave, const VolumeTracker& tracker)
      : wave_(wave),
        tracker_(tracker),
        volumes_(*wave.context.world->volumes()),
        spans_(volumes_, wave.context.viewer) {}

  // Whether the light came by shadow rays, or from the lamps that paths have passed.
  enum class Rays : uint8_t { kShadow, kPath };
  // Adds what is left of the wave's `unblocked` light to its film, and empties that queue.
  void dim(Rays rays);

 private:
  using Walks = Lanes<ShadowWalk>;

  RayInfo info_of(PathId id) const;
  void start(int first);
  void collide(Walks& walks, Mask lanes);
  void march(Walks& walks, Mask lanes, Float random);
  void add(Mask lanes, const Lanes<QueuedShadow>& ray, const Color& transmittance);

  Wave& wave_;
  const VolumeTracker& tracker_;
  const Volumes& volumes_;
  VolumeSpans spans_;
  Rays rays_ = Rays::kShadow;
  Queue<ShadowWalk> walks_, next_walks_;
};

}  // namespace kiln::KILN_ISA
