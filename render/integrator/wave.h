#pragma once

#include "render/glass/chain.h"
#include "render/guiding/path_recorder.h"
#include "render/integrator/clear_paths.h"
#include "render/integrator/film.h"
#include "render/integrator/key_lighting.h"
#include "render/integrator/light_layers.h"
#include "render/integrator/path_history.h"
#include "render/integrator/queues.h"
#include "render/integrator/sampler.h"
#include "render/integrator/transparent_depths.h"
#include "render/render_context.h"

namespace kiln::KILN_ISA {

// Which of a sampler's dimensions serves what. Each bounce has its own run of them.
enum Dimension : uint8_t { kPixelDimension, kLensDimension, kFirstBounceDimension };
// NOLINTNEXTLINE(readability-enum-initial-value)
enum BounceDimension : uint8_t {
  kLightDimension,
  kBsdfDimension,
  kRouletteDimension,
  kShadowRouletteDimension,
  kKeyLightDimension,
  kFrostedDimension = kKeyLightDimension  // No surface needs both.
};
inline constexpr uint32_t kDimensionsForEachBounce = kKeyLightDimension + KeyLighting::kDimensions;
// Dimensions that few scenes use come after all the others.
inline constexpr uint32_t kFirstGraphDimension = 1 << 24;
inline constexpr uint32_t kFirstTransparencyDimension = 1 << 25;
inline constexpr uint32_t kWavelengthDimension = (1 << 26) + 1;
inline constexpr uint32_t kFirstSubsurfaceDimension = (1 << 26) + 16;
inline constexpr uint32_t kFirstVolumeDimension = 1 << 28;
enum VolumeDimension : uint8_t {
  kDistanceDimension,
  kCollisionDimension,
  kEquiangularDimension,
  kEquiangularLightDimension,
  kScatterDimension,
  kVolumeLightDimension,
  kVolumeShadowRouletteDimension,
  kPhaseDimension,
  kTransmittanceDimension,
  kStepDimension,
  kVolumeDimensions
};

// The copy of a camera ray that scatters in a volume. Where there are volumes, surfaces make fewer copies.
inline constexpr int kCopyForVolumes = GuidingCache::kMostCopies - 1;

// Times its throughput, a first bounce's chance in Russian roulette. It is spared longest, being the best stratified.
inline constexpr float kFirstSurvival = 16;

// A vector of paths, as read from the queue.
struct Paths {
  Mask lanes;
  Receiver origin;
  Float light_total;
  Vec3 direction;
  Float density;
  Color throughput;
  PathId id;
  Int chain = 0;  // its index in the wave's chains

  static constexpr int kCellBits = 15;
  static_assert(GuidingCache::kOpenCell < 1 << kCellBits &&
                Film::kPixels * kSamplesInWave * GuidingCache::kMostCopies < 1 << (32 - kCellBits));

  KILN_INLINE static Paths of(Mask lanes, const Lanes<QueuedPath>& stored) {
    const Int cell_and_chain = select(lanes, stored.cell_and_chain, 0);
    return {.lanes = lanes,
            .origin = {stored.origin, stored.normal, cell_and_chain & ((1 << kCellBits) - 1)},
            .light_total = stored.light_total,
            .direction = stored.direction,
            .density = stored.density,
            .throughput = stored.throughput,
            .id = {stored.id},
            .chain = as<Int>(as<Uint>(cell_and_chain) >> kCellBits)};
  }

  KILN_INLINE void push_to(Queue<QueuedPath>& queue) const {
    queue.push(lanes, {.origin = origin.position,
                       .density = density,
                       .direction = direction,
                       .id = id.bits,
                       .throughput = throughput,
                       .light_total = light_total,
                       .normal = origin.normal,
                       .cell_and_chain = origin.cell | chain << kCellBits});
  }

