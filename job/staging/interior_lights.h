#pragma once

#include <optional>
#include <span>
#include <vector>

#include "job/staging/light_meter.h"

namespace kiln {

// A round soft light inside a room. It moves with the room, which may be a train or stand on a turntable.
struct InteriorLight {
  Softbox softbox;
  double radiance = 1;
  // The room is this instance of this part, which had this transform.
  const MeshPart* room = nullptr;
  size_t instance = 0;
  glm::dmat4 room_transform{1};

  PlacedLight among(std::span<const PlacedPart> parts) const;
};

// The studio's light comes from all around, so walls and a roof keep it out. This meters what a camera sees with a
// few paths, and adds lights where most of that is dark.
class InteriorLighting {
 public:
  InteriorLighting(std::span<const Value> materials, const MeshPart* floor, double aspect, int bounces);

  // Adds what one moment needs, beyond the lights of earlier ones.
  void light(std::span<const PlacedPart> parts, const PlacedCamera& camera);

  const std::vector<InteriorLight>& lights() const { return lights_; }

 private:
  bool may_see_inside(std::span<const PlacedPart> parts, const PlacedCamera& camera);

  LightMeter::Settings settings_;
  std::optional<bool> is_inside_out_;
  std::optional<ProbeCaster> caster_;
  std::vector<InteriorLight> lights_;
};

}  // namespace kiln
