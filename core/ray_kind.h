#pragma once

#include <cstdint>

namespace kiln {

// What a ray is for, or how the surface before it scattered it. A ray is of several kinds at once, as in Cycles: one
// that passes through clear glass is glossy, singular and transmitted.
enum RayKind : int32_t {  // NOLINT(performance-enum-size): it fills a lane.
  kCameraRay = 1,
  kShadowRay = 2,
  kDiffuseRay = 4,
  kGlossyRay = 8,
  kTransmissionRay = 16,
  kVolumeRay = 32,
  kSingularRay = 64,
  kReflectionRay = 128,
  kSubsurfaceRay = 256,  // it goes under the surface, and no shader sees it
};

// The kinds that an object or a light can be hidden from. For this, a transmitted ray is neither diffuse nor glossy.
inline constexpr int32_t kVisibilityKinds = kSingularRay - 1;

}  // namespace kiln