  KILN_INLINE LightSampler::Finder finder(const GuidingCache& guiding, const Chain* own_chain,
                                          const LightPath* path = nullptr) const {
    return {origin, light_total, guiding, direction, density, own_chain, path};
  }
};

// What a shadow ray needs where it meets glass. QueuedShadow describes each.
struct ShadowTerms {
  Float odds;
  Int medium;
  Int passes;
  Int blockers = 0;
};

// The paths of a block that are in flight together. They all stand at the same bounce.
struct Wave {
  const RenderContext& context;
  PathRecorder recorder;
  bool has_volumes = context.world->volumes() != nullptr;
  Media media{context.world->materials()};
  PathHistories histories{context.limits != PathLimits() || context.world->light_tables().has_controls || has_volumes ||
                                  (context.world->geometry().any_flags & (Part::kUsesGraph | Part::kHidden)) != 0
                              ? PathId::kNumbers
                              : 0};
  TransparentDepths transparent_depths{context.limits.transparent_bounces && (context.world->geometry().any_flags &
                                                                              (Part::kSeeThrough | Part::kTinted)) != 0
                                           ? PathId::kNumbers
                                           : 0};
  int first_sample = 0;
  uint32_t block_seed = 0;
  int bounce = 0;
  Film film;
  Film albedo, normal;  // if it is guides that are traced
  std::unique_ptr<LightLayers> layers = context.layers.count() > 0 ? std::make_unique<LightLayers>(context) : nullptr;
  ClearPaths clear_paths{context};
  // How much noise shows in each pixel: one for the darkest that matter, and less for brighter ones.
  std::array<float, Film::kPixels> sensitivity{};
  // Of each camera ray, if anything moves.
  std::array<float, size_t{Film::kPixels} * kSamplesInWave> times{};

  Queue<QueuedPath> paths, next_paths;
  Queue<QueuedHit> hits;  // one for each path
  Queue<QueuedShadow> shadows, glass_shadows;
  Queue<QueuedShadow> unblocked;           // light that has yet to be dimmed by volumes
  Queue<QueuedChain> chains, next_chains;  // of the paths that are in or past glass

  Chain latest_chain;
  LightPath latest_light_path;

  // Null unless some path has one, or is `at_glass`. It lasts until the next call.
  KILN_INLINE const Chain* chain_of(const Paths& arriving, Mask at_glass = Mask::every(false)) {
    if (!any(arriving.lanes & (at_glass | (arriving.chain != 0)))) return nullptr;
    latest_chain = Chain::load(chains, arriving.chain, media);
    latest_chain.set_source(!latest_chain.has(Chain::kCrossed), arriving.finder(context.guiding, nullptr));
    return &latest_chain;
  }

  // Null unless some light has controls. It lasts until the next call.
  KILN_INLINE const LightPath* light_path(const PathHistories::History& history, Int lit_part) {
    if (!context.world->light_tables().has_controls) return nullptr;
    latest_light_path = {PathHistories::ray_of(history, bounce), lit_part, &context.viewer};
    return &latest_light_path;
  }

  // For paths that may meet a light.
  KILN_INLINE LightSampler::Finder finder(const Paths& arriving, const Chain* chain) {
    if (!context.world->light_tables().has_controls) return arriving.finder(context.guiding, chain);
    const PathHistories::History history = histories.load(arriving.id.number(), bounce);
    return arriving.finder(context.guiding, chain, light_path(history, select(arriving.lanes, history.part, -1)));
  }

