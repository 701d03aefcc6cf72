#include "render/path_tracer.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <glm/common.hpp>
#include <numeric>

#include "render/camera_rays.h"
#include "render/direction_sorter.h"
#include "render/flush_denormals.h"
#include "render/hit_shader.h"
#include "render/stopping.h"

namespace kiln::KILN_ISA {
namespace {

// Paths are grouped by material before shading. Materials that share a group cost only speed.
constexpr int kMaterialGroups = 255;
constexpr int kMissed = kMaterialGroups;

// Takes each wave of a block through its bounces: cast, sort, shade, cast shadows.
class BlockTracer {
 public:
  BlockTracer(const Shot& shot, bool keeps_trail)
      : shot_(shot), world_(*shot.world), wave_{shot, keeps_trail ? &trail_ : nullptr}, hit_shader_(wave_) {}

  void trace(const Rect& block, const std::function<void()>& checkpoint) {
    [[maybe_unused]] const FlushDenormals flush;
    for (Film* film : films()) *film = {};
    wave_.block_seed = mix_bits(mix_bits(mix_bits(Uint(shot_.seed)) + block.y) + block.x).lanes()[0];
    Stopping stopping(shot_.samples, shot_.advice.darkest_that_matters);
    for (int first = 0; first < shot_.samples; first += kSamplesInWave) {
      const int samples = std::min(kSamplesInWave, shot_.samples - first);
      choose_pixels(block, stopping);
      if (pixels_.empty()) break;
      wave_.first_sample = first;
      if (wave_.trail != nullptr) trail_.start(Film::kPixels, samples);
      start_paths(block, samples);
      follow_paths();
      for (Film* film : films()) {
        for (const int pixel : pixels_) film->settle(pixel, samples);
      }
      if (shot_.adaptive) stopping.judge(wave_.film);
      checkpoint();
    }
  }

  // Writes the traced block's pixels that lie in the image.
  void develop(const Rect& block, Image& image) const {
    for (int pixel = 0; pixel < Film::kPixels; ++pixel) {
      const int x = block.x + Film::column(pixel);
      const int y = block.y + Film::row(pixel);
      if (image.rect().intersection({x, y, 1, 1}).empty()) continue;
      glm::vec4 color = glm::max(wave_.film.mean(pixel), 0.0F);
      if (!shot_.transparent) color.w = 1;
      for (int channel = 0; channel < 4; ++channel) image.at(channel, x, y) = color[channel];
      for (int axis = 0; axis < 3 && shot_.guides; ++axis) {
        image.at(kAlbedoGuide + axis, x, y) = wave_.albedo.mean(pixel)[axis];
        image.at(kNormalGuide + axis, x, y) = wave_.normal.mean(pixel)[axis];
      }
    }
  }

  const Trail& finish_trail() {
    for (int pixel = 0; pixel < Film::kPixels; ++pixel) trail_.brightness[pixel] = wave_.film.brightness(pixel);
    return trail_;
  }

 private:
  std::span<Film* const> films() const { return std::span(films_).first(shot_.guides ? 3 : 1); }

  void choose_pixels(const Rect& block, const Stopping& stopping) {
    pixels_.clear();
    for (int pixel = 0; pixel < Film::kPixels; ++pixel) {
      if (Film::column(pixel) >= block.width || Film::row(pixel) >= block.height || stopping.has_stopped(pixel))
        continue;
      pixels_.push_back(pixel);
      const float darkest = shot_.advice.darkest_that_matters;
      wave_.sensitivity[pixel] = darkest > 0 ? darkest / std::max(wave_.film.brightness(pixel), darkest) : 1;
    }
  }

  Float filter_offset(Float random) const {
    const Float place = random * static_cast<float>(shot_.filter.size() - 1);
    const Int before = to_int(place);
    return mix(gather(shot_.filter.data(), before), gather(shot_.filter.data() + 1, before), place - to_float(before));
  }

