#include <tbb/parallel_for.h>

#include "core/tiling.h"
#include "render/integrator/camera_rays.h"
#include "render/integrator/path_tracer.h"

namespace kiln::KILN_ISA {

Image trace_surface_passes(const World& world, const Camera& camera, Size frame, const Rect& region) {
  Camera pinhole = camera;
  pinhole.aperture_radius = 0;
  // These passes are sharp, and show the middle of the exposure.
  constexpr float kTime = 0.5F;
  // A hit can depend on the rest of its packet, so packets start at fixed columns of the frame.
  const int left = floor_divide(region.x, kLanes) * kLanes;
  Image wide(Rect::between(left, region.y, region.right(), region.bottom()), 5);
  tbb::parallel_for(region.y, region.bottom(), [&](int y) {
    for (int x = left; x < region.right(); x += kLanes) {
      const Vec2 centre{Float::lane_index() + (static_cast<float>(x) + 0.5F), static_cast<float>(y) + 0.5F};
      const Ray ray = camera_ray(pinhole, frame, centre, {}, kTime);
      const RayRange range = clipped_range(pinhole, ray.direction, kTime);
      const RayCaster::Result result = world.caster().intersect(ray, sees_anything(ray), RayCaster::Kind::kCamera,
                                                                range.end, {.start = range.start});
      if (!any(result.found)) continue;
      Surface surface;
      SurfaceReader(world.geometry(), result.hit).read(surface, ray.origin, ray.direction);
      const std::array<Float, 5> passes{result.distance * depth_along(pinhole, ray.direction, kTime), surface.normal.x,
                                        surface.normal.y, surface.normal.z, to_float(result.hit.part + 1)};
      for (int pass = 0; pass < std::ssize(passes); ++pass)
        select(result.found, passes[pass], 0.0F).store(wide.cell(pass, x, y));
    }
  });
  Image image(region, wide.channels());
  image.paste(wide);
  return image;
}

}  // namespace kiln::KILN_ISA