  KILN_INLINE Uint pixel_seed(PathId id) const { return mix_bits(as<Uint>(id.pixel()) + block_seed); }
  // The copies of a pixel's samples take one unbroken run of the sequence, so that together they are still stratified.
  // Those that scatter in a volume have a run of their own.
  KILN_INLINE Sampler sampler(PathId id) const {
    constexpr int32_t kVolumeRun = 1 << 28;
    const Int copies = id.copy_count();
    const Int copy = id.copy();
    const Int place =
        select(copy < copies, copy * kSamplesInWave, (kCopyForVolumes - copy) * kSamplesInWave + kVolumeRun);
    return {pixel_seed(id), as<Uint>(copies * first_sample + place + id.sample())};
  }
  // For what all the rays of a path have in common.
  KILN_INLINE Sampler camera_sampler(PathId id) const {
    return sampler(PathId::of(id.pixel(), id.sample() >> context.camera_ray_shift));
  }
  KILN_INLINE Float time(PathId id) const { return context.has_motion ? gather(times.data(), id.camera_ray()) : 0.0F; }
  KILN_INLINE void set_time(PathId id, Float time) {
    const auto places = id.camera_ray().lanes();
    const auto values = time.lanes();
    for (int lane = 0; lane < kLanes; ++lane) times[places[lane]] = values[lane];
  }
  // The see-through surfaces before the paths' latest hits, or with `bounces_ago` before earlier ones.
  KILN_INLINE Int transparent_depth(PathId id, int bounces_ago = 0) const {
    return transparent_depths.load({id.camera_ray(), id.number()}, bounce - bounces_ago);
  }
  uint32_t dimension(BounceDimension use) const {
    return kFirstBounceDimension + bounce * kDimensionsForEachBounce + use;
  }
  uint32_t volume_dimension(VolumeDimension use) const {
    return kFirstVolumeDimension + bounce * kVolumeDimensions + use;
  }

  // Where a path has used up its bounces, and may go on only through glass.
  KILN_INLINE Mask is_spent(PathId id) const { return id.crossings() < bounce - context.max_bounces; }

  // Where it has bounced too often in some one way.
  KILN_INLINE Mask is_past_limits(PathId id, const PathHistories::History& history) const {
    const PathLimits& limits = context.limits;
    Mask past = Mask::every(false);
    if (transparent_depths.are_kept()) past = transparent_depth(id) > *limits.transparent_bounces;
    if (!histories.are_kept()) return past;
    const RayInfo ray = PathHistories::ray_of(history, bounce);
    return past | (ray.diffuse_depth > limits.diffuse_bounces.value_or(INT32_MAX)) |
           (ray.glossy_depth > limits.glossy_bounces.value_or(INT32_MAX)) |
           (ray.transmission_depth > limits.transmission_bounces.value_or(INT32_MAX)) |
           (PathHistories::volume_depth(history) > limits.volume_bounces.value_or(INT32_MAX));
  }

  // The share that a pixel gets of a path's light, which met this many surfaces on its way from the lamp.
  KILN_INLINE Float received_share(PathId id, const Color& radiance, int surfaces) const {
    const Float share = 1.0F / id.copies();
    const auto share_within = [&](float limit) {
      const Float size = context.limits.clamp_by_mean == true ? average(abs(radiance)) : max_component(radiance);
      return min(limit / max(size, limit), 1.0F);
    };
    const std::optional<double>& direct_limit = context.limits.clamp_direct;
    const Float direct = direct_limit ? share_within(static_cast<float>(*direct_limit)) : 1.0F;
    if (surfaces < 2) return share * direct;
    const Float indirect = context.indirect_limit == kInfinity ? 1.0F : share_within(context.indirect_limit);
    return share * select(id.crossings() > surfaces - 2, direct, indirect);
  }
  KILN_INLINE Color received(PathId id, const Color& radiance, int surfaces) const {
    return radiance * received_share(id, radiance, surfaces);
  }

  // Light that a pixel has received.
  KILN_INLINE void add_light(Mask lanes, PathId id, const Color& light, const LightSource& source) {
    film.add(id.pixel(), light, 0.0F, lanes);
    if (layers) layers->add(lanes, id, bounce, light, source);
  }

  // Light at the end of a ray. The caller adds it to any layers, and is given the share that was received.
  KILN_INLINE Float add_found(Mask lanes, PathId id, const Color& radiance, int surfaces) {
    const Float share = received_share(id, radiance, surfaces);
    film.add(id.pixel(), radiance * share, 0.0F, lanes);
    recorder.add_found(lanes, id.camera_ray(), radiance * share);
    return share;
  }
  KILN_INLINE void add_found(Mask lanes, PathId id, const Color& radiance, int surfaces, const LightSource& source) {
    const Float share = add_found(lanes, id, radiance, surfaces);
    if (layers) layers->add(lanes, id, bounce, radiance * share, source);
  }

