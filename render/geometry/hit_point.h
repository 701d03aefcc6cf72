#pragma once

#include "core/rect.h"
#include "render/geometry/surface_reader.h"
#include "render/integrator/sampler.h"
#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

class RayCaster;

// The frame that a point is shaded for.
struct Viewer {
  Camera camera;
  Size frame;
};

// What PointQueries gives for a frame, if there is one.
Transform camera_transform(const Viewer* viewer);
Vec2 window_place(const Viewer* viewer, const Vec3& position);

// Answers a shader graph's questions about hits. While it lasts, their Surface has a shading point. All that it is
// given must outlive it.
class HitPoint final : public PointQueries {
 public:
  // Light that is sampled directly, and the test of a cutout, lack some of these.
  struct Surroundings {
    const Viewer* viewer = nullptr;
    // For the rays that graphs cast themselves.
    const RayCaster* caster = nullptr;
    const Sampler* sampler = nullptr;
    uint32_t dimension = 0;
    // The angle that a ray stands for, beyond its pixel's.
    Float spread = 0.0F;
  };
  HitPoint(const Geometry& geometry, const SurfaceReader& reader, Surface& surface, Mask lanes, const RayInfo& ray,
           const Surroundings& surroundings);
  HitPoint(const HitPoint&) = delete;
  HitPoint& operator=(const HitPoint&) = delete;

  AttributeSample attribute(int32_t id, const Vec2& weights) const override;
  AttributeSample object_attribute(int32_t id) const override;
  Transform object_to_world() const override;
  std::array<Vec3, 3> corners() const override;
  RoundPoint round_point() const override { return reader_.round_point(); }
  Transform camera_to_world() const override;
  Vec2 to_window(const Vec3& position) const override;
  ProbeHit cast(const Vec3* origin, const Vec3& direction, Float length, Mask lanes, Probe probe) const override;
  Vec2 random(int index, int count) const override;

 private:
  AttributeSample stored_attribute(int32_t id, const Vec2& weights) const;

  const Geometry& geometry_;
  const SurfaceReader& reader_;
  const Surface& surface_;
  Surroundings surroundings_;
  ShadingPoint point_;
};

}  // namespace kiln::KILN_ISA
