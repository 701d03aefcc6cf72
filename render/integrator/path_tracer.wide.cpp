#include "render/integrator/path_tracer.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <glm/common.hpp>
#include <numeric>

#include "core/error.h"
#include "render/integrator/aerial_perspective.h"
#include "render/integrator/camera_rays.h"
#include "render/integrator/direction_sorter.h"
#include "render/integrator/film.h"
#include "render/integrator/flush_denormals.h"
#include "render/integrator/hit_shader.h"
#include "render/integrator/transparency.h"
#include "render/integrator/volume_shadows.h"
#include "render/integrator/volume_tracker.h"
#include "render/integrator/wave.h"

namespace kiln::KILN_ISA {
namespace {

// Paths are grouped by material before shading. Materials that share a group cost only speed.
constexpr int kMaterialGroups = 255;
constexpr int kMissed = kMaterialGroups;
constexpr int kEndedInVolume = kMissed + 1;

// Takes each wave of a block through its bounces: cast, sort, shade, cast shadows.
class BlockTracer {
 public:
  BlockTracer(const RenderContext& context, bool records_paths)
      : context_(context), world_(*context.world), wave_{context, PathRecorder(records_paths)}, hit_shader_(wave_) {
    if (!wave_.has_volumes) return;
    volume_tracker_.emplace(wave_);
    volume_shadows_.emplace(wave_, *volume_tracker_);
  }

  void trace(const Rect& block, const std::function<void()>& checkpoint) {
    [[maybe_unused]] const FlushDenormals flush;
    for (Film* film : films()) *film = {};
    wave_.block_seed = mix_bits(mix_bits(mix_bits(Uint(context_.seed)) + block.y) + block.x).lanes()[0];
    wave_.media.clear();
    find_camera_medium();
    choose_pixels(block);
    for (int first = 0; first < context_.samples; first += kSamplesInWave) {
      const int samples = std::min(kSamplesInWave, context_.samples - first);
      weigh_pixels();
      wave_.first_sample = first;
      wave_.recorder.start(Film::kPixels, samples);
      start_paths(block, samples);
      follow_paths();
      for (Film* film : films()) {
        for (const int pixel : pixels_) film->settle(pixel, samples);
      }
      if (const std::optional<int> pixel = wave_.film.faulty_pixel(); pixel && context_.strict) {
        throw Error("one of samples {} to {} of pixel ({}, {}) is not finite", first, first + samples - 1,
                    block.x + Film::column(*pixel), block.y + Film::row(*pixel));
      }
      checkpoint();
      if (context_.adaptive && has_converged(wave_.film, context_.samples, context_.guiding.darkest_that_matters))
        break;
    }
  }

  // Writes the traced block's pixels that lie in the image.
  void develop(const Rect& block, Image& image) const {
    for (int pixel = 0; pixel < Film::kPixels; ++pixel) {
      const int x = block.x + Film::column(pixel);
      const int y = block.y + Film::row(pixel);
      if (image.rect().intersection({x, y, 1, 1}).empty()) continue;
      glm::vec4 color = glm::max(wave_.film.mean(pixel), 0.0F);
      if (!context_.transparent) color.w = 1;
      for (int channel = 0; channel < 4; ++channel) image.at(channel, x, y) = color[channel];
      for (int axis = 0; axis < 3 && context_.guides; ++axis) {
        image.at(kAlbedoGuide + axis, x, y) = wave_.albedo.mean(pixel)[axis];
        image.at(kNormalGuide + axis, x, y) = wave_.normal.mean(pixel)[axis];
      }
    }
  }

  const PathRecords& finish_records() {
    PathRecords& records = wave_.recorder.records();
    for (int pixel = 0; pixel < Film::kPixels; ++pixel) records.brightness[pixel] = wave_.film.brightness(pixel);
    return records;
  }

 private:
  // Of the lamps along some rays, up to a distance.
  struct AddedLamps {
    Color radiance{0.0F};
    Float distance = 0.0F;
  };

  std::span<Film* const> films() const { return std::span(films_).first(context_.guides ? 3 : 1); }

  void choose_pixels(const Rect& block) {
    pixels_.clear();
    for (int pixel = 0; pixel < Film::kPixels; ++pixel) {
      if (Film::column(pixel) < block.width && Film::row(pixel) < block.height) pixels_.push_back(pixel);
    }
  }

  void weigh_pixels() {
    const float darkest = context_.guiding.darkest_that_matters;
    for (const int pixel : pixels_) {
      wave_.sensitivity[pixel] = darkest > 0 ? darkest / std::max(wave_.film.brightness(pixel), darkest) : 1;
    }
  }

  Int medium_at(const Vec3& points, Float time, Mask lanes) {
    return wave_.media.around(points, time, lanes, world_.geometry(), world_.caster());
  }