  // A pixel's samples follow one another, so that a packet's rays are nearly the same.
  void start_paths(const Rect& block, int samples) {
    const Camera& camera = shot_.camera;
    const int paths = static_cast<int>(pixels_.size()) * samples;
    for (int first = 0; first < paths; first += kLanes) {
      const Mask lanes = Mask::first(paths - first);
      const Int path = min(Int::lane_index() + first, paths - 1);
      const Int nth = to_int((to_float(path) + 0.5F) / static_cast<float>(samples));
      const Int pixel = gather(pixels_.data(), nth);
      const PathId id = PathId::of(pixel, path - nth * samples);
      const Int x = Film::column(pixel) + block.x;
      const Int y = Film::row(pixel) + block.y;

      const Sampler sampler = wave_.sampler(wave_.trail != nullptr ? PathId::of(pixel, id.sample() >> 1) : id);
      const Vec2 random = sampler.pair(kPixelDimension);
      const Vec2 at{to_float(x) + (filter_offset(random.x) + 0.5F), to_float(y) + (filter_offset(random.y) + 0.5F)};
      const Ray ray =
          camera_ray(camera, shot_.size, at, camera.aperture_radius > 0 ? sampler.pair(kLensDimension) : Vec2{});
      Paths{lanes, {ray.origin, Vec3(0.0F), 0}, 0.0F, ray.direction, kInfinity, Color(1.0F), id}.push_to(wave_.paths);
    }
  }

  void follow_paths() {
    for (wave_.bounce = 0; wave_.paths.size() > 0; ++wave_.bounce) {
      cast_paths();
      shade_paths();
      // Later rays start too far apart to gain from sorting.
      if (wave_.bounce == 0) {
        shadow_sorter_.sort(wave_.shadows);
        path_sorter_.sort(wave_.next_paths);
      }
      cast_shadows();
      std::swap(wave_.paths, wave_.next_paths);
      wave_.next_paths.clear();
    }
  }

  void cast_paths() {
    const bool from_camera = wave_.bounce == 0;
    const LightSampler& lights = world_.light_sampler();
    wave_.hits.clear();
    groups_.resize(wave_.paths.size() + kLanes);
    for (int first = 0; first < wave_.paths.size(); first += kLanes) {
      const PathRecord* run = wave_.paths.data() + first;
      const Mask lanes = Mask::first(wave_.paths.size() - first);
      const Quad direction = load_run(run, &PathRecord::direction);
      const auto [found, hit, distance] =
          world_.caster().intersect({load_run(run, &PathRecord::origin).xyz, direction.xyz}, lanes,
                                    from_camera ? RayCaster::Kind::kCamera : RayCaster::Kind::kScattered);
      wave_.hits.push<1>(Mask::every(true),
                         {{{{as<Float>(hit.part), as<Float>(hit.primitive), hit.weights.x}, hit.weights.y}}});
      const Int material = as<Int>(Picked(world_.geometry().parts.data(), hit.part)[&Part::first_triangle].xyz.y);
      select(found, min(material & 0xff, kMaterialGroups - 1), kMissed).store(&groups_[first]);

      const Int pixel = PathId{as<Int>(direction.w)}.pixel();
      if (from_camera && shot_.transparent) wave_.film.add(pixel, Color(0.0F), 1.0F, found);
      if (!from_camera && lights.has_findable_lamps()) {
        const Paths paths = Paths::read(lanes, [&](auto member) { return load_run(run, member); });
        const Color radiance = lights.found_on_lamps(paths.finder(shot_.advice), distance, lanes);
        add_found(paths, radiance, lanes & (max_component(radiance) > 0.0F));
      }
    }
  }