  // The QueuedShadow::step of light that no pilot pass records.
  KILN_INLINE Int step_for(Mask lanes, PathId id, const LightSource& source) const {
    return layers ? layers->defer(lanes, id, bounce, source) : QueuedShadow::kNoStep;
  }
  // Says which layers take the light of the paths that leave a bounce.
  KILN_INLINE void name_paths(const Paths& next, const LightSource& source) const {
    if (layers && bounce == 0) layers->name_paths(next.lanes, next.id, source);
  }

  // Russian roulette: the survivors carry the others' share. `next` is left as it was queued.
  KILN_INLINE void push_survivors(Paths& next, const Chain* chain, Float chance, const Sampler& random) {
    // A volume that is denser than its bounds can make a throughput negative.
    chance = min(abs(chance), 1.0F);
    next.lanes = film.keep_finite(next.id.pixel(), next.throughput, next.lanes);
    next.lanes &= random.single(dimension(kRouletteDimension)) < chance;
    if (!any(next.lanes)) return;
    next.throughput = next.throughput / chance;
    if (chain != nullptr) next.chain = chain->store(next_chains, next.lanes);
    next.push_to(next_paths);
  }

  // A shadow ray that could change its pixel little is cast only now and then. `visible` is its chance of being clear.
  KILN_INLINE Mask survives_shadow_roulette(Color& radiance, Float visible, Float pixel_sensitivity,
                                            Float random) const {
    // It spares one that may add this share of its pixel's brightness.
    constexpr float kSureShare = 0.2F;
    const Float worth = max_component(abs(radiance)) * visible * pixel_sensitivity;
    const Float chance = min(worth / (kSureShare * context.guiding.darkest_that_matters), 1.0F);
    radiance = radiance / chance;
    return random < chance;
  }
  bool has_shadow_roulette() const { return context.shadow_roulette && context.guiding.darkest_that_matters > 0; }

  // What a pixel has received by a shadow ray.
  KILN_INLINE void add_unshadowed(Mask lanes, const Color& radiance, PathId id, Int step) {
    const Mask uncovers = step == QueuedShadow::kUncovers;
    if (layers) {
      layers->add_deferred(lanes, id, radiance, step);
      lanes &= step != QueuedShadow::kLightensShadow;
    }
    film.add(id.pixel(), select(uncovers, Color(0.0F), radiance), select(uncovers, -average(radiance), 0.0F), lanes);
    recorder.add_direct(lanes, step, radiance);
  }

  // Light along a ray that is known to be clear of surfaces.
  KILN_INLINE void push_unblocked(Mask lanes, PathId id, const Ray& ray, Float length, const Color& radiance,
                                  const LightSource& source) {
    if (!any(lanes)) return;
    unblocked.push(lanes, {.origin = ray.origin,
                           .length = length,
                           .direction = ray.direction,
                           .step = step_for(lanes, id, source),
                           .radiance = radiance,
                           .id = id.bits});
  }

  // Light is clamped only once volumes have dimmed it.
  KILN_INLINE void push_shadow(Mask lanes, PathId id, const Ray& ray, Float length, const Color& radiance, Int step,
                               const ShadowTerms& terms) {
    if (!any(lanes)) return;
    shadows.push(lanes, {.origin = ray.origin,
                         .length = length,
                         .direction = ray.direction,
                         .step = step,
                         .radiance = has_volumes ? radiance : received(id, radiance, bounce + 1),
                         .id = id.bits,
                         .odds = terms.odds,
                         .medium = terms.medium,
                         .passes = terms.passes,
                         .blockers = terms.blockers});
  }
};

// Casts a wave's queued shadow rays, adds the light of those that get through to its film, and empties the queue.
// Where there are volumes, that light goes to its `unblocked` queue instead.
void cast_shadow_rays(Wave& wave);

}  // namespace kiln::KILN_ISA
