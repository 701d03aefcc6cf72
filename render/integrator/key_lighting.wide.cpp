#include "render/integrator/key_lighting.h"

#include "render/integrator/camera_rays.h"

namespace kiln::KILN_ISA {
namespace {

KILN_INLINE KeyLight as_key_light(const LightSample& sample) {
  const Float scale = select(sample.density > 0.0F, 1.0F / (kPi * sample.density), 0.0F);
  return {sample.direction, sample.radiance * scale, sample.direction, sample.length};
}

}  // namespace

// Lights that share a ray take it in proportion to what they would add.
void KeyLighting::show_unless_shadowed(Mask lanes, const Color& radiance, const KeyLight& light) {
  const int request = next_ray_++;
  ShadowRay& ray = rays_[request % kMostShadowRays];
  Float& chance = chances_[request % kMostShadowRays];
  if (request == requests_) {
    ++requests_;
    if (request < kMostShadowRays) {
      ray.own_weight = ray.all_weights = 0.0F;
      chance = 0.0F;
    }
    if (request == kMostShadowRays) chances_.fill(sampler_->single(dimension_ + 1));
  }
  const Float weight = select(lanes, average(abs(radiance)), 0.0F);
  const Mask takes = offer_to_reservoir(weight, ray.all_weights, chance);
  ray = {select(takes, radiance, ray.radiance),
         select(takes, light.shadow_direction, ray.direction),
         select(takes, light.shadow_length, ray.length),
         select(takes, weight, ray.own_weight),
         ray.all_weights,
         select(takes, latest_source_, ray.key_source)};
}

// One direction is drawn in proportion to the light that it brings, by resampling a few light samples.
void KeyLighting::show_shadow_on_background(Mask lanes, const Surface& surface, float margin) {
  constexpr int kCandidates = 8;
  const World& world = *context_.world;
  const auto clusters = static_cast<int>(world.light_tables().clusters.size());
  const Receiver open{receiver_->position, surface.face_normal, GuidingCache::kOpenCell};
  const LightSampler& lights = world.light_sampler();
  const LightSampler::Weights weights = lights.weigh(open, {context_.guiding, open.cell}, clusters);
  const Vec2 first = random();
  Float chance = sampler_->single(dimension_ + 1);
  Float total = 0.0F;
  KeyLight chosen{.shadow_direction = surface.face_normal, .shadow_length = 0.0F};
  for (int i = 0; i < kCandidates && clusters > 0; ++i) {
    const auto step = static_cast<float>(i);
    const Vec2 at{(first.x + step) * (kBelowOne / kCandidates), fract(first.y + step * std::numbers::phi_v<float>)};
    const KeyLight light = as_key_light(lights.sample(lights.choose(weights, at, time_, lanes), open.position));
    const Mask takes =
        offer_to_reservoir(luminance(light.strength) * max(dot(light.direction, open.normal), 0.0F), total, chance);
    chosen.shadow_direction = select(takes, light.shadow_direction, chosen.shadow_direction);
    chosen.shadow_length = select(takes, light.shadow_length, chosen.shadow_length);
  }

  const Environment& environment = world.scene().environment;
  Color behind = environment.backdrop ? Color(*environment.backdrop) : sky(-surface.view, kCameraRay);
  // The air before it has been added, so it stands for the plain.
  if (environment.air && !environment.backdrop)
    behind = select(surface.view.y > 0.0F, Color(environment.air->ground * environment.color), behind);
  if (context_.transparent) behind = Color(1.0F);
  Float strength = 1.0F;
  if (margin > 0) {
    const Vec2 place = window_point(context_.viewer.camera, context_.viewer.frame, surface.position);
    const auto inside = [&](Float along) { return smoothstep(0.0F, margin, min(along, 1.0F - along)); };
    strength = inside(place.x) * inside(place.y);
  }
  catches_ |= lanes;
  caught_light_ = {.strength = select(lanes, Color(strength), caught_light_.strength),
                   .shadow_direction = select(lanes, chosen.shadow_direction, caught_light_.shadow_direction),
                   .shadow_length = select(lanes, chosen.shadow_length, caught_light_.shadow_length)};
  show_unless_shadowed(lanes, behind * strength, chosen);
  // Nothing blocks a ray of no length.
  if (margin > 0)
    show_unless_shadowed(lanes, behind * (1.0F - strength),
                         {.shadow_direction = surface.face_normal, .shadow_length = 0.0F});
}

// All emissive triangles together count as one more light.
int KeyLighting::key_light_count() const {
  const World& world = *context_.world;
  return static_cast<int>(world.key_sources().size()) + (world.light_tables().triangle_clusters > 0 ? 1 : 0);
}

KeyLight KeyLighting::key_light(int index) {
  const World& world = *context_.world;
  const Mask every = Mask::every(true);
  latest_source_ = index;
  if (index == std::ssize(world.key_sources())) {
    const Receiver unturned{receiver_->position, Vec3(0.0F), receiver_->cell};
    const LightSampler& lights = world.light_sampler();
    const auto weights =
        lights.weigh(unturned, {context_.guiding, unturned.cell}, world.light_tables().triangle_clusters);
    return as_key_light(lights.sample(lights.choose(weights, random(), time_, every), unturned.position));
  }
  const KeySource& source = world.key_sources()[index];
  if (source.shape != Shape::kSun) {
    const Vec2 at = source.shape == Shape::kPointLight ? Vec2{} : random();
    return as_key_light(world.light_sampler().sample(source.shape, source.index, receiver_->position, at));
  }
  const Vec3 centre = source.direction;
  const Vec3 spread =
      source.cap > 0 ? Frame::around(centre).to_world(cap_direction(sample_disc(random()), source.cap)) : centre;
  return {centre, source.strength, spread, source.casts_shadows ? kInfinity : 0.0F};
}

Color KeyLighting::sky(const Vec3& direction, int32_t kinds) const {
  const LightPath path{.ray = {.kinds = kinds}, .viewer = &context_.viewer};
  return context_.world->light_sampler().found_in_sky(
      {*receiver_, 0.0F, context_.guiding, direction, kInfinity, nullptr, &path}, Mask::every(true));
}

Color KeyLighting::environment(const Vec3& direction) const {
  return sky(direction, kGlossyRay | kSingularRay | kReflectionRay);
}

Color KeyLighting::environment_irradiance(const Vec3& normal) const {
  const EnvironmentMap& environment = context_.world->environment();
  Color irradiance = context_.irradiance ? context_.irradiance->irradiance(environment.turned(normal)) : Color(kPi);
  irradiance = irradiance * (environment.color() * context_.world->lights().sky_mean);
  for (const Light& light : context_.world->lights().sky_suns) {
    irradiance += Color(light.emission) * max(-dot(normal, light.direction), 0.0F);
  }
  return irradiance;
}

}  // namespace kiln::KILN_ISA
