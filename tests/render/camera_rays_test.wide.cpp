#include "render/integrator/camera_rays.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/check.h"
#include "job/staging/projection.h"

namespace kiln::KILN_ISA {
namespace {

RC_GTEST_PROP(CameraRays, LandWhereTheirPixelIsInTheWindow, ()) {
  const auto share = [] { return static_cast<float>(*rc::gen::resize(100, rc::gen::inRange(300, 700))) / 1000; };
  const Size frame{48, 32};
  const Vec2 at{share() * 48, share() * 32};
  for (const Declaration* type : panorama_family()) {
    Value written = Value::object({{"type", std::string(type->name)}});
    if (type->name == "fisheye_lens_polynomial") written = written.with("polynomial", Value::list({0, 4, 0.1}));
    Camera camera;
    JobPanorama::from_stored(check_variant(panorama_family, written)).project({.sensor_size = 36}, 1.5, camera);
    camera.shift.x += share() / 10;
    const Ray ray = camera_ray(camera, frame, at, {});
    const Vec2 window = window_point(camera, frame, ray.direction * 3.0F);
    RC_ASSERT(all(abs(window.x * 48.0F - at.x) + abs((1.0F - window.y) * 32.0F - at.y) < 0.01F));
  }
}

}  // namespace
}  // namespace kiln::KILN_ISA
