#include "render/geometry/hit_point.h"

#include "render/integrator/camera_rays.h"

namespace kiln::KILN_ISA {

KILN_RECORD(AttributeSlot, id, first_value, of_strands, unused);

HitPoint::HitPoint(const Geometry& geometry, const SurfaceReader& reader, Surface& surface, Mask lanes,
                   const RayInfo& ray, const Surroundings& surroundings)
    : geometry_(geometry),
      reader_(reader),
      surface_(surface),
      surroundings_(surroundings),
      point_{.lanes = lanes,
             // The sum turns -0 into 0, which white noise tells apart.
             .position = to_z_up(surface.position) + Vec3(0.0F),
             .normal = to_z_up(surface.normal),
             .face_normal = to_z_up(surface.face_normal),
             .backfacing = !surface.front,
             .view = to_z_up(surface.view),
             .weights = reader.weights(),
             .ray = ray,
             .queries = this} {
  point_.ray.length = surface.distance;
  if (const Viewer* viewer = surroundings.viewer) {
    // The way from the camera to the ray's origin is taken to be straight.
    const Vec3 origin = fma(surface.view, surface.distance, surface.position);
    const Float travelled = length(origin - viewer->camera.transform[3]) + surface.distance;
    point_.footprint = pixel_width(viewer->camera, viewer->frame, travelled);
    point_.blur = fma(surroundings.spread, surface.distance, point_.footprint);
    if (const Mask from_camera = ray.is(kCameraRay); any(from_camera)) {
      point_.ray.length -= select(from_camera, clipped_range(viewer->camera, -surface.view, reader.time()).start, 0.0F);
    }
  }
  surface.shading_point = &point_;
}

AttributeSample HitPoint::attribute(int32_t id, const Vec2& weights) const {
  const Mask every = Mask::every(true);
  if (id == attribute_id(kUvAttribute)) {
    const Vec2 uv = reader_.uv_at(weights);
    return {{uv.x, 1.0F - uv.y, 0.0F}, 1.0F, every};
  }
  if (id == attribute_id(kColorAttribute)) {
    const Quad color = reader_.color_at(weights);
    if (!reader_.has_round()) return {color.xyz, color.w, every};
    const AttributeSample own = stored_attribute(id, weights);
    return {select(own.found, own.value, color.xyz), select(own.found, own.alpha, color.w), every};
  }
  return stored_attribute(id, weights);
}

AttributeSample HitPoint::stored_attribute(int32_t id, const Vec2& weights) const {
  const Lanes<PartObject> object = gather_records(geometry_.objects.data(), reader_.part());
  AttributeSample sample;
  Int first_value = 0;
  Mask of_strands = sample.found;
  for (int nth = 0;; ++nth) {
    const Mask searching = point_.lanes & !sample.found & (object.attributes > nth);
    if (!any(searching)) break;
    const Lanes<AttributeSlot> slot =
        gather_records(geometry_.attribute_slots.data(), select(searching, object.first_attribute + nth, 0));
    const Mask is_it = searching & (slot.id == id);
    first_value = select(is_it, slot.first_value, first_value);
    sample.found |= is_it;
    of_strands |= is_it & (slot.of_strands != 0);
  }
  if (!any(sample.found)) return sample;
  const auto corner = [&](int i) {
    const Int index = first_value + select(of_strands, reader_.round_index(), reader_.vertex(i) - object.first_vertex);
    return gather_records(geometry_.attribute_values.data(), select(sample.found, index, 0));
  };
  // From edges, so that a value which the corners share comes out exact.
  const Quad first = corner(0);
  const Quad second = corner(1);
  const Quad third = corner(2);
  sample.value = fma(second.xyz - first.xyz, weights.x, fma(third.xyz - first.xyz, weights.y, first.xyz));
  sample.alpha = fma(second.w - first.w, weights.x, fma(third.w - first.w, weights.y, first.w));
  return sample;
}

AttributeSample HitPoint::object_attribute(int32_t id) const {
  const auto values = geometry_.object_attributes.find(id);
  if (values == geometry_.object_attributes.end()) return {};
  const Int object = gather_records(geometry_.objects.data(), reader_.part()).object;
  const Mask found = object >= 0;
  const Quad value = gather_records(values->second.data(), max(object, 0));
  return {select(found, value.xyz, Vec3(0.0F)), select(found, value.w, 0.0F), found};
}

Transform HitPoint::object_to_world() const {
  const auto [x, y, z] = reader_.object_rows();
  return {to_z_up({x.xyz.x, y.xyz.x, z.xyz.x}), to_z_up({x.xyz.y, y.xyz.y, z.xyz.y}),
          to_z_up({x.xyz.z, y.xyz.z, z.xyz.z}), to_z_up({x.w, y.w, z.w})};
}

std::array<Vec3, 3> HitPoint::corners() const {
  const auto [corner, first_edge, second_edge, handedness] = reader_.triangle();
  return {to_z_up(corner), to_z_up(corner + first_edge), to_z_up(corner + second_edge)};
}

Transform HitPoint::camera_to_world() const { return camera_transform(surroundings_.viewer); }

Vec2 HitPoint::to_window(const Vec3& position) const { return window_place(surroundings_.viewer, position); }

Transform camera_transform(const Viewer* viewer) {
  if (viewer == nullptr) return {};
  const glm::mat4x3& axes = viewer->camera.transform;
  return {to_z_up(axes[0]), to_z_up(axes[1]), to_z_up(axes[2]), to_z_up(axes[3])};
}

Vec2 window_place(const Viewer* viewer, const Vec3& position) {
  return viewer != nullptr ? window_point(viewer->camera, viewer->frame, to_y_up(position)) : Vec2{0.5F, 0.5F};
}

ProbeHit HitPoint::cast(const Vec3* origin, const Vec3& direction, Float length, Mask lanes, Probe probe) const {
  const RayCaster* caster = surroundings_.caster;
  if (caster == nullptr) return {};
  const Vec3 along = to_y_up(direction);
  const Ray ray{origin != nullptr ? to_y_up(*origin) : surface_.start(along), along, reader_.time()};
  if (probe == Probe::kAnyHit) return {.found = caster->is_blocked(ray, length, lanes)};

  ProbeHit nearest;
  constexpr auto kKind = RayCaster::Kind::kProbe;
  RayCaster::Result result;
  for (int faces = 0; faces < kMostCrossings && any(lanes); ++faces) {
    result = faces == 0 ? caster->intersect(ray, lanes, kKind, length)
                        : caster->intersect_past(result, ray, lanes, kKind, length);
    const Mask own = object_of(geometry_, result.hit.part) == object_of(geometry_, reader_.part());
    const Mask stops = result.found & (own | Mask::every(probe == Probe::kNearest));
    lanes = result.found & !stops;
    if (!any(stops)) continue;
    Surface there;
    SurfaceReader(geometry_, result.hit).read(there, ray.origin, ray.direction);
    const Float side = select(there.front, Float(1.0F), -1.0F);
    nearest = {nearest.found | stops, nearest.own_object | (stops & own),
               select(stops, result.distance, nearest.distance),
               select(stops, to_z_up(there.normal) * side, nearest.normal),
               select(stops, to_z_up(there.face_normal) * side, nearest.face_normal)};
  }
  return nearest;
}

// A lattice, shifted by the path's own sample.
Vec2 HitPoint::random(int index, int count) const {
  const Sampler* sampler = surroundings_.sampler;
  const Vec2 shift = sampler != nullptr ? sampler->pair(surroundings_.dimension) : Vec2{0.5F, 0.5F};
  const auto step = static_cast<float>(index);
  return {(shift.x + step) * (kBelowOne / static_cast<float>(count)),
          fract(shift.y + step * std::numbers::phi_v<float>)};
}

}  // namespace kiln::KILN_ISA