  // A counting sort. Returns how many paths hit something; those that missed follow them.
  int sort_paths() {
    std::array<int, kMissed + 2> starts{};
    const int count = wave_.paths.size();
    for (int path = 0; path < count; ++path) ++starts[groups_[path] + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const int hits = starts[kMissed];
    order_.resize(count + kLanes);
    for (int path = 0; path < count; ++path) order_[starts[groups_[path]]++] = path;
    return hits;
  }

  template <class Visit>
  KILN_INLINE void for_sorted_paths(int begin, int end, const Visit& visit) {
    for (int first = begin; first < end; first += kLanes) {
      const Mask lanes = Mask::first(end - first);
      // Spare lanes repeat the first, so that all their numbers are valid.
      const Int index = select(lanes, Int::load(&order_[first]), order_[first]);
      const Picked record(wave_.paths.data(), index);
      visit(Paths::read(lanes, [&](auto member) { return record[member]; }), index);
    }
  }

  void shade_paths() {
    const int hits = sort_paths();
    for_sorted_paths(0, hits, [&](const Paths& paths, Int index) {
      const Quad hit = Picked(wave_.hits.data(), index)[&HitRecord::part];
      hit_shader_.shade(paths, {as<Int>(hit.xyz.x), as<Int>(hit.xyz.y), {hit.xyz.z, hit.w}});
    });

    const auto& backdrop = world_.scene().environment.backdrop;
    if (wave_.bounce == 0 && shot_.transparent) return;
    for_sorted_paths(hits, wave_.paths.size(), [&](const Paths& paths, Int /*index*/) {
      const Color radiance = wave_.bounce == 0 && backdrop
                                 ? Color(*backdrop)
                                 : world_.light_sampler().found_in_sky(paths.finder(shot_.advice), paths.lanes);
      add_found(paths, radiance, paths.lanes);
      if (wave_.bounce == 0 && shot_.guides)
        wave_.albedo.add(paths.id.pixel(), at_most_white(radiance), 0.0F, paths.lanes);
    });
  }

  KILN_INLINE void add_found(const Paths& paths, const Color& radiance, Mask lanes) {
    wave_.add_found(lanes, paths.id, paths.throughput * radiance, wave_.bounce);
  }

  void cast_shadows() {
    for (int first = 0; first < wave_.shadows.size(); first += kLanes) {
      const ShadowRecord* run = wave_.shadows.data() + first;
      const Quad origin = load_run(run, &ShadowRecord::origin);
      const Quad direction = load_run(run, &ShadowRecord::direction);
      const Mask lanes = Mask::first(wave_.shadows.size() - first);
      const Mask clear = world_.caster().is_clear({origin.xyz, direction.xyz}, origin.w, lanes);
      const Quad radiance = load_run(run, &ShadowRecord::radiance);
      const Int step = as<Int>(direction.w);
      const Mask uncovers = step == ShadowRecord::kUncovers;
      wave_.film.add(as<Int>(radiance.w), select(uncovers, Color(0.0F), radiance.xyz),
                     select(uncovers, Float(-1.0F), 0.0F), clear);
      if (wave_.trail == nullptr) continue;
      const auto steps = step.lanes();
      const auto greys = average(radiance.xyz).lanes();
      for_each_lane(Int::lane_index(), clear & (step >= 0),
                    [&](int lane) { trail_.steps[steps[lane]].direct = greys[lane]; });
    }
    wave_.shadows.clear();
  }

  const Shot& shot_;
  const World& world_;
  Trail trail_;
  Wave wave_;
  HitShader hit_shader_;
  DirectionSorter<PathRecord> path_sorter_;
  DirectionSorter<ShadowRecord> shadow_sorter_;
  std::array<Film*, 3> films_{&wave_.film, &wave_.albedo, &wave_.normal};
  std::vector<int32_t> pixels_;  // those that the wave samples
  std::vector<int32_t> groups_;
  std::vector<int32_t> order_;
};

}  // namespace

Image trace_region(const Shot& shot, const Rect& region, const std::function<void()>& checkpoint,
                   const std::function<void(int block, const Trail&)>& read_trail) {
  const Tiling blocks{shot.size, {kRenderBlock, kRenderBlock}};
  const std::vector<int> wanted = blocks.covering(region);
  Image image(region, shot.guides ? kGuidedChannels : 4);
  tbb::enumerable_thread_specific<std::unique_ptr<BlockTracer>> tracers(
      [&] { return std::make_unique<BlockTracer>(shot, read_trail != nullptr); });
  tbb::parallel_for(
      size_t{0}, wanted.size(),
      [&](size_t i) {
        const Rect block = blocks.rect(wanted[i]);
        BlockTracer& tracer = *tracers.local();
        tracer.trace(block, checkpoint);
        tracer.develop(block, image);
        if (read_trail) read_trail(wanted[i], tracer.finish_trail());
      },
      tbb::simple_partitioner());
  return image;
}

}  // namespace kiln::KILN_ISA
