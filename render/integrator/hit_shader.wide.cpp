#include "render/integrator/hit_shader.h"

#include "shaders/closures/diffuse.h"
#include "shaders/scattering/dispersion.h"

namespace kiln::KILN_ISA {

void HitShader::shade(Paths& paths, const Hit& hit) {
  const SurfaceReader reader(world_.geometry(), hit);
  Surface surface;
  reader.read(surface, paths.origin.position, paths.direction);
  const Chain* chain = wave_.chain_of(paths, has_flag(reader.flags(), Part::kGlass));
  if (chain != nullptr && wave_.media.any_absorbs()) {
    const Color extinction =
        wave_.media.extinction_before(chain->medium, reader, surface.front, chain->has(Chain::kDepth));
    paths.throughput = paths.throughput * attenuation(extinction, surface.distance);
  }
  const Mask catches = has_flag(reader.flags(), Part::kShadowCatcher);
  const Mask is_hole = has_flag(reader.flags(), Part::kHoldout) |
                       (wave_.context.catcher_pass == CatcherPass::kLight ? !catches : catches);
  if (const Mask holdout = paths.lanes & is_hole; wave_.bounce == 0 && any(holdout)) {
    if (wave_.context.transparent) wave_.film.add(paths.id.pixel(), Color(0.0F), -average(paths.throughput), holdout);
    paths.lanes &= !holdout;
  }

  const PathHistories::History history = wave_.histories.load(paths.id.number(), wave_.bounce);
  const Arrival arrival{paths, reader, surface, history, chain};
  if (any(has_flag(reader.flags(), Part::kUsesGraph))) {
    shade_with_graphs(arrival, hit, surface);
  } else {
    add_emitted(arrival, hit);
    scatter(arrival);
  }
}

KILN_INLINE HitPoint HitShader::point_for_graphs(const Arrival& arrival, Surface& surface,
                                                 const Sampler& sampler) const {
  // A ray stands for about the directions that the other samples of its pixel do not cover.
  // Every worker runs the pilot pass over the whole frame, so that must not fetch the finest tiles of each picture.
  constexpr float kLeastPilotSpread = 2e-3F;
  const Float spread = max(0.25F / sqrt(arrival.history.least_density * static_cast<float>(kSamplesInWave)),
                           wave_.recorder.is_on() ? kLeastPilotSpread : 0.0F);
  RayInfo ray = PathHistories::ray_of(arrival.history, wave_.bounce);
  ray.transparent_depth = wave_.transparent_depth(arrival.paths.id);
  return HitPoint(world_.geometry(), arrival.reader, surface, arrival.paths.lanes, ray,
                  {.viewer = &wave_.context.viewer,
                   .caster = &world_.caster(),
                   .sampler = &sampler,
                   .dimension = kFirstGraphDimension + wave_.bounce,
                   .spread = spread});
}

void HitShader::shade_with_graphs(const Arrival& arrival, const Hit& hit, Surface& surface) {
  const Sampler sampler = wave_.sampler(arrival.paths.id);
  const HitPoint point = point_for_graphs(arrival, surface, sampler);
  add_emitted(arrival, hit);
  scatter(arrival);
}

void HitShader::follow_subsurface_paths() {
  subsurface_.follow([&](SubsurfacePaths::Exit& exit) { leave_subsurface(exit); });
}

// The light leaves as if from white paint that is seen from outside.
void HitShader::leave_subsurface(SubsurfacePaths::Exit& exit) {
  Paths& paths = exit.paths;
  const SurfaceReader reader(world_.geometry(), exit.hit);
  Surface surface;
  reader.read(surface, paths.origin.position, -exit.outward);
  surface.distance = 0.0F;
  const PathHistories::History history = wave_.histories.load(paths.id.number(), wave_.bounce);
  const Arrival arrival{paths, reader, surface, history, wave_.chain_of(paths)};
  const Sampler sampler = wave_.sampler(paths.id).renewed();
  const Receiver receiver{surface.start(surface.face_normal), surface.normal, cell_at(surface, paths.id)};
  lighting_.begin(receiver, sampler, wave_.dimension(kKeyLightDimension), reader.time());
  const HitPoint point = point_for_graphs(arrival, surface, sampler);
  const ShadingPoint& place = *surface.shading_point;

  Vec3 normal = place.normal;
  if (const Mask bumped = paths.lanes & exit.is_bumped & has_flag(reader.flags(), Part::kHasClosures); any(bumped)) {
    closures_.begin(place, {});
    for_each_distinct(reader.material(), bumped,
                      [&](int index, Mask lanes) { world_.materials()[index]->shade(surface, lanes, lighting_); });
    closures_.finish();
    normal = closures_.subsurface_normal();
  }
  closures_.begin(place, {});
  add_diffuse({closures_, place, normal, place.normal, BumpCorrection::kConty}, {Color(1.0F)});
  closures_.finish();
  const ChainStep* step = arrival.chain != nullptr
                              ? &step_.emplace(*arrival.chain, reader, surface, lighting_.lobes, wave_.media)
                              : nullptr;
  const Scatterer::Vertex vertex{paths, surface, reader, history, receiver, sampler, step, subsurface_, exit.rays};
  Scatterer(wave_, vertex, lighting_.lobes, &closures_).scatter();
}

KILN_INLINE void HitShader::add_emitted(const Arrival& arrival, const Hit& hit) {
  const auto& [paths, reader, surface, history, chain] = arrival;
  const Mask emits = paths.lanes & has_flag(reader.flags(), Part::kEmits);
  if (!any(emits)) return;
  const Color radiance = paths.throughput * emitted(reader, surface, emits);
  const Mask lit = emits & is_lit(radiance);
  const Float weight =
      world_.light_sampler().weight_on_triangle(wave_.finder(paths, chain), hit, reader, surface.distance, lit);
  wave_.add_found(lit, paths.id, radiance * weight, wave_.bounce);
}

void HitShader::scatter(const Arrival& arrival) {
  const auto& [paths, reader, surface, history, chain] = arrival;
  paths.lanes &= has_flag(reader.flags(), Part::kGlass) | !wave_.is_spent(paths.id);
  paths.lanes &= !wave_.is_past_limits(paths.id, history);
  if (!any(paths.lanes)) return;

  const Sampler sampler = wave_.sampler(paths.id);
  const Receiver receiver{surface.start(surface.face_normal), surface.normal, cell_at(surface, paths.id)};
  lighting_.begin(receiver, sampler, wave_.dimension(kKeyLightDimension), reader.time());
  const Mask with_closures = paths.lanes & has_flag(reader.flags(), Part::kHasClosures);
  run_materials(arrival, with_closures);
  if (lighting_.lobes.has(Lobes::kDispersion)) {
    disperse(lighting_.lobes.layers,
             sample_wavelength(wave_.camera_sampler(paths.id).single(kWavelengthDimension)).nanometres);
  }

  if (const Mask shows = paths.lanes & is_lit(lighting_.shown); any(shows)) {
    wave_.add_found(shows, paths.id, paths.throughput * lighting_.shown, wave_.bounce + 1);
  }
  const Int medium = chain != nullptr ? chain->medium : Media::kAir;
  queue_key_shadows(paths, surface, receiver, medium);
  const bool has_lobes = any(lighting_.lobes.lanes);
  const bool has_closures = any(with_closures) && any(closures_.lanes());
  if (has_lobes || has_closures) {
    const ChainStep* step =
        chain != nullptr ? &step_.emplace(*chain, reader, surface, lighting_.lobes, wave_.media) : nullptr;
    const Scatterer::Vertex vertex{paths, surface, reader, history, receiver, sampler, step, subsurface_};
    if (has_lobes) Scatterer(wave_, vertex, lighting_.lobes, nullptr).scatter();
    if (has_closures) Scatterer(wave_, vertex, lighting_.lobes, &closures_).scatter();
  }
  if (any(lighting_.mirrors)) queue_mirrored(arrival, receiver, sampler, medium);
}

KILN_INLINE void HitShader::run_materials(const Arrival& arrival, Mask with_closures) {
  const Paths& paths = arrival.paths;
  const Surface& surface = arrival.surface;
  const bool guides = wave_.bounce == 0 && wave_.context.guides;
  if (any(with_closures)) {
    const PathLimits& limits = wave_.context.limits;
    const Mask diffused = (arrival.history.kinds & kDiffuseRay) != 0;
    Closures::Options options{diffused & Mask::every(!limits.reflective_caustics),
                              diffused & Mask::every(!limits.refractive_caustics)};
    if (limits.filter_glossy > 0) {
      options.least_alpha = 0.5F * safe_sqrt(1.0F - arrival.history.least_density / limits.filter_glossy);
    }
    closures_.begin(*surface.shading_point, options);
    lighting_.holdout = 0.0F;
  }

  for_each_distinct(arrival.reader.material(), paths.lanes, [&](int index, Mask lanes) {
    const Material& material = *world_.materials()[index];
    lighting_.begin_material();
    material.shade(surface, lanes, lighting_);
    if (guides && !material.has_closures()) {
      add_guides(material.base_color(surface), material.shading_normal(surface), paths.id.pixel(), lanes);
    }
  });

  if (!any(with_closures)) return;
  closures_.finish();
  if (guides) add_guides(closures_.albedo(), to_y_up(closures_.normal()), paths.id.pixel(), with_closures);
  if (wave_.bounce == 0 && wave_.context.transparent) {
    const Float hole = lighting_.holdout * average(paths.throughput);
    wave_.film.add(paths.id.pixel(), Color(0.0F), -hole, with_closures & (hole > 0.0F));
  }
}

void HitShader::add_guides(const Color& albedo, const Vec3& normal, Int pixel, Mask lanes) {
  wave_.albedo.add(pixel, at_most_white(albedo), 0.0F, lanes);
  wave_.normal.add(pixel, normal, 0.0F, lanes);
}

Color HitShader::emitted(const SurfaceReader& reader, const Surface& surface, Mask lanes) const {
  Color radiance(0.0F);
  for_each_distinct(reader.material(), lanes, [&](int index, Mask own) {
    const Material& material = *world_.materials()[index];
    const Mask shows = own & (surface.front | Mask::every(material.double_sided()));
    radiance = select(shows, material.emission(surface), radiance);
  });
  return radiance;
}

// Cells are about a tenth of the picture's height across, wherever they are, and there is one for each way that a
// surface can face. Each pixel shifts the grid, so that its edges do not show in the noise.
KILN_INLINE Int HitShader::cell_at(const Surface& surface, PathId id) const {
  const Camera& camera = wave_.context.viewer.camera;
  const Float depth = camera.orthographic ? 1.0F : length(surface.position - camera.transform[3]);
  const Uint seed = wave_.pixel_seed(id);
  const Float wanted = depth * (camera.half_height * 0.3F) * fma(to_unit(seed << 24), 0.25F, 1.0F);
  const Uint power_of_two = as<Uint>(wanted) & 0x7f800000U;
  const Float inverse = 1.0F / as<Float>(power_of_two);

  const auto index = [&](Float coordinate, int shift) {
    return as<Uint>(to_int(floor(fma(coordinate, inverse, to_unit(seed << shift) * 0.5F))));
  };

  const Vec3& normal = surface.face_normal;
  const Vec3 size = abs(normal);
  const Mask along_x = size.x > max(size.y, size.z);
  const Mask along_y = size.y > size.z;
  const Uint facing = select(along_x, Uint(2U), select(along_y, Uint(4U), 6U)) +
                      (as<Uint>(select(along_x, normal.x, select(along_y, normal.y, normal.z))) >> 31);
  const Uint key = index(surface.position.x, 0) * 0x8da6b343U + index(surface.position.y, 8) * 0xd8163841U +
                   index(surface.position.z, 16) * 0xcb1ab31fU + power_of_two + facing;
  return as<Int>(mix_bits(key) & (GuidingCache::kCells - 1U));
}

void HitShader::queue_key_shadows(const Paths& paths, const Surface& surface, const Receiver& receiver, Int medium) {
  for (const KeyLighting::ShadowRay& ray : lighting_.shadow_rays()) {
    // A light behind the face is blocked by the face itself.
    const Mask in_front = dot(ray.direction, surface.face_normal) > 0.0F;
    wave_.push_shadow(ray.lanes() & in_front, paths.id,
                      {surface.body ? surface.start(ray.direction) : receiver.position, ray.direction}, ray.length,
                      paths.throughput * ray.weighted_radiance(),
                      select(lighting_.uncovers(), Int(QueuedShadow::kUncovers), QueuedShadow::kNoStep),
                      {0.0F, medium, QueuedShadow::kAnyGlass});
  }
}

void HitShader::queue_mirrored(const Arrival& arrival, const Receiver& receiver, const Sampler& sampler, Int medium) {
  const Paths& paths = arrival.paths;
  const Color throughput = paths.throughput * lighting_.mirror_weight;
  Paths next{lighting_.mirrors, receiver, 0.0F, lighting_.mirror_direction, kInfinity, throughput, paths.id};
  const float survival = wave_.bounce == 0 ? kFirstSurvival : GuidingCache::kPlainSurvival;
  const Chain chain = Chain::in_medium(medium);
  wave_.push_survivors(next, &chain, max_component(throughput) * survival, sampler);
  if (wave_.histories.are_kept()) {
    wave_.histories.store_bounce(next.lanes, next.id.number(), arrival.history,
                                 kGlossyRay | kSingularRay | kReflectionRay, kInfinity, arrival.reader.part());
  }
}

}  // namespace kiln::KILN_ISA
