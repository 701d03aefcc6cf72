#include "render/geometry/ray_caster.h"

#include "render/geometry/ray_packets.h"

namespace kiln::KILN_ISA {
namespace {

// The same for the same ray and triangle, since Embree may offer a hit twice.
Float chance_for(const Candidates& candidates, const Hit& hit) {
  Uint state = as<Uint>(hit.primitive) * 0x9e3779b9U + as<Uint>(hit.part);
  for (const Vec3& v : {candidates.origin(), candidates.direction()}) {
    state = mix_bits(state ^ (as<Uint>(v.x) + as<Uint>(v.y) * 0x85ebca6bU + as<Uint>(v.z) * 0xc2b2ae35U));
  }
  return to_unit(state);
}

// The values of the lanes that rays were cast in.
template <class Number>
KILN_INLINE Number of_rays(Number values, Int ids) {
  return gather(values.lanes().data(), ids & (kLanes - 1));
}

KILN_INLINE Vec3 of_rays(const Vec3& values, Int ids) {
  return {of_rays(values.x, ids), of_rays(values.y, ids), of_rays(values.z, ids)};
}

// Embree offers hits in any order, so some of those that a ray passed lie beyond its end. This empties the list.
Int take_nearer(std::vector<CastOptions::PassedCutout>& passed, Float end) {
  std::array<int32_t, kLanes> counts{};
  const auto ends = end.lanes();
  for (const auto& [lane, distance] : passed) counts[lane] += distance < ends[lane] ? 1 : 0;
  passed.clear();
  return Int::load(counts.data());
}

}  // namespace

struct RayCaster::Context : embree::Context {
  const RayCaster* caster;
  Kind kind;
  const Ray* ray;
  const CastOptions* options;
  std::array<int32_t, kLanes>* met = nullptr;             // the flags of the parts that shadow rays pass
  std::array<int32_t, kLanes>* crossings_left = nullptr;  // to each shadow ray

