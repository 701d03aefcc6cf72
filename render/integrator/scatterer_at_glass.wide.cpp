// The part of Scatterer for paths that are at, in or past glass, and for light that comes through it.
#include "render/glass/glass_shadow.h"
#include "render/integrator/scatterer.h"

namespace kiln::KILN_ISA {
namespace {

// No path can hit a point light, so a lens's last face is made this rough for it. That blurs the caustic as a lamp some
// ten degrees wide would: Kaplanyan and Dachsbacher 2013, "Path space regularization".
constexpr float kCausticRoughness = 0.38F;

}  // namespace

// `value` is the BSDF's, for the light's direction.
void Scatterer::weigh_at_glass(const LightSampler::Choice& choice, const LightSample& light, Color& value,
                               ShadowTerms& terms) const {
  const Mask transmitted = is_transmitted(light.direction);
  if (const Mask caustic = transmitted & light.exact & step_->ends_caustic(); any(caustic)) {
    Lobes rougher = lobes_;
    rougher.roughness = max(lobes_.roughness, kCausticRoughness);
    value = select(caustic, Bsdf(rougher, surface_.view).evaluate(light.direction).value, value);
  }
  const Chain chain = step_->leaving(transmitted);
  const Float density = select(light.exact, kInfinity, light.density / choice.chance);
  value = value * lights_.share_after_glass(chain, guiding_, receiver_.position,
                                            {choice.emitter, light.direction, light.length, density});
  terms.medium = chain.medium;
  terms.passes = select(chain.is_at_source(), terms.passes, QueuedShadow::kNoGlass);
}

// A second shadow ray, which goes to frosted glass and from there to the chosen light.
void Scatterer::sample_frosted_glass(const Copy& copy, LightSampler::Choice choice, const LightSample& light) {
  const World& world = *wave_.context.world;
  const Mask is_near = light.length < kInfinity;
  const FrostedSpread spread(light.direction, is_near);
  const Vec3 direction = spread.sample(copy.sampler.pair(wave_.dimension(kFrostedDimension)));
  const Ray ray{surface_.start(direction), direction, vertex_.reader.time()};
  Mask lanes = (choice.chance > 0.0F) & is_allowed(direction) & world.frosted_glass()->is_crossed({ray, kInfinity});
  if (!any(lanes)) return;
  const Bsdf::Scatter scatter = bsdf_.evaluate(direction);
  const Float bsdf_density = scatter.density * bsdf_ratio_;
  const Mask transmitted = is_transmitted(direction);
  const Chain chain = step_ != nullptr ? step_->leaving(transmitted) : Chain::in_medium(Media::kAir);
  lanes &= chain.is_at_source() & (bsdf_density <= kSharpDensity) & is_lit(scatter.value);

  GlassShadow shadow(world, wave_.media, ray, light.length, chain.medium, lanes);
  lanes = shadow.find_frosted();
  if (!any(lanes)) return;
  choice.chance = select(lanes, choice.chance, 0.0F);
  const LightSample bent =
      lights_.sample(choice, shadow.position(), wave_.light_path(vertex_.history, vertex_.reader.part()));
  lanes &= (bent.density > 0.0F) & is_lit(bent.radiance);
  const Color arriving = shadow.follow_bent(bent, lanes) * bent.radiance / bent.density;

  const Float farther = select(is_near, square(light.length / max(bent.length, 1e-15F)), 1.0F);
  const WayThroughGlass way{.emitter_chance = choice.chance,
                            .cluster_chance = choice.cluster_chance,
                            .emitter_density = select(light.exact, kInfinity, bent.density / choice.chance * farther),
                            .bsdf_density = bsdf_density,
                            .lone = shadow.is_lone(),
                            .frosted = lanes,
                            .frosted_wall = shadow.crossed_frosted_wall(),
                            .spread_density = spread.density(direction)};
  const Color radiance = paths_.throughput * scatter.value * arriving * (way.shadow_share() / way.spread_density);
  add_through_glass(copy.id.with_crossing(transmitted), light, radiance, lanes, source_of(choice.emitter, direction));
}

// The light sample of an opaque surface inside a solid, such as the bottom of a pool. Returns the lanes that it serves.
Mask Scatterer::sample_out_of_solid(const Copy& copy, Int emitter, const LightSample& light) {
  const Int medium = step_->arriving_medium();
  Mask lanes = (medium != Media::kAir) & (lobes_.layers.transmission == 0.0F) & (light.density > 0.0F);
  if (!any(lanes)) return lanes;
  GlassShadow shadow(*wave_.context.world, wave_.media, {receiver_.position, light.direction, vertex_.reader.time()},
                     light.length, medium, lanes);
  const GlassShadow::Refraction refraction = shadow.aim_out_of_solid();
  const Bsdf::Scatter scatter = bsdf_.evaluate(refraction.direction);
  lanes = refraction.lanes & is_allowed(refraction.direction) & is_lit(scatter.value);

  const WayThroughGlass way{.emitter_chance = 1.0F,
                            .emitter_density = select(light.exact, kInfinity, light.density),
                            .bsdf_density = scatter.density * bsdf_ratio_,
                            .lone = lanes};
  const Color arriving = shadow.follow_refracted(lanes, light.exact) * light.radiance;
  const Float weight = refraction.concentration * way.shadow_share() / light.density;
  add_through_glass(copy.id, light, paths_.throughput * scatter.value * arriving * weight, lanes,
                    source_of(emitter, refraction.direction));
  return refraction.lanes;
}

void Scatterer::add_through_glass(PathId id, const LightSample& light, const Color& radiance, Mask lanes,
                                  const LightSource& source) {
  const Color received = wave_.received(id, radiance, wave_.bounce + 1);
  if (wave_.has_volumes) {
    // They dim it as if it had come straight.
    wave_.push_unblocked(lanes, id, {receiver_.position, light.direction}, light.length, radiance, source);
  } else {
    wave_.add_light(lanes, id, received, source);
  }
  through_glass_ += select(lanes, average(received), 0.0F);
}

// `kept` is the share of its light that a path keeps here.
void Scatterer::push_at_glass(Paths& next, const Copy& copy, Float chance, Float kept) {
  const Mask transmitted = is_transmitted(next.direction);
  const Chain chain = step_->leaving(transmitted);
  next.id = next.id.with_guided(next.id.was_guided() | (transmitted & copy.id.was_guided())).with_crossing(transmitted);
  // A path faces roulette for what glass takes from it, and not again for what it had lost before.
  const Mask in_glass = transmitted | (lobes_.layers.relative_ior < 1.0F);
  wave_.push_survivors(next, &chain, max(chance, select(in_glass, GuidingCache::kPlainSurvival * kept, 0.0F)),
                       copy.sampler);
}

}  // namespace kiln::KILN_ISA