  // Each lane tries another time, since the camera may dive into water while the shutter is open.
  void find_camera_medium() {
    const Camera& camera = context_.viewer.camera;
    const Float time = context_.has_motion ? Float::lane_index() * (kBelowOne / (kLanes - 1)) : 0.0F;
    const Vec3 position = camera.motion.empty() ? Vec3(camera.transform[3]) : MovedCamera(camera, time).position;
    camera_medium_ = medium_at(position, time, Mask::every(true));
  }

  // The first record is for the paths that have no chain.
  static void clear(Queue<QueuedChain>& chains) { *chains.overwrite(1) = {}; }

  Float filter_offset(Float random) const {
    const Float place = random * static_cast<float>(context_.filter.size() - 1);
    const Int before = to_int(place);
    return mix(gather(context_.filter.data(), before), gather(context_.filter.data() + 1, before),
               place - to_float(before));
  }

  // A pixel's samples follow one another, so that a packet's rays are nearly the same.
  void start_paths(const Rect& block, int samples) {
    const Camera& camera = context_.viewer.camera;
    const int paths = static_cast<int>(pixels_.size()) * samples;
    clear(wave_.chains);
    for (int first = 0; first < paths; first += kLanes) {
      Mask lanes = Mask::first(paths - first);
      const Int path = min(Int::lane_index() + first, paths - 1);
      const Int nth = to_int((to_float(path) + 0.5F) / static_cast<float>(samples));
      const Int pixel = gather(pixels_.data(), nth);
      const PathId id = PathId::of(pixel, path - nth * samples);
      const Int x = Film::column(pixel) + block.x;
      const Int y = Film::row(pixel) + block.y;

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

  void follow_paths() {
    for (wave_.bounce = 0; wave_.paths.size() > 0; ++wave_.bounce) {
      clear(wave_.next_chains);
      cast_paths();
      if (wave_.has_volumes) {
        volume_shadows_->dim(VolumeShadows::Rays::kPath);
        volume_tracker_->track(groups_, kMissed, kEndedInVolume);
      }
      if (world_.scene().environment.air) add_aerial_perspective(wave_, distances_);
      shade_paths();
      // Later rays start too far apart to gain from sorting.
      if (wave_.bounce == 0) {
        shadow_sorter_.sort(wave_.shadows);
        path_sorter_.sort(wave_.next_paths);
      }
      cast_shadow_rays(wave_);
      if (wave_.has_volumes) volume_shadows_->dim(VolumeShadows::Rays::kShadow);
      std::swap(wave_.paths, wave_.next_paths);
      std::swap(wave_.chains, wave_.next_chains);
      wave_.next_paths.clear();
    }
  }

  void cast_paths() {
    const bool from_camera = wave_.bounce == 0;
    const auto kind = from_camera ? RayCaster::Kind::kCamera : RayCaster::Kind::kScattered;
    const uint32_t any_flags = world_.geometry().any_flags;
    CastOptions options{.viewer = &context_.viewer};
    if (wave_.transparent_depths.are_kept()) options.passed_cutouts = &passed_cutouts_;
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

  // The queued paths from `first` on have crossed more see-through surfaces. One past the limit still finds what glows
  // next, and any after that stop it.
  KILN_INLINE void count_crossings(int first, Mask lanes, Int crossed, Int& depth) {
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
  KILN_INLINE void add_lamps(int first, Float distance, Mask lanes, AddedLamps& added) {
    const LightSampler& lights = world_.light_sampler();
    if (!lights.has_lamps(wave_.bounce == 0)) return;
    const Paths paths = Paths::of(lanes, load_records(wave_.paths.data() + first));
    const LightSampler::Finder finder = wave_.finder(paths, wave_.chain_of(paths));
    if (wave_.has_volumes) {
      lights.found_on_lamps(finder, distance, lanes, [&](const Color& radiance, Float to_lamp, Mask own) {
        wave_.push_unblocked(own & (to_lamp >= added.distance) & is_lit(radiance), paths.id,
                             {paths.origin.position, paths.direction}, to_lamp, paths.throughput * radiance);
      });
      added.distance = distance;
      return;
    }
    const Color all = lights.found_on_lamps(finder, distance, lanes);
    const Color radiance = all - std::exchange(added.radiance, select(lanes, all, added.radiance));
    add_found(paths, radiance, lanes & is_lit(radiance));
  }

  // At each tinted surface, a path either stops or goes on, and its throughput makes up for the other.
  void pass_tinted(int first, RayCaster::Kind kind, Float length, const CastOptions& options, RayCaster::Result& result,
                   AddedLamps& lamps, Int& depth) {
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

  // A counting sort, by whole vectors since neighbours mostly share their group. Returns where the paths that missed
  // start and end; those that hit something come before them.
  std::pair<int, int> sort_paths() {
    const int paths = wave_.paths.size();
    const auto for_each_group = [&](const auto& visit) {
      for (int first = 0; first < paths; first += kLanes) {
        for_each_distinct(Int::load(&groups_[first]), Mask::first(paths - first),
                          [&](int group, Mask lanes) { visit(group, lanes, first); });
      }
    };
    std::array<int, kEndedInVolume + 2> starts{};
    for_each_group([&](int group, Mask lanes, int /*first*/) { starts[group + 1] += count(lanes); });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const std::pair misses(starts[kMissed], starts[kEndedInVolume]);
    order_.resize(paths + kLanes);
    for_each_group([&](int group, Mask lanes, int first) {
      const Int path = Int::lane_index() + first;
      starts[group] += static_cast<int>(hn::CompressBlendedStore(path.raw, hn::RebindMask(Int::Tag(), lanes.raw),
                                                                 Int::Tag(), &order_[starts[group]]));
    });
    return misses;
  }

  template <class Visit>
  KILN_INLINE void for_sorted_paths(int begin, int end, const Visit& visit) {
    for (int first = begin; first < end; first += kLanes) {
      const Mask lanes = Mask::first(end - first);
      // Spare lanes repeat the first, so that all their numbers are valid.
      const Int index = select(lanes, Int::load(&order_[first]), order_[first]);
      Paths paths = Paths::of(lanes, gather_records(wave_.paths.data(), index));
      visit(paths, index);
    }
  }

  void shade_paths() {
    const auto [hits, arrivals] = sort_paths();
    for_sorted_paths(0, hits, [&](Paths& paths, Int index) {
      const Lanes<QueuedHit> hit = gather_records(wave_.hits.data(), index);
      hit_shader_.shade(paths, {hit.part, hit.primitive, {hit.u, hit.v}, wave_.time(paths.id)});
    });
    hit_shader_.follow_subsurface_paths();

    const auto& backdrop = world_.scene().environment.backdrop;
    if (wave_.bounce == 0 && context_.transparent) return;
    for_sorted_paths(hits, arrivals, [&](const Paths& paths, Int /*index*/) {
      const Color radiance =
          wave_.bounce == 0 && backdrop
              ? Color(*backdrop)
              : world_.light_sampler().found_in_sky(wave_.finder(paths, wave_.chain_of(paths)), paths.lanes);
      add_found(paths, radiance, paths.lanes);
      if (wave_.bounce == 0 && context_.guides)
        wave_.albedo.add(paths.id.pixel(), at_most_white(radiance), 0.0F, paths.lanes);
    });
  }

  KILN_INLINE void add_found(const Paths& paths, const Color& radiance, Mask lanes) {
    wave_.add_found(lanes, paths.id, paths.throughput * radiance, wave_.bounce);
  }

  const RenderContext& context_;
  const World& world_;
  Wave wave_;
  HitShader hit_shader_;
  std::optional<VolumeTracker> volume_tracker_;
  std::optional<VolumeShadows> volume_shadows_;
  Int camera_medium_ = Media::kAir;
  DirectionSorter<QueuedPath> path_sorter_;
  DirectionSorter<QueuedShadow> shadow_sorter_;
  std::array<Film*, 3> films_{&wave_.film, &wave_.albedo, &wave_.normal};
  std::vector<int32_t> pixels_;  // those within the frame
  std::vector<int32_t> groups_;
  std::vector<int32_t> order_;
  std::vector<float> distances_;
  std::vector<CastOptions::PassedCutout> passed_cutouts_;
};

}  // namespace

Image trace_region(const RenderContext& context, const Rect& region, const std::function<void()>& checkpoint,
                   const std::function<void(int block, const PathRecords&)>& read_records) {
  const Tiling blocks{context.viewer.frame, {kRenderBlock, kRenderBlock}};
  const std::vector<int> wanted = blocks.covering(region);
  Image image(region, context.guides ? kGuidedChannels : 4);
  tbb::enumerable_thread_specific<std::unique_ptr<BlockTracer>> tracers(
      [&] { return std::make_unique<BlockTracer>(context, read_records != nullptr); });
  tbb::parallel_for(
      size_t{0}, wanted.size(),
      [&](size_t i) {
        const Rect block = blocks.rect(wanted[i]);
        BlockTracer& tracer = *tracers.local();
        tracer.trace(block, checkpoint);
        tracer.develop(block, image);
        if (read_records) read_records(wanted[i], tracer.finish_records());
      },
      tbb::simple_partitioner());
  return image;
}

}  // namespace kiln::KILN_ISA