  // Whether these rays cannot meet the parts at all.
  KILN_INLINE Mask is_hidden(const Candidates& candidates, Int part, Int part_flags) const {
    const Geometry& geometry = caster->geometry_;
    Mask hidden = kind == Kind::kCamera ? has_flag(part_flags, Part::kSingleSided) &
                                              (dot(candidates.normal(), candidates.direction()) > 0.0F)
                                        : has_flag(part_flags, Part::kCameraOnly);
    if ((geometry.any_flags & Part::kHidden) != 0) {
      Int visibility = kind == Kind::kCamera ? kCameraRay : kShadowRay;
      if (kind == Kind::kScattered) visibility = of_rays(options->visibility, candidates.ids());
      hidden |= (part_flags >> Part::kHiddenShift & visibility) != 0;
    }
    if ((geometry.any_flags & Part::kLinked) != 0 && options->sets_of_part != nullptr) {
      const Int blockers = of_rays(options->blockers, candidates.ids());
      hidden |= (blockers != 0) & ((gather(options->sets_of_part, part) & blockers) == 0);
    }
    return hidden;
  }
};

RayCaster::RayCaster(const Geometry& geometry, const Materials& materials, SharedTrees* shared)
    : geometry_(geometry), materials_(materials), accelerator_(geometry, Isa::KILN_ISA, filter, shared) {}

KILN_INLINE Mask RayCaster::passes_cutouts(const Context& context, const Hit& hit, Int ids, Float chance,
                                           Mask lanes) const {
  const SurfaceReader reader(geometry_, hit);
  Mask passes = Mask::every(false);
  const auto test = [&](const TexturePoint& point) {
    for_each_distinct(reader.material(), lanes,
                      [&](int index, Mask own) { passes |= own & (chance >= materials_[index]->opacity(point)); });
  };
  Surface surface;
  if (any(lanes & has_flag(reader.flags(), Part::kUsesGraph))) {
    reader.read(surface, of_rays(context.ray->origin, ids), of_rays(context.ray->direction, ids));
    const HitPoint point(geometry_, reader, surface, lanes, {}, {.viewer = context.options->viewer});
    test(surface);
  } else {
    reader.read(static_cast<TexturePoint&>(surface));
    test(surface);
  }
  return passes;
}

void RayCaster::filter(const RTCFilterFunctionNArguments* arguments) {
  const auto& context = *static_cast<const Context*>(arguments->context);
  const Geometry& geometry = context.caster->geometry_;
  const Candidates candidates(*arguments);
  Hit hit = candidates.hit();
  const auto let_pass = [&](Mask lanes) {
    for_each_lane(Int::lane_index(), lanes & candidates.lanes(), [&](int lane) { arguments->valid[lane] = 0; });
  };
  if (context.kind == Kind::kInside) {
    let_pass(object_of(geometry, hit.part) != object_of(geometry, of_rays(context.options->inside, candidates.ids())));
    return;
  }
  const Int flags = gather_records(geometry.parts.data(), hit.part).flags;

  const Mask is_absent = context.is_hidden(candidates, hit.part, flags);
  Mask passes = is_absent;
  if (context.kind == Kind::kShadow) {
    for (const Part::Flag flag : {Part::kGlass, Part::kTinted}) {
      const Mask meets = candidates.lanes() & has_flag(flags, flag) & !passes;
      if (any(meets)) for_each_lane(candidates.ids(), meets, [&](int lane) { (*context.met)[lane] |= flag; });
      passes |= meets;
    }
  } else if (context.kind == Kind::kToGlass || context.kind == Kind::kToTinted) {
    passes |= !has_flag(flags, context.kind == Kind::kToGlass ? Part::kGlass : Part::kTinted);
  } else if (context.kind == Kind::kToFace) {
    return;
  }
  const Mask undecided = candidates.lanes() & has_flag(flags, Part::kSeeThrough) & !passes;
  if (context.kind != Kind::kProbe && any(undecided)) {
    if ((geometry.any_flags & Part::kRound) != 0)
      hit.weights = weights_on_round(geometry, hit, candidates.normal(), undecided);
    const std::optional<float>& least = context.options->least_opacity;
    const Float chance = least ? *least : chance_for(candidates, hit);
    passes |= context.caster->passes_cutouts(context, hit, candidates.ids(), chance, undecided);
  }
  let_pass(passes);

  if (context.kind == Kind::kShadow) {
    // As in Cycles, a shadow ray may cross any number of strands.
    const Mask crosses = candidates.lanes() & passes & !is_absent & has_flag(flags, Part::kSeeThrough | Part::kTinted) &
                         !has_flag(flags, Part::kRound);
    const auto ids = candidates.ids().lanes();
    for_each_lane(Int::lane_index(), crosses, [&](int lane) {
      if ((*context.crossings_left)[ids[lane]]-- <= 0) arguments->valid[lane] = -1;
    });
  } else if (context.options->passed_cutouts != nullptr) {
    const auto ids = candidates.ids().lanes();
    const auto distances = candidates.distance().lanes();
    for_each_lane(Int::lane_index(), passes & undecided,
                  [&](int lane) { context.options->passed_cutouts->push_back({ids[lane], distances[lane]}); });
  }
}

RayCaster::Result RayCaster::intersect(const Ray& ray, Mask lanes, Kind kind, Float length,
                                       const CastOptions& options) const {
  RayPacket rays(ray, options.start, length, lanes, geometry_.farthest_origin);
  auto& hit = rays.packet.hit;
  Uint(RTC_INVALID_GEOMETRY_ID).store(hit.geomID);
  Uint(RTC_INVALID_GEOMETRY_ID).store(hit.instID[0]);
  const bool camera = kind == Kind::kCamera;
  // These must see every part, and not just those that have a filter of their own.
  const bool filters_all = kind == Kind::kInside || (camera && (geometry_.any_flags & Part::kSingleSided) != 0) ||
                           (kind == Kind::kToTinted && (geometry_.any_flags & Part::kGlass) != 0) ||
                           (kind == Kind::kToGlass && (geometry_.any_flags & Part::kTinted) != 0);
  Context context{{}, this, kind, &ray, &options};

  for (RTCScene scene : accelerator_.scenes()) {
    embree::cast(Packet::kIntersect, rays.valid.data(), scene, &rays.packet, context,
                 {.coherent = camera, .filter = filters_all ? filter : nullptr});
  }

  const Int geometry = load_bits(hit.geomID);
  const Int instance = load_bits(hit.instID[0]);
  const Mask found = geometry != kNoGeometry;
  const Float distance = Float::load(rays.packet.ray.tfar);
  Hit nearest{select(found, select(instance == kNoGeometry, geometry, instance), 0),
              select(found, load_bits(hit.primID), 0),
              {select(found, Float::load(hit.u), 0.0F), select(found, Float::load(hit.v), 0.0F)},
              ray.time};
  if ((geometry_.any_flags & Part::kRound) != 0) {
    const Vec3 normal(Float::load(hit.Ng_x), Float::load(hit.Ng_y), Float::load(hit.Ng_z));
    nearest.weights = weights_on_round(geometry_, nearest, normal, found);
  }
  return {found, nearest, distance,
          options.passed_cutouts != nullptr ? take_nearer(*options.passed_cutouts, distance) : 0};
}

// A decal may lie very near its wall, so the step is as short as can be. It is longer only where rounding has found the
// same triangle again.
RayCaster::Result RayCaster::intersect_past(const Result& last, const Ray& ray, Mask lanes, Kind kind, Float length,
                                            CastOptions options) const {
  options.start = fma(last.distance, 1.0F + 0x1p-22F, 1e-30F);
  const Result next = intersect(ray, lanes, kind, length, options);
  Mask again = next.found & (next.hit.part == last.hit.part) & (next.hit.primitive == last.hit.primitive);
  if (!any(again)) return next;
  // A sphere or a strand counts once, as in Cycles, unless it is glass with a far side.
  const Int flags = gather_records(geometry_.parts.data(), next.hit.part).flags;
  again &=
      !(has_flag(flags, Part::kRound) & has_flag(flags, Part::kGlass) & (next.distance > last.distance * 1.00001F));
  options.start = select(again, next.distance * (1.0F + 0x1p-19F), options.start);
  return intersect(ray, lanes, kind, length, options);
}

KILN_INLINE Mask RayCaster::occluded(const Ray& ray, Float length, Mask lanes, Context& context) const {
  RayPacket rays(ray, 0.0F, length, lanes, geometry_.farthest_origin);
  // Never as coherent rays: Embree 3.13 can then loop for ever among instances.
  for (RTCScene scene : accelerator_.scenes()) {
    embree::cast(Packet::kOccluded, rays.valid.data(), scene, &rays.packet.ray, context, {});
  }
  // Embree marks a blocked ray with a length of minus infinity.
  return lanes & !(Float::load(rays.packet.ray.tfar) >= 0.0F);
}

RayCaster::Shadow RayCaster::cast_shadow(const Ray& ray, Float length, Mask lanes, const CastOptions& options) const {
  std::array<int32_t, kLanes> met{};
  std::array<int32_t, kLanes> crossings_left = options.most_crossings.lanes();
  Context context{{}, this, Kind::kShadow, &ray, &options, &met, &crossings_left};
  const Mask blocked = occluded(ray, length, lanes, context);
  const Int flags = Int::load(met.data());
  return {lanes & !blocked, has_flag(flags, Part::kGlass), has_flag(flags, Part::kTinted)};
}

Mask RayCaster::is_blocked(const Ray& ray, Float length, Mask lanes) const {
  const CastOptions options;
  Context context{{}, this, Kind::kProbe, &ray, &options};
  return occluded(ray, length, lanes, context);
}

}  // namespace kiln::KILN_ISA
