#pragma once

// Rays and hits in the form that Embree takes and gives them.

#include "render/geometry/ray_caster.h"

namespace kiln::KILN_ISA {

using Packet = embree::Packet<kLanes>;
inline constexpr auto kNoGeometry = static_cast<int32_t>(RTC_INVALID_GEOMETRY_ID);

template <class Scalar>
KILN_INLINE Int load_bits(const Scalar* from) {
  return Int::load(reinterpret_cast<const int32_t*>(from));
}

struct alignas(64) RayPacket {
  Packet::RayHit packet;
  std::array<int32_t, kLanes> valid;

  KILN_INLINE RayPacket(const Ray& ray, Float start, Float length, Mask lanes, float farthest_origin) {
    auto& to = packet.ray;
    ray.origin.x.store(to.org_x);
    ray.origin.y.store(to.org_y);
    ray.origin.z.store(to.org_z);
    ray.direction.x.store(to.dir_x);
    ray.direction.y.store(to.dir_y);
    ray.direction.z.store(to.dir_z);
    start.store(to.tnear);
    ray.time.store(to.time);
    length.store(to.tfar);
    Uint(~0U).store(to.mask);
    as<Uint>(Int::lane_index()).store(to.id);
    Uint(0U).store(to.flags);
    // It also leaves out what is not finite.
    const Mask sound = (average(abs(ray.origin) + abs(ray.direction)) < farthest_origin / 3) & (length >= start);
    select(lanes & sound, Int(-1), 0).store(valid.data());
  }
};

// The candidate hits that Embree passes to a filter: a whole packet, or fewer where it has split one.
class Candidates {
 public:
  explicit Candidates(const RTCFilterFunctionNArguments& arguments)
      : rays_(arguments.ray), hits_(arguments.hit), count_(arguments.N), lanes_(bits(arguments.valid[0]) != 0) {}

  Mask lanes() const { return lanes_; }

  Hit hit() const {
    const Int instance = bits(RTCHitN_instID(hits_, count_, 0, 0));
    return {select(lanes_, select(instance == kNoGeometry, bits(RTCHitN_geomID(hits_, count_, 0)), instance), 0),
            select(lanes_, bits(RTCHitN_primID(hits_, count_, 0)), 0),
            {number(RTCHitN_u(hits_, count_, 0)), number(RTCHitN_v(hits_, count_, 0))},
            select(lanes_, number(RTCRayN_time(rays_, count_, 0)), 0.0F)};
  }
  Float distance() const { return number(RTCRayN_tfar(rays_, count_, 0)); }
  // The lanes that the rays were cast in.
  Int ids() const { return bits(RTCRayN_id(rays_, count_, 0)); }
  // For an instance, these three are in its mesh's space.
  Vec3 origin() const { return vector(RTCRayN_org_x(rays_, count_, 0)); }
  Vec3 direction() const { return vector(RTCRayN_dir_x(rays_, count_, 0)); }
  Vec3 normal() const { return vector(RTCHitN_Ng_x(hits_, count_, 0)); }

 private:
  template <class Scalar>
  KILN_INLINE Int bits(const Scalar& first) const {
    if (count_ == kLanes) return load_bits(&first);
    std::array<Scalar, kLanes> padded{};
    std::copy_n(&first, count_, padded.begin());
    return load_bits(padded.data());
  }
  KILN_INLINE Float number(const float& first) const { return as<Float>(bits(first)); }
  KILN_INLINE Vec3 vector(const float& x) const { return {number(x), number((&x)[count_]), number((&x)[2 * count_])}; }

  RTCRayN* rays_;
  RTCHitN* hits_;
  unsigned count_;
  Mask lanes_;
};

}  // namespace kiln::KILN_ISA
