#pragma once

// Embree 3 and 4 behind one set of names.

#if __has_include(<embree4/rtcore.h>)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include <memory>
#include <type_traits>

namespace kiln::embree {

struct Release {
  void operator()(RTCDevice device) const { rtcReleaseDevice(device); }
  void operator()(RTCScene scene) const { rtcReleaseScene(scene); }
  void operator()(RTCGeometry geometry) const { rtcReleaseGeometry(geometry); }
};
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

template <int Lanes>
struct Packet;
template <>
struct Packet<4> {
  using RayHit = RTCRayHit4;
  static constexpr auto kIntersect = rtcIntersect4;
  static constexpr auto kOccluded = rtcOccluded4;
};
template <>
struct Packet<8> {
  using RayHit = RTCRayHit8;
  static constexpr auto kIntersect = rtcIntersect8;
  static constexpr auto kOccluded = rtcOccluded8;
};
template <>
struct Packet<16> {
  using RayHit = RTCRayHit16;
  static constexpr auto kIntersect = rtcIntersect16;
  static constexpr auto kOccluded = rtcOccluded16;
};

// A query runs `filter`, if there is one, on every candidate hit in a scene built with kQueryFilterFlag. Filters
// receive the Context, so a caller can derive from it to pass them more.
struct Query {
  bool coherent = false;
  RTCFilterFunctionN filter = nullptr;
};

#if RTC_VERSION_MAJOR >= 4
using Context = RTCRayQueryContext;
inline constexpr RTCSceneFlags kQueryFilterFlag = RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS;

template <class Rays, class Arguments>
void cast(void (*function)(const int*, RTCScene, Rays*, Arguments*), const int* valid, RTCScene scene, Rays* rays,
          Context& context, const Query& query) {
  rtcInitRayQueryContext(&context);
  Arguments arguments{};
  arguments.flags = static_cast<RTCRayQueryFlags>((query.coherent ? RTC_RAY_QUERY_FLAG_COHERENT : 0) |
                                                  (query.filter ? RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER : 0));
  arguments.feature_mask = RTC_FEATURE_FLAG_ALL;
  arguments.context = &context;
  arguments.filter = query.filter;
  function(valid, scene, rays, &arguments);
}

inline void intersect(RTCScene scene, RTCRayHit& ray) { rtcIntersect1(scene, &ray); }
#else
using Context = RTCIntersectContext;
inline constexpr RTCSceneFlags kQueryFilterFlag = RTC_SCENE_FLAG_CONTEXT_FILTER_FUNCTION;

template <class Rays>
void cast(void (*function)(const int*, RTCScene, Context*, Rays*), const int* valid, RTCScene scene, Rays* rays,
          Context& context, const Query& query) {
  rtcInitIntersectContext(&context);
  context.flags = query.coherent ? RTC_INTERSECT_CONTEXT_FLAG_COHERENT : RTC_INTERSECT_CONTEXT_FLAG_INCOHERENT;
  context.filter = query.filter;
  function(valid, scene, &context, rays);
}

inline void intersect(RTCScene scene, RTCRayHit& ray) {
  Context context;
  rtcInitIntersectContext(&context);
  rtcIntersect1(scene, &context, &ray);
}
#endif

}  // namespace kiln::embree
