#include "render/passes/surface_passes.h"

#include <tbb/parallel_for.h>

#include "core/tiling.h"
#include "render/integrator/camera_rays.h"
#include "scene/render_passes.h"

namespace kiln::KILN_ISA {
namespace {

// These passes are sharp, and show the middle of the exposure.
constexpr float kTime = 0.5F;

// `read(ray, result, surface)` returns an array of the channels.
template <int kChannels, class Read>
Image trace_centres(const World& world, const Viewer& viewer, const Rect& region, const Read& read) {
  Camera pinhole = viewer.camera;
  pinhole.aperture_radius = 0;
  // A hit can depend on the rest of its packet, so packets start at fixed columns of the frame.
  const int left = floor_divide(region.x, kLanes) * kLanes;
  Image wide(Rect::between(left, region.y, region.right(), region.bottom()), kChannels);
  tbb::parallel_for(region.y, region.bottom(), [&](int y) {
    for (int x = left; x < region.right(); x += kLanes) {
      const Vec2 centre{Float::lane_index() + (static_cast<float>(x) + 0.5F), static_cast<float>(y) + 0.5F};
      const Ray ray = camera_ray(pinhole, viewer.frame, centre, {}, kTime);
      const RayRange range = clipped_range(pinhole, ray.direction, kTime);
      const RayCaster::Result result = world.caster().intersect(ray, sees_anything(ray), RayCaster::Kind::kCamera,
                                                                range.end, {.start = range.start});
      if (!any(result.found)) continue;
      Surface surface;
      SurfaceReader(world.geometry(), result.hit).read(surface, ray.origin, ray.direction);
      const std::array<Float, kChannels> passes = read(ray, result, surface);
      for (int pass = 0; pass < kChannels; ++pass)
        select(result.found & is_finite(passes[pass]), passes[pass], 0.0F).store(wide.cell(pass, x, y));
    }
  });
  Image image(region, kChannels);
  image.paste(wide);
  return image;
}

// In pixels, with y up.
Vec2 pixel_of(const Camera& camera, Size frame, const Vec3& position) {
  const Vec2 place = window_point(camera, frame, position);
  return {place.x * static_cast<float>(frame.width), place.y * static_cast<float>(frame.height)};
}

}  // namespace

Image trace_surface_passes(const World& world, const Viewer& viewer, const Rect& region) {
  return trace_centres<5>(world, viewer, region, [&](const Ray& ray, const auto& result, const Surface& surface) {
    return std::array<Float, 5>{result.distance * depth_along(viewer.camera, ray.direction, kTime), surface.normal.x,
                                surface.normal.y, surface.normal.z, to_float(result.hit.part + 1)};
  });
}

// Motion is as in Blender's Vector pass: from now to the frame before, and from the frame after to now.
Image trace_geometry_passes(const World& world, const Viewer& viewer, std::span<const NeighbourFrame> neighbours,
                            const Rect& region) {
  const auto read = [&](const Ray& /*ray*/, const RayCaster::Result& result, const Surface& surface) {
    const Vec3& position = surface.position;
    std::array<Float, kGeometryChannels> passes{position.x, position.y, position.z, surface.uv.x, 1.0F - surface.uv.y,
                                                1.0F,       0.0F,       0.0F,       0.0F,         0.0F};
    for (size_t index = 0; index < neighbours.size(); ++index) {
      const NeighbourFrame& other = neighbours[index];
      const Vec2 now = pixel_of(viewer.camera, viewer.frame, position);
      const Vec2 then = pixel_of(other.camera(), viewer.frame, other.position_of(result.hit, position, result.found));
      passes[kMotionChannel + 2 * index] = index == 0 ? then.x - now.x : now.x - then.x;
      passes[kMotionChannel + 2 * index + 1] = index == 0 ? then.y - now.y : now.y - then.y;
    }
    return passes;
  };
  return trace_centres<kGeometryChannels>(world, viewer, region, read);
}

}  // namespace kiln::KILN_ISA
