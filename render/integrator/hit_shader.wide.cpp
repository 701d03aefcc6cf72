#include "render/integrator/hit_shader.h"

#include "shaders/closures/diffuse.h"
#include "shaders/scattering/dispersion.h"

namespace kiln::KILN_ISA {
namespace {

// Guides pass through this many faces of glass, and only those that diffuse less than this share of their light.
constexpr int kMostGuideBounces = 8;
constexpr float kMostDiffuseChance = 0.2F;
// It tells a guide that has been bent from one that has come straight, whose density is infinite.
constexpr float kBentDensity = 1e30F;

}  // namespace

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
  wave_.add_found(lit, paths.id, radiance * weight, wave_.bounce, {kEmissionLayer, LightSource::Kind::kPart, hit.part});
}

void HitShader::scatter(const Arrival& arrival) {
  const auto& [paths, reader, surface, history, chain] = arrival;
  if (wave_.context.guides != Guides::kNone) {
    find_guides(arrival);
    return;
  }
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
    wave_.add_found(shows, paths.id, paths.throughput * lighting_.shown, wave_.bounce + 1, {kDiffuseLayer});
  }
  const Int medium = chain != nullptr ? chain->medium : Media::kAir;
  queue_key_shadows(paths, surface, receiver, medium);
  if (wave_.context.layers.has_shadow) queue_caught_shadows(paths, surface, receiver, medium);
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
  });

  if (!any(with_closures)) return;
  closures_.finish();
  if (wave_.bounce == 0 && wave_.context.transparent) {
    const Float hole = lighting_.holdout * average(paths.throughput);
    wave_.film.add(paths.id.pixel(), Color(0.0F), -hole, with_closures & (hole > 0.0F));
  }
}

// The normal is never that of what lies behind glass, so it shows the denoiser the glass's outline.
void HitShader::find_guides(const Arrival& arrival) {
  const auto& [paths, reader, surface, history, chain] = arrival;
  if (!any(paths.lanes)) return;
  const Sampler sampler = wave_.sampler(paths.id);
  const Receiver receiver{surface.start(surface.face_normal), surface.normal, GuidingCache::kOpenCell};
  lighting_.begin(receiver, sampler, wave_.dimension(kKeyLightDimension), reader.time());
  const Mask with_closures = paths.lanes & has_flag(reader.flags(), Part::kHasClosures);
  run_materials(arrival, with_closures);
  const bool goes_on = wave_.context.guides == Guides::kThroughGlass && wave_.bounce < kMostGuideBounces;
  Color albedo = any(with_closures) ? closures_.albedo() : Color(0.0F);
  Vec3 normal = any(with_closures) ? to_y_up(closures_.normal()) : surface.normal;
  Float opacity = 1.0F;
  for_each_distinct(reader.material(), paths.lanes, [&](int index, Mask lanes) {
    const Material& material = *world_.materials()[index];
    if (const Mask blends = lanes & has_flag(reader.flags(), Part::kSeeThrough); goes_on && any(blends))
      opacity = select(blends, material.opacity(surface), opacity);
    if (material.has_closures()) return;
    albedo = select(lanes, material.base_color(surface), albedo);
    normal = select(lanes, material.shading_normal(surface), normal);
  });

  // In a transparent picture, a floor that catches shadows is as bare as the background.
  const Mask shows = paths.lanes & !(lighting_.catches() & Mask::every(wave_.context.transparent));
  const Color weight = paths.throughput * opacity;
  wave_.albedo.add(paths.id.pixel(), Color(0.0F), min_component(weight), paths.lanes & !shows);
  wave_.normal.add(paths.id.pixel(), normal * average(weight), 0.0F, shows & (paths.density == kInfinity));
  Mask ends = shows;
  if (goes_on) {
    const Mask blends = paths.lanes & (opacity < 1.0F);
    queue_guides(arrival, blends, paths.direction, Color(1.0F - opacity), paths.density, kTransmissionRay);
    if (any(lighting_.lobes.lanes)) ends &= !follow_guides(arrival, lighting_.lobes.lanes & !blends, nullptr);
    if (any(with_closures)) ends &= !follow_guides(arrival, with_closures & closures_.lanes() & !blends, &closures_);
  }
  wave_.albedo.add(paths.id.pixel(), at_most_white(albedo) * weight, 0.0F, ends);
}

