#include "render/integrator/scatterer.h"

#include "shaders/closures/subsurface.h"
#include "shaders/scattering/dispersion.h"

namespace kiln::KILN_ISA {
namespace {

// Shadow rays are lifted where their cosine to a smooth mesh's face is under this, as in Cycles.
constexpr float kTerminatorCosine = 0.1F;

// A path's last ray can find only what glows, which is the light sampler's job.
std::span<const GuidingTarget> guiding_targets_for(const Wave& wave) {
  return wave.bounce < wave.context.max_bounces ? wave.context.guiding.guiding_targets
                                                : std::span<const GuidingTarget>();
}

}  // namespace

LobeShares SurfaceBsdf::shares(const Vec3& light, Int hidden_from, Mask lifted) const {
  const Color whole = evaluate(light, lobes_ ? 0 : hidden_from, lifted).value;
  const Color diffuse =
      lobes_ ? lobes_->diffuse_part(light) : whole - evaluate(light, hidden_from | kDiffuseRay, lifted).value;
  const auto share = [](Float part, Float all) { return select(all > 0.0F, saturate(part / all), 0.0F); };
  const Color diffused(share(diffuse.x, whole.x), share(diffuse.y, whole.y), share(diffuse.z, whole.z));
  const Mask behind = (dot(light, surface_.face_normal) < 0.0F) & !lifted;
  return {diffused, select(behind, Color(1.0F) - diffused, Color(0.0F))};
}

Scatterer::Scatterer(Wave& wave, const Vertex& vertex, const Lobes& lobes, const Closures* closures)
    : wave_(wave),
      guiding_(wave.context.guiding),
      lights_(wave.context.world->light_sampler()),
      vertex_(vertex),
      paths_(vertex.paths),
      surface_(vertex.surface),
      lobes_(lobes),
      sampler_(vertex.sampler),
      step_(vertex.step),
      splits_(wave.bounce == 0 && !vertex.walk),
      lanes_(closures != nullptr ? closures->lanes() : lobes.lanes),
      bsdf_(lobes, closures, surface_),
      receiver_{vertex.receiver.position, bsdf_.lit_side(), vertex.receiver.cell},
      cell_(guiding_, receiver_.cell),
      weights_(lights_.weigh(receiver_, cell_, static_cast<int>(wave.context.world->light_tables().clusters.size()))),
      guide_(guiding_targets_for(wave), cell_, receiver_, bsdf_.diffuse_chance()),
      sensitivity_(gather(wave.sensitivity.data(), paths_.id.pixel())) {}

// Only camera rays split.
KILN_INLINE Scatterer::Copy Scatterer::copy(int index, Int copies) const {
  if (!splits_) return {lanes_, paths_.id, sampler_};
  const PathId id = paths_.id.split(index, copies);
  return {lanes_ & (copies > index), id, wave_.sampler(id)};
}

KILN_INLINE Float Scatterer::survival() const {
  if (wave_.bounce == 0) return kFirstSurvival;
  const Float learnt = max(cell_.survival() * sensitivity_ / paths_.id.copies(), 1.0F);
  // A guided path is dim only because it went where the light is bright.
  return select(paths_.id.was_guided(), max(learnt, 1.0F / max_component(paths_.throughput)), learnt);
}

void Scatterer::scatter() {
  const Int light_copies = splits_ ? cell_.light_copies() : 1;
  const Int bsdf_copies = splits_ ? cell_.bsdf_copies() : 1;
  if (splits_) bsdf_ratio_ = to_float(bsdf_copies) / to_float(light_copies);

  Int cluster = PathRecords::kNone;
  Departure departure;
  if (const Mask strands = clear_strands(); any(strands)) haze_ = {strands, Vec3(0.0F), 0.0F};
  if (weights_.clusters > 0 && !(haze_ && sample_lights_on_strands())) {
    for (int index = 0; any(lanes_ & (light_copies > index)); ++index)
      cluster = sample_light(copy(index, light_copies));
  }
  for (int index = 0; any(lanes_ & (bsdf_copies > index)); ++index) departure = sample_bsdf(copy(index, bsdf_copies));
  wave_.recorder.add_steps(lanes_, {.position = receiver_.position,
                                    .cell = receiver_.cell,
                                    .normal = receiver_.normal,
                                    .path = paths_.id.camera_ray(),
                                    .bounce = wave_.bounce,
                                    .throughput = departure.throughput,
                                    .cluster = cluster,
                                    .guiding_target = departure.guiding_target,
                                    .direct = through_glass_,
                                    .walk = vertex_.walk.value_or(0.0F)});
}

// A coarse mesh that is shaded as smooth would shadow itself in steps, so closures' grazing shadow rays start from the
// smooth surface. Returns those that then come from behind the face.
KILN_INLINE Mask Scatterer::lift_shadow_ray(Ray& ray, Float& reach) const {
  const Float to_face = dot(ray.direction, surface_.face_normal);
  const Float to_smooth = dot(ray.direction, surface_.normal);
  const Float share = saturate(1.0F - (to_face - max(kTerminatorCosine - to_smooth, 0.0F)) / kTerminatorCosine);
  const Mask lanes = lanes_ & (share > 0.0F) & (to_smooth > 0.0F) & (to_smooth != to_face) & (reach > 0.0F) &
                     ((to_face > 0.0F) | (dot(receiver_.normal, receiver_.normal) > 0.0F));
  if (!any(lanes)) return lanes;
  const Vec3 lift = vertex_.reader.bulge(surface_) * share;
  const Mask is_near = lanes & (reach < kInfinity);
  const Vec3 to_light = fma(ray.direction, reach, -lift);
  reach = select(is_near, length(to_light), reach);
  ray = {select(lanes, receiver_.position + lift, ray.origin), select(is_near, to_light / reach, ray.direction),
         ray.time};
  return lanes & (to_face < 0.0F);
}

// A ray that starts past a strand or a sphere must still end where the light was sampled.
void Scatterer::aim_from_start(Ray& ray, Float& reach) const {
  const Mask is_near = surface_.body->lanes & (reach < kInfinity) & (reach > 0.0F);
  const Vec3 to_light = fma(ray.direction, reach, receiver_.position - ray.origin);
  reach = select(is_near, length(to_light), reach);
  ray.direction = select(is_near, normalize(to_light), ray.direction);
}

// Where a path is first refracted by glass that disperses, it takes the colour of its wavelength. Returns those lanes.
KILN_INLINE Mask Scatterer::disperse(PathId id, const Vec3& direction, Color& value) const {
  if (!lobes_.has(Lobes::kDispersion)) return Mask::every(false);
  const Mask lanes = (lobes_.layers.dispersion > 0.0F) & is_transmitted(direction) & !id.is_dispersed();
  value = select(lanes, value * sample_wavelength(wave_.camera_sampler(id).single(kWavelengthDimension)).weight, value);
  return lanes;
}

Int Scatterer::sample_light(const Copy& copy) {
  Vec2 random = copy.sampler.pair(wave_.dimension(kLightDimension));
  if (haze_) random = lattice_point(random, copy.nth, copy.share);
  const LightSampler::Choice choice = lights_.choose(weights_, random, vertex_.reader.time(), copy.lanes);
  LightSample light =
      lights_.sample(choice, receiver_.position, wave_.light_path(vertex_.history, vertex_.reader.part()));
  if (wave_.context.world->frosted_glass()) sample_frosted_glass(copy, choice, light);
  if (haze_) {
    note_haze(light);
    light.radiance = light.radiance * copy.share;
  }

  Ray shadow{surface_.start(light.direction), light.direction};
  Float reach = light.length;
  if (surface_.body) aim_from_start(shadow, reach);
  const Mask lifted = bsdf_.has_closures() ? lift_shadow_ray(shadow, reach) : Mask::every(false);

  // A mirror would show a point light as a rare spark.
  const Int hidden_from = light.hidden_from | select(light.exact, Int(kSingularRay), 0);
  Bsdf::Scatter scatter = bsdf_.evaluate(light.direction, hidden_from, lifted);
  ShadowTerms terms{select(light.exact | lifted, 0.0F, scatter.density * bsdf_ratio_ / light.density), Media::kAir,
                    QueuedShadow::kWindows, light.blockers};
  if (step_ != nullptr) weigh_at_glass(choice, light, scatter.value, terms);
  disperse(copy.id, light.direction, scatter.value);
  // The balance heuristic.
  Color radiance = paths_.throughput * scatter.value * light.radiance / (light.density * (1.0F + terms.odds));
  Mask lanes = is_allowed(light.direction) & !(light.density <= 0.0F);
  if (step_ != nullptr) lanes &= !sample_out_of_solid(copy, choice.emitter, light);
  lanes = wave_.film.keep_finite(copy.id.pixel(), radiance, lanes) & is_lit(radiance);

  if (wave_.has_shadow_roulette()) {
    const Float visible = cell_.weight(choice.cluster, weights_.clusters) * (1.0F / UINT8_MAX);
    Float roulette = copy.sampler.single(wave_.dimension(kShadowRouletteDimension));
    if (copy.nth > 0) roulette = fract(fma(copy.share, static_cast<float>(copy.nth), roulette));
    lanes &= wave_.survives_shadow_roulette(radiance, visible, sensitivity_, roulette);
  }
  const Int step = wave_.layers
                       ? wave_.step_for(lanes, copy.id, source_of(choice.emitter, light.direction, hidden_from, lifted))
                       : wave_.recorder.next_steps(lanes_);
  wave_.push_shadow(lanes, copy.id.with_crossing(is_transmitted(light.direction)), shadow, reach, radiance, step,
                    terms);
  return select(weights_.total > 0.0F, choice.cluster, PathRecords::kNone);
}

Scatterer::Departure Scatterer::sample_bsdf(const Copy& copy) {
  const Vec2 random = copy.sampler.pair(wave_.dimension(kBsdfDimension));
  const Float unguided = guide_.unguided_chance();
  const Vec2 own_random{guide_.is_idle() ? random.x : reuse(random.x, 0.0F, unguided), random.y};
  const Resampled drawn = haze_ ? resample(copy, own_random) : Resampled{own_random};
  Closures::Sample sample = bsdf_.sample(drawn.random);
  Int guiding_target = PathRecords::kNone;
  const Mask guided = copy.lanes & (random.x >= unguided);
  if (any(guided)) {
    const PathGuide::Aim aim = guide_.aim(random);
    sample = {select(guided, aim.direction, sample.direction), sample.valid | guided,
              select(guided, kDiffuseRay | kReflectionRay, sample.kinds)};
    guiding_target = select(guided, aim.guiding_target, guiding_target);
  }
  const Vec3& direction = sample.direction;
  if (const Mask enters = copy.lanes & sample.valid & has_flag(sample.kinds, kSubsurfaceRay); any(enters)) {
    enter_subsurface(copy, enters, drawn, direction);
    sample.valid &= !enters;
    if (!any(copy.lanes & sample.valid)) return {0.0F, guiding_target};
  }
  const Bsdf::Scatter scatter = bsdf_.evaluate(direction);
  Color carried = paths_.throughput * scatter.value * drawn.weight;
  const Mask dispersed = disperse(copy.id, direction, carried);
  // Roulette and the weights against light samples both go by the BSDF's own density: a guided ray carries little, but
  // heads for much light.
  const Float unguided_density = scatter.density * unguided;
  Paths next{copy.lanes & sample.valid & is_allowed(direction) & !(scatter.density <= 0.0F),
             {surface_.start(direction), receiver_.normal, receiver_.cell},
             weights_.total,
             direction,
             scatter.density * bsdf_ratio_,
             carried / (unguided_density + guide_.density(direction)),
             copy.id.with_guided(guided).with_dispersion(dispersed)};
  const Float chance = max_component(carried) / unguided_density * survival() * drawn.worth;
  if (step_ == nullptr) {
    wave_.push_survivors(next, nullptr, chance, copy.sampler);
  } else {
    push_at_glass(next, copy, chance, max_component(scatter.value) / scatter.density);
  }
  if (wave_.histories.are_kept()) {
    wave_.histories.store_bounce(next.lanes, next.id.number(), vertex_.history, sample.kinds, scatter.density,
                                 vertex_.reader.part());
  }
  if (wave_.layers || wave_.clear_paths.are_kept()) note_departure(next, sample, scatter.density);
  return {select(next.lanes, max_component(next.throughput), 0.0F), guiding_target};
}

void Scatterer::note_departure(const Paths& next, const Closures::Sample& sample, Float density) {
  wave_.name_paths(next, source_of(0, sample.direction));
  if (!wave_.clear_paths.are_kept() || vertex_.walk) return;
  const Mask passes = has_flag(sample.kinds, kTransmissionRay) & bsdf_.is_polished(lobes_, density);
  wave_.clear_paths.add(next.lanes & passes & wave_.clear_paths.contains(paths_.id, wave_.bounce), next.id);
}

void Scatterer::enter_subsurface(const Copy& copy, Mask lanes, const Resampled& drawn, const Vec3& direction) {
  const SubsurfaceEntry entry = bsdf_.closures().subsurface_entry(drawn.random);
  Paths entering = paths_;
  entering.origin.position = surface_.start(direction);
  // Any other ray that heads into a strand or a sphere starts past it.
  if (surface_.body) {
    const Vec3 inside = fma(surface_.face_normal, -surface_.clearance, surface_.position);
    entering.origin.position = select(surface_.body->lanes, inside, entering.origin.position);
  }
  entering.direction = direction;
  entering.id = copy.id;
  // A walk is dear, so a dim path faces roulette before it.
  const Float chance = min(max_component(paths_.throughput) * survival(), 1.0F);
  entering.throughput = paths_.throughput * entry.weight * drawn.weight / (guide_.unguided_chance() * chance);
  entering.lanes = wave_.film.keep_finite(copy.id.pixel(), entering.throughput,
                                          lanes & (copy.sampler.single(wave_.dimension(kRouletteDimension)) < chance));
  vertex_.subsurface.enter(entering, entry, vertex_.reader, surface_);
}

}  // namespace kiln::KILN_ISA
