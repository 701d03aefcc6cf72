#include "render/integrator/wave_caster.h"

#include "render/integrator/camera_rays.h"
#include "render/integrator/transparency.h"

namespace kiln::KILN_ISA {
namespace {

// The first record is for the paths that have no chain.
void clear_chains(Queue<QueuedChain>& chains) { *chains.overwrite(1) = {}; }

}  // namespace

void WaveCaster::begin_block(const Rect& block) {
  block_ = block;
  wave_.block_seed = mix_bits(mix_bits(mix_bits(Uint(context_.seed)) + block.y) + block.x).lanes()[0];
  pixels_.clear();
  for (int pixel = 0; pixel < Film::kPixels; ++pixel) {
    if (Film::column(pixel) < block.width && Film::row(pixel) < block.height) pixels_.push_back(pixel);
  }
}

Int WaveCaster::medium_at(const Vec3& points, Float time, Mask lanes) {
  return wave_.media.around(points, time, lanes, world_.geometry(), world_.caster());
}

// Each lane tries another time, since the camera may dive into water while the shutter is open.
void WaveCaster::find_camera_medium() {
  const Camera& camera = context_.viewer.camera;
  const Float time = context_.has_motion ? Float::lane_index() * (kBelowOne / (kLanes - 1)) : 0.0F;
  const Vec3 position = camera.motion.empty() ? Vec3(camera.transform[3]) : MovedCamera(camera, time).position;
  camera_medium_ = medium_at(position, time, Mask::every(true));
}

KILN_INLINE Float WaveCaster::filter_offset(Float random) const {
  const Float place = random * static_cast<float>(context_.filter.size() - 1);
  const Int before = to_int(place);
  return mix(gather(context_.filter.data(), before), gather(context_.filter.data() + 1, before),
             place - to_float(before));
}

// A pixel's samples follow one another, so that a packet's rays are nearly the same.
void WaveCaster::start(int first_sample, int samples) {
  wave_.first_sample = first_sample;
  wave_.bounce = 0;
  wave_.paths.clear();
  // No wave may depend on another, since any may be the first of a task.
  wave_.media.clear();
  find_camera_medium();
  const Camera& camera = context_.viewer.camera;
  const int paths = static_cast<int>(pixels_.size()) * samples;
  clear_chains(wave_.chains);
  for (int first = 0; first < paths; first += kLanes) {
    Mask lanes = Mask::first(paths - first);
    const Int path = min(Int::lane_index() + first, paths - 1);
    const Int nth = to_int((to_float(path) + 0.5F) / static_cast<float>(samples));
    const Int pixel = gather(pixels_.data(), nth);
    const PathId id = PathId::of(pixel, path - nth * samples);
    const Int x = Film::column(pixel) + block_.x;
    const Int y = Film::row(pixel) + block_.y;

    const Sampler sampler = wave_.camera_sampler(id);
    const Vec2 random = sampler.pair(kPixelDimension);
    const Vec2 at{to_float(x) + (filter_offset(random.x) + 0.5F), to_float(y) + (filter_offset(random.y) + 0.5F)};
    Float time = 0.0F;
    if (context_.has_motion) {
      time = shutter_time(camera.shutter, context_.viewer.frame, y, sampler.third(kPixelDimension));
      wave_.set_time(id, time);
    }
    const Ray ray = camera_ray(camera, context_.viewer.frame, at,
                               camera.aperture_radius > 0 ? sampler.pair(kLensDimension) : Vec2{}, time);
    if (camera.projection != Projection::kPlanar) {
      // What lies outside a fisheye's circle is black, even in a transparent picture.
      if (context_.transparent) wave_.film.add(pixel, Color(0.0F), 1.0F, lanes & !sees_anything(ray));
      lanes &= sees_anything(ray);
    }
    Paths started{lanes, {ray.origin, Vec3(0.0F), 0}, 0.0F, ray.direction, kInfinity, Color(1.0F), id};
    // An orthographic camera's rays start in many places, which is worth finding out only where it shows.
    const bool varies =
        (camera.orthographic && wave_.media.any_absorbs()) || any(camera_medium_ != camera_medium_.lanes()[0]);
    const Int medium = varies ? medium_at(ray.origin, time, lanes) : camera_medium_;
    if (any(medium != Media::kAir)) started.chain = Chain::in_medium(medium).store(wave_.chains, lanes);
    started.push_to(wave_.paths);
  }
}

// The queued paths from `first` on have crossed more see-through surfaces. One past the limit still finds what glows
// next, and any after that stop it.
KILN_INLINE void WaveCaster::count_crossings(int first, Mask lanes, Int crossed, Int& depth) {
  if (!wave_.transparent_depths.are_kept()) return;
  Lanes<QueuedPath> stored = load_records(wave_.paths.data() + first);
  const PathId id{stored.id};
  depth = select(lanes, depth + crossed, depth);
  wave_.transparent_depths.store(lanes, {id.camera_ray(), id.number()}, wave_.bounce, depth);
  const Mask stopped = lanes & (depth > *context_.limits.transparent_bounces + 1);
  if (!any(stopped)) return;
  stored.throughput = select(stopped, Color(0.0F), stored.throughput);
  store_records(wave_.paths.data() + first, stored);
}

// Adds the lamps that the queued paths from `first` on pass before this distance, less those that were `added`.
KILN_INLINE void WaveCaster::add_lamps(int first, Float distance, Mask lanes, AddedLamps& added) {
  const LightSampler& lights = world_.light_sampler();
  if (!lights.has_lamps(wave_.bounce == 0)) return;
  const Paths paths = Paths::of(lanes, load_records(wave_.paths.data() + first));
  const LightSampler::Finder finder = wave_.finder(paths, wave_.chain_of(paths));
  if (wave_.has_volumes) {
    lights.found_on_lamps(finder, distance, lanes, [&](const Color& radiance, int emitter, Float to_lamp, Mask own) {
      wave_.push_unblocked(own & (to_lamp >= added.distance) & is_lit(radiance), paths.id,
                           {paths.origin.position, paths.direction}, to_lamp, paths.throughput * radiance,
                           LightSource::emitter(kEmissionLayer, emitter));
    });
    added.distance = distance;
    return;
  }
  const Color all = lights.found_on_lamps(finder, distance, lanes);
  const Color radiance = all - std::exchange(added.radiance, select(lanes, all, added.radiance));
  lanes &= is_lit(radiance);
  const Float share = wave_.add_found(lanes, paths.id, paths.throughput * radiance, wave_.bounce);
  if (!wave_.layers) return;
  if (any(lanes)) {
    lights.found_on_lamps(finder, distance, lanes, [&](const Color& one, int emitter, Float to_lamp, Mask own) {
      wave_.layers->add(own & (to_lamp >= added.distance), paths.id, wave_.bounce, paths.throughput * one * share,
                        LightSource::emitter(kEmissionLayer, emitter));
    });
  }
  added.distance = distance;
}

// At each tinted surface, a path either stops or goes on, and its throughput makes up for the other.
void WaveCaster::pass_tinted(int first, RayCaster::Kind kind, Float length, const CastOptions& options,
                             RayCaster::Result& result, AddedLamps& lamps, Int& depth) {
  QueuedPath* run = wave_.paths.data() + first;
  Mask lanes = result.found;
  for (int layer = 0; layer < kMostCrossings; ++layer) {
    lanes &= has_flag(gather_records(world_.geometry().parts.data(), result.hit.part).flags, Part::kTinted);
    if (!any(lanes)) return;
    Lanes<QueuedPath> stored = load_records(run);
    const PathId id{stored.id};
    const Ray ray{stored.origin, stored.direction, result.hit.time};
    RayInfo info = PathHistories::ray_of(wave_.histories.load(id.number(), wave_.bounce), wave_.bounce);
    info.transparent_depth = wave_.transparent_depths.are_kept() ? depth : layer;
    const auto [passes, solid] = transparency_at(context_, ray, result.hit, lanes, info);
    const Float chance = select(average(passes) > 0.0F, average(passes) / (average(passes) + solid), 0.0F);
    const uint32_t dimension = kFirstTransparencyDimension + wave_.bounce * (kMostCrossings + 1) + layer;
    const Mask goes_on = lanes & (wave_.sampler(id).single(dimension) < chance);
    const Color weight = select(goes_on, passes / chance, Color(1.0F / (1.0F - chance)));
    if (wave_.has_volumes) volume_tracker_->add_layer(lanes, result.distance, stored.throughput);
    stored.throughput = select(lanes, stored.throughput * weight, stored.throughput);
    store_records(run, stored);
    if (!any(goes_on)) return;

    const auto [found, hit, distance, cutouts] =
        world_.caster().intersect_past(result, ray, goes_on, kind, length, options);
    count_crossings(first, goes_on, cutouts + 1, depth);
    result = {found | (result.found & !goes_on), select(goes_on, hit, result.hit),
              select(goes_on, distance, result.distance)};
    add_lamps(first, distance, goes_on, lamps);
    lanes = found;
  }
}

void WaveCaster::cast() {
  clear_chains(wave_.next_chains);
  wave_.clear_paths.start_bounce();
  const bool from_camera = wave_.bounce == 0;
  const auto kind = from_camera ? RayCaster::Kind::kCamera : RayCaster::Kind::kScattered;
  const uint32_t any_flags = world_.geometry().any_flags;
  CastOptions options{.viewer = &context_.viewer};
  if (wave_.transparent_depths.are_kept()) options.passed_cutouts = &passed_cutouts_;
  // The denoiser takes the noise of its guides for detail, so they are blended where the picture is left to chance.
  if (context_.guides == Guides::kThroughGlass) options.least_opacity = 0.01F;
  wave_.hits.clear();
  groups_.resize(wave_.paths.size() + kLanes);
  distances_.resize(groups_.size());
  for (int first = 0; first < wave_.paths.size(); first += kLanes) {
    const Mask lanes = Mask::first(wave_.paths.size() - first);
    const Lanes<QueuedPath> stored = load_records(wave_.paths.data() + first);
    const PathId id{stored.id};
    if ((any_flags & Part::kHidden) != 0) {
      options.visibility = visibility_of(wave_.histories.load(id.number(), wave_.bounce).kinds);
    }
    const Float time = wave_.time(id);
    RayRange range = from_camera ? clipped_range(context_.viewer.camera, stored.direction, time) : RayRange();
    if (context_.catcher_pass == CatcherPass::kBackground) range.end = range.start;
    options.start = range.start;
    RayCaster::Result result =
        world_.caster().intersect({stored.origin, stored.direction, time}, lanes, kind, range.end, options);
    Int depth = wave_.transparent_depth(id, /*bounces_ago=*/1);
    count_crossings(first, lanes, result.cutouts, depth);
    AddedLamps lamps;
    add_lamps(first, result.distance, lanes, lamps);
    if ((any_flags & Part::kTinted) != 0) pass_tinted(first, kind, range.end, options, result, lamps, depth);
    if (wave_.has_volumes) volume_tracker_->add(first, lanes, range.start, result);

    const auto& [found, hit, distance, cutouts] = result;
    distance.store(&distances_[first]);
    wave_.hits.push(Mask::every(true),
                    {.part = hit.part, .primitive = hit.primitive, .u = hit.weights.x, .v = hit.weights.y});
    const Int material = gather_records(world_.geometry().parts.data(), hit.part).material;
    select(found, min(material & 0xff, kMaterialGroups - 1), kMissed).store(&groups_[first]);
    if (from_camera && context_.transparent) {
      const Float passed = average(load_records(wave_.paths.data() + first).throughput);
      wave_.film.add(id.pixel(), Color(0.0F), select(found, 1.0F, 1.0F - passed), found | (lanes & (passed != 1.0F)));
    }
  }
}

}  // namespace kiln::KILN_ISA
