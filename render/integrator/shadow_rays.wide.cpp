#include "render/glass/glass_shadow.h"
#include "render/integrator/transparency.h"
#include "render/integrator/wave.h"

namespace kiln::KILN_ISA {
namespace {

// The queued rays from `run` on have brought this radiance past all surfaces.
KILN_INLINE void add_unblocked(Wave& wave, Mask lanes, const QueuedShadow* run, const Color& radiance, PathId id,
                               Int step) {
  if (!wave.has_volumes) {
    wave.add_unshadowed(lanes, radiance, id, step);
  } else if (any(lanes)) {
    Lanes<QueuedShadow> whole = load_records(run);
    whole.radiance = radiance;
    wave.unblocked.push(lanes, whole);
  }
}

void follow_through_glass(Wave& wave) {
  for (int first = 0; first < wave.glass_shadows.size(); first += kLanes) {
    const Lanes<QueuedShadow> ray = load_records(wave.glass_shadows.data() + first);
    const Mask lanes = Mask::first(wave.glass_shadows.size() - first);
    GlassShadow shadow(*wave.context.world, wave.media, {ray.origin, ray.direction, wave.time({ray.id})}, ray.length,
                       ray.medium, lanes);
    Color passed = shadow.follow_straight(ray.passes == QueuedShadow::kAnyGlass, ray.passes == QueuedShadow::kNoGlass,
                                          ray.odds == 0.0F);
    // The radiance was weighed as if for open air.
    const WayThroughGlass way{.emitter_chance = 1.0F,
                              .cluster_chance = 1.0F,
                              .emitter_density = 1.0F,
                              .bsdf_density = ray.odds,
                              .lone = shadow.is_lone()};
    passed = passed * select(shadow.crossed(), way.shadow_share() * (1.0F + ray.odds), 1.0F);
    add_unblocked(wave, lanes & is_lit(passed), wave.glass_shadows.data() + first, ray.radiance * passed, {ray.id},
                  ray.step);
  }
  wave.glass_shadows.clear();
}

}  // namespace

// Most rays are blocked or meet no glass, so the rest are packed before they are followed face by face.
void cast_shadow_rays(Wave& wave) {
  const World& world = *wave.context.world;
  const bool has_glass = (world.geometry().any_flags & Part::kGlass) != 0;
  CastOptions options{.viewer = &wave.context.viewer, .sets_of_part = world.light_tables().sets_of_part.data()};
  for (int first = 0; first < wave.shadows.size(); first += kLanes) {
    const QueuedShadow* run = wave.shadows.data() + first;
    Lanes<QueuedShadow> ray = load_records(run);
    if ((world.geometry().any_flags & Part::kLinked) != 0) options.blockers = load_records(run).blockers;
    const PathId id{ray.id};
    if (wave.transparent_depths.are_kept()) {
      const PathLimits& limits = wave.context.limits;
      options.most_crossings =
          limits.transparent_shadow_bounces.value_or(*limits.transparent_bounces) - wave.transparent_depth(id);
    }
    const Ray cast{ray.origin, ray.direction, wave.time(id)};
    auto [clear, dimmed, tinted] =
        world.caster().cast_shadow(cast, ray.length, Mask::first(wave.shadows.size() - first), options);
    if (any(clear & tinted)) {
      ray.radiance =
          ray.radiance * tint_of_shadows(wave.context, cast, ray.length, clear & tinted, wave.bounce, options);
    }
    if (has_glass) {
      Lanes<QueuedShadow> whole = load_records(run);
      whole.radiance = ray.radiance;
      dimmed = clear & (dimmed | ((whole.medium != Media::kAir) & Mask::every(wave.media.any_absorbs())));
      if (any(dimmed)) wave.glass_shadows.push(dimmed, whole);
    }
    add_unblocked(wave, clear & !dimmed, run, ray.radiance, {ray.id}, ray.step);
  }
  wave.shadows.clear();
  follow_through_glass(wave);
}

}  // namespace kiln::KILN_ISA