// Returns the lanes that go on: through glass if they can, and else off it or off a mirror. Nothing is left to chance.
Mask HitShader::follow_guides(const Arrival& arrival, Mask lanes, const Closures* closures) {
  const SurfaceBsdf bsdf(lighting_.lobes, closures, arrival.surface);
  lanes &= arrival.paths.lanes & (bsdf.diffuse_chance() < kMostDiffuseChance);
  if (!any(lanes)) return lanes;
  Closures::Sample chosen = bsdf.sample({0.5F, 0.5F});
  for (const float place : {0.1F, 0.75F, 0.95F}) {
    const Closures::Sample other = bsdf.sample({place, 0.5F});
    const Mask better =
        other.valid & has_flag(other.kinds, kTransmissionRay) & !has_flag(chosen.kinds, kTransmissionRay);
    chosen = {select(better, other.direction, chosen.direction), chosen.valid | better,
              select(better, other.kinds, chosen.kinds)};
  }
  const auto [value, density] = bsdf.evaluate(chosen.direction);
  lanes &= chosen.valid & bsdf.is_polished(lighting_.lobes, density) & !has_flag(chosen.kinds, kSubsurfaceRay);
  queue_guides(arrival, lanes, chosen.direction, at_most_white(value / density), kBentDensity, chosen.kinds);
  return lanes;
}

void HitShader::queue_guides(const Arrival& arrival, Mask lanes, const Vec3& direction, const Color& weight,
                             Float density, Int kinds) {
  if (!any(lanes)) return;
  const Paths& paths = arrival.paths;
  const Receiver origin{arrival.surface.start(direction), Vec3(0.0F), GuidingCache::kOpenCell};
  Paths{lanes, origin, 0.0F, direction, density, paths.throughput * weight, paths.id}.push_to(wave_.next_paths);
  if (wave_.histories.are_kept())
    wave_.histories.store_bounce(lanes, paths.id.number(), arrival.history, kinds, density, arrival.reader.part());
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
    const Mask lanes = ray.lanes() & (dot(ray.direction, surface.face_normal) > 0.0F);
    const Mask catches = lighting_.catches();
    Int step =
        wave_.step_for(lanes & !catches, paths.id, {kDiffuseLayer, LightSource::Kind::kKeySource, ray.key_source});
    if (any(catches)) {
      step = select(catches,
                    wave_.context.transparent
                        ? QueuedShadow::kUncovers
                        : wave_.step_for(lanes & catches, paths.id, LightSource::environment(kBackgroundLayer)),
                    step);
    }
    wave_.push_shadow(lanes, paths.id, {surface.body ? surface.start(ray.direction) : receiver.position, ray.direction},
                      ray.length, paths.throughput * ray.weighted_radiance(), step,
                      {0.0F, medium, QueuedShadow::kAnyGlass});
  }
}

// A ray of its own, since the picture's is not cast where the background is black.
void HitShader::queue_caught_shadows(const Paths& paths, const Surface& surface, const Receiver& receiver, Int medium) {
  const Mask lanes = paths.lanes & lighting_.catches();
  if (wave_.bounce > 0 || !any(lanes)) return;
  const KeyLight& light = lighting_.caught_light();
  const Color darkest = paths.throughput * light.strength;
  wave_.layers->add_shadow(lanes, paths.id, average(darkest));
  wave_.push_shadow(lanes & (dot(light.shadow_direction, surface.face_normal) > 0.0F), paths.id,
                    {receiver.position, light.shadow_direction}, light.shadow_length, darkest,
                    QueuedShadow::kLightensShadow, {0.0F, medium, QueuedShadow::kAnyGlass});
}

void HitShader::queue_mirrored(const Arrival& arrival, const Receiver& receiver, const Sampler& sampler, Int medium) {
  const Paths& paths = arrival.paths;
  const Color throughput = paths.throughput * lighting_.mirror_weight;
  Paths next{lighting_.mirrors, receiver, 0.0F, lighting_.mirror_direction, kInfinity, throughput, paths.id};
  const float survival = wave_.bounce == 0 ? kFirstSurvival : GuidingCache::kPlainSurvival;
  const Chain chain = Chain::in_medium(medium);
  wave_.push_survivors(next, &chain, max_component(throughput) * survival, sampler);
  wave_.name_paths(next, {kSpecularLayer});
  if (wave_.histories.are_kept()) {
    wave_.histories.store_bounce(next.lanes, next.id.number(), arrival.history,
                                 kGlossyRay | kSingularRay | kReflectionRay, kInfinity, arrival.reader.part());
  }
}

}  // namespace kiln::KILN_ISA
