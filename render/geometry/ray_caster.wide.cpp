#include "render/geometry/ray_caster.h"

namespace kiln::KILN_ISA {
namespace {

using Packet = embree::Packet<kLanes>;
constexpr auto kNone = static_cast<int32_t>(RTC_INVALID_GEOMETRY_ID);

template <class Scalar>
KILN_INLINE Int load_bits(const Scalar* from) {
  return Int::load(reinterpret_cast<const int32_t*>(from));
}

struct alignas(64) Rays {
  Packet::RayHit packet;
  std::array<int32_t, kLanes> valid;

  KILN_INLINE Rays(const Ray& ray, Float length, Mask lanes, float farthest_origin) {
    auto& to = packet.ray;
    ray.origin.x.store(to.org_x);
    ray.origin.y.store(to.org_y);
    ray.origin.z.store(to.org_z);
    ray.direction.x.store(to.dir_x);
    ray.direction.y.store(to.dir_y);
    ray.direction.z.store(to.dir_z);
    Float(0.0F).store(to.tnear);
    Float(0.0F).store(to.time);
    length.store(to.tfar);
    Uint(~0U).store(to.mask);
    as<Uint>(Int::lane_index()).store(to.id);
    Uint(0U).store(to.flags);
    // It also leaves out what is not finite.
    const Mask sound = (average(abs(ray.origin) + abs(ray.direction)) < farthest_origin / 3) & (length >= 0.0F);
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
    return {select(lanes_, select(instance == kNone, bits(RTCHitN_geomID(hits_, count_, 0)), instance), 0),
            select(lanes_, bits(RTCHitN_primID(hits_, count_, 0)), 0),
            {number(RTCHitN_u(hits_, count_, 0)), number(RTCHitN_v(hits_, count_, 0))}};
  }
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

// The same for the same ray and triangle, since Embree may offer a hit twice.
Float chance_for(const Candidates& candidates, const Hit& hit) {
  Uint state = as<Uint>(hit.primitive) * 0x9e3779b9U + as<Uint>(hit.part);
  for (const Vec3& v : {candidates.origin(), candidates.direction()}) {
    state = mix_bits(state ^ (as<Uint>(v.x) + as<Uint>(v.y) * 0x85ebca6bU + as<Uint>(v.z) * 0xc2b2ae35U));
  }
  return to_unit(state);
}

}  // namespace

struct RayCaster::Context : embree::Context {
  const RayCaster* caster;
  Kind kind;
  std::array<int32_t, kLanes>* meets_glass = nullptr;
};

RayCaster::RayCaster(const Geometry& geometry, const Materials& materials)
    : geometry_(geometry), materials_(materials), accelerator_(geometry, Isa::KILN_ISA, filter) {}

void RayCaster::filter(const RTCFilterFunctionNArguments* arguments) {
  const auto& context = *static_cast<const Context*>(arguments->context);
  const Geometry& geometry = context.caster->geometry_;
  const Candidates candidates(*arguments);
  const Hit hit = candidates.hit();
  const Int flags = gather_records(geometry.parts.data(), hit.part).flags;

  Mask passes = context.kind == Kind::kCamera
                    ? has_flag(flags, Part::kSingleSided) & (dot(candidates.normal(), candidates.direction()) > 0.0F)
                    : has_flag(flags, Part::kCameraOnly);
  const Mask glass = has_flag(flags, Part::kGlass);
  if (context.kind == Kind::kShadow) {
    for_each_lane(candidates.ids(), candidates.lanes() & glass & !passes,
                  [&](int lane) { (*context.meets_glass)[lane] = 1; });
    passes |= glass;
  } else if (context.kind == Kind::kToGlass) {
    passes |= !glass;
  } else if (context.kind == Kind::kToFace) {
    return;
  }
  const Mask undecided = candidates.lanes() & has_flag(flags, Part::kSeeThrough) & !passes;
  if (any(undecided)) {
    const SurfaceReader reader(geometry, hit);
    TexturePoint point;
    reader.read(point);
    const Float chance = chance_for(candidates, hit);
    for_each_distinct(reader.material(), undecided, [&](int index, Mask lanes) {
      passes |= lanes & (chance >= context.caster->materials_[index]->opacity(point));
    });
  }
  for_each_lane(Int::lane_index(), passes & candidates.lanes(), [&](int lane) { arguments->valid[lane] = 0; });
}

RayCaster::Result RayCaster::intersect(const Ray& ray, Mask lanes, Kind kind, Float length) const {
  Rays rays(ray, length, lanes, geometry_.farthest_origin);
  auto& hit = rays.packet.hit;
  Uint(RTC_INVALID_GEOMETRY_ID).store(hit.geomID);
  Uint(RTC_INVALID_GEOMETRY_ID).store(hit.instID[0]);
  const bool camera = kind == Kind::kCamera;
  const bool culls = camera && (geometry_.any_flags & Part::kSingleSided) != 0;
  Context context{{}, this, kind};

  embree::cast(Packet::kIntersect, rays.valid.data(), accelerator_.scene(), &rays.packet, context,
               {.coherent = camera, .filter = culls ? filter : nullptr});

  const Int geometry = load_bits(hit.geomID);
  const Int instance = load_bits(hit.instID[0]);
  const Mask found = geometry != kNone;
  return {found,
          {select(found, select(instance == kNone, geometry, instance), 0),
           select(found, load_bits(hit.primID), 0),
           {select(found, Float::load(hit.u), 0.0F), select(found, Float::load(hit.v), 0.0F)}},
          Float::load(rays.packet.ray.tfar)};
}

RayCaster::Shadow RayCaster::cast_shadow(const Ray& ray, Float length, Mask lanes) const {
  Rays rays(ray, length, lanes, geometry_.farthest_origin);
  std::array<int32_t, kLanes> meets_glass{};
  Context context{{}, this, Kind::kShadow, &meets_glass};
  // Never as coherent rays: Embree 3.13 can then loop for ever among instances.
  embree::cast(Packet::kOccluded, rays.valid.data(), accelerator_.scene(), &rays.packet.ray, context, {});
  // Embree marks a blocked ray with a length of minus infinity.
  return {lanes & (Float::load(rays.packet.ray.tfar) >= 0.0F), Int::load(meets_glass.data()) != 0};
}

}  // namespace kiln::KILN_ISA
