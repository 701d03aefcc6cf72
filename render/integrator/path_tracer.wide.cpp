#include "render/integrator/path_tracer.h"

#include <numeric>

#include "core/error.h"
#include "render/integrator/adaptive_sampling.h"
#include "render/integrator/aerial_perspective.h"
#include "render/integrator/direction_sorter.h"
#include "render/integrator/hit_shader.h"
#include "render/integrator/volume_shadows.h"
#include "render/integrator/wave_caster.h"

namespace kiln::KILN_ISA {
namespace {

constexpr int kMissed = WaveCaster::kMissed;
constexpr int kEndedInVolume = kMissed + 1;
constexpr int kRgba = TraceLayout::kRgba;

bool has_plate_guide(const RenderContext& context) {
  return context.guides == Guides::kThroughGlass && context.transparent;
}

int channels_of(const RenderContext& context) {
  if (context.guides != Guides::kNone) return kPlateGuideChannel + (has_plate_guide(context) ? 1 : 0);
  return TraceLayout{.adaptive = context.adaptive, .layers = context.layers}.channels();
}

// Takes each wave of a block through its bounces: cast, sort, shade, cast shadows.
class BlockTracer {
 public:
  BlockTracer(const RenderContext& context, bool records_paths, const std::function<void()>& checkpoint)
      : context_(context),
        world_(*context.world),
        checkpoint_(checkpoint),
        wave_{context, PathRecorder(records_paths)},
        hit_shader_(wave_),
        volume_tracker_(wave_.has_volumes ? std::make_unique<VolumeTracker>(wave_) : nullptr),
        caster_(wave_, volume_tracker_.get()) {
    if (wave_.has_volumes) volume_shadows_.emplace(wave_, *volume_tracker_);
  }

  void trace(const Rect& block, const SampleRange& range, Image& tile, int first_channel) {
    block_ = block;
    caster_.begin_block(block);
    total_ = {std::vector<float>(static_cast<size_t>(channels_) * Film::kPixels), range.first};
    const auto for_each_value = [&](const auto& visit) {
      for_each_pixel(block, tile.rect(), [&](int pixel, int x, int y) {
        for (int channel = 0; channel < channels_; ++channel)
          visit(total_.values[channel * Film::kPixels + pixel], tile.at(first_channel + channel, x, y));
      });
    };
    for_each_value([](float& own, float stored) { own = stored; });
    if (context_.adaptive) {
      trace_until_smooth(range.end);
    } else {
      trace_runs(range);
    }
    for_each_value([](float own, float& stored) { stored = own; });
  }

  const PathRecords& finish_records() {
    PathRecords& records = wave_.recorder.records();
    for (int pixel = 0; pixel < Film::kPixels; ++pixel) records.brightness[pixel] = brightness(pixel);
    return records;
  }

 private:
  float brightness(int pixel) const {
    const float* red = &total_.values[pixel];
    return (red[0] + red[Film::kPixels] + red[ptrdiff_t{2} * Film::kPixels]) / 3;
  }
  float darkest_that_matters() const { return context_.guiding.darkest_that_matters * context_.exposure; }

  void weigh_pixels() {
    const float darkest = darkest_that_matters();
    for (const int pixel : caster_.pixels())
      wave_.sensitivity[pixel] = darkest > 0 ? darkest / std::max(brightness(pixel), darkest) : 1;
  }

  void trace_runs(const SampleRange& range) {
    for (int first = range.first; first < range.end;) {
      weigh_pixels();
      PairwiseMean run;
      for (const int end = std::min(end_of_run_at(first), range.end); first < end; first += kSamplesInWave)
        run.add(trace_wave(first, range.end));
      if (range.is_piece) {
        total_ = run.finish();
        return;
      }
      total_.add(run.finish());
      if (context_.guides == Guides::kNone) total_.clamp(0, size_t{kRgba} * Film::kPixels);
    }
  }

  void trace_until_smooth(int samples) {
    AdaptiveBlock block(total_);
    while (total_.samples < samples && !block.has_converged(samples, darkest_that_matters(), caster_.pixels())) {
      weigh_pixels();
      block.add(trace_wave(total_.samples, samples));
    }
  }

  RunningMean trace_wave(int first, int end) {
    const int samples = std::min(kSamplesInWave, end - first);
    for (Film* film : {&wave_.film, &wave_.albedo, &wave_.normal}) film->clear();
    if (wave_.layers) wave_.layers->clear();
    wave_.recorder.start(Film::kPixels, samples);
    caster_.start(first, samples);
    follow_paths();
    if (const std::optional<int> pixel = wave_.film.faulty_pixel(); pixel && context_.strict) {
      throw Error("one of samples {} to {} of pixel ({}, {}) is not finite", first, first + samples - 1,
                  block_.x + Film::column(*pixel), block_.y + Film::row(*pixel));
    }
    checkpoint_();
    return mean_of_wave(samples);
  }

  RunningMean mean_of_wave(int samples) const {
    RunningMean mean{std::vector<float>(total_.values.size()), samples};
    const auto count = static_cast<float>(samples);
    for (const int pixel : caster_.pixels()) {
      const auto store = [&](int first, const glm::vec3& sum) {
        for (int axis = 0; axis < 3; ++axis) mean.values[(first + axis) * Film::kPixels + pixel] = sum[axis] / count;
      };
      if (context_.guides != Guides::kNone) {
        store(0, wave_.albedo.sum(pixel));
        store(kNormalGuideChannel, wave_.normal.sum(pixel));
        if (has_plate_guide(context_))
          mean.values[kPlateGuideChannel * Film::kPixels + pixel] = wave_.albedo.sum(pixel).w / count;
        continue;
      }
      store(0, wave_.film.sum(pixel) * context_.exposure);
      mean.values[3 * Film::kPixels + pixel] = context_.transparent ? wave_.film.sum(pixel).w / count : 1;
      for (int layer = 0; layer < context_.layers.count(); ++layer) {
        const float gain = layer == context_.layers.shadow() ? 1 : context_.exposure;
        store(kRgba + 3 * layer, wave_.layers->sum(layer, pixel) * gain);
      }
    }
    return mean;
  }

  void follow_paths() {
    for (; wave_.paths.size() > 0; ++wave_.bounce) {
      caster_.cast();
      if (wave_.has_volumes) {
        volume_shadows_->dim(VolumeShadows::Rays::kPath);
        volume_tracker_->track(caster_.groups(), kMissed, kEndedInVolume);
      }
      if (context_.guides == Guides::kNone) {
        shade_and_light();
      } else {
        // Guides end at a volume.
        wave_.next_paths.clear();
        wave_.shadows.clear();
        shade_paths();
      }
      std::swap(wave_.paths, wave_.next_paths);
      std::swap(wave_.chains, wave_.next_chains);
      wave_.next_paths.clear();
    }
  }

  void shade_and_light() {
    if (world_.scene().environment.air) add_aerial_perspective(wave_, caster_.distances());
    shade_paths();
    // Later rays start too far apart to gain from sorting.
    if (wave_.bounce == 0) {
      shadow_sorter_.sort(wave_.shadows);
      path_sorter_.sort(wave_.next_paths);
    }
    cast_shadow_rays(wave_);
    if (wave_.has_volumes) volume_shadows_->dim(VolumeShadows::Rays::kShadow);
  }

  // A counting sort, by whole vectors since neighbours mostly share their group. Returns where the paths that missed
  // start and end; those that hit something come before them.
  std::pair<int, int> sort_paths() {
    const int paths = wave_.paths.size();
    const auto for_each_group = [&](const auto& visit) {
      for (int first = 0; first < paths; first += kLanes) {
        for_each_distinct(Int::load(&caster_.groups()[first]), Mask::first(paths - first),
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
    if (context_.transparent && context_.guides != Guides::kNone) {
      for_sorted_paths(hits, arrivals, [&](const Paths& paths, Int /*index*/) {
        wave_.albedo.add(paths.id.pixel(), Color(0.0F), min_component(paths.throughput), paths.lanes);
      });
      return;
    }
    if (context_.transparent && wave_.bounce == 0) return;
    for_sorted_paths(hits, arrivals, [&](Paths& paths, Int /*index*/) { add_sky(paths); });
  }

  // A plate can only be dimmed, so the colour of tinted glass still comes from the environment.
  void uncover_plate(Paths& paths) {
    const Mask clear = paths.lanes & wave_.clear_paths.contains(paths.id, wave_.bounce);
    const Mask dispersed = paths.id.is_dispersed();
    const Float passed = select(dispersed, average(paths.throughput), min_component(paths.throughput));
    wave_.film.add(paths.id.pixel(), Color(0.0F), -passed / paths.id.copies(), clear);
    paths.throughput = select(clear, paths.throughput - Color(passed), paths.throughput);
    paths.lanes &= !(clear & dispersed);
  }

  KILN_INLINE void add_sky(Paths& paths) {
    if (const auto& backdrop = world_.scene().environment.backdrop; backdrop && wave_.bounce == 0) {
      wave_.add_found(paths.lanes, paths.id, paths.throughput * Color(*backdrop), 0,
                      LightSource::environment(kBackgroundLayer));
      add_albedo(paths, *backdrop);
      return;
    }
    if (wave_.clear_paths.are_kept()) uncover_plate(paths);
    const LightSampler& lights = world_.light_sampler();
    const LightSampler::Finder finder = wave_.finder(paths, wave_.chain_of(paths));
    const Color radiance = lights.found_in_sky(finder, paths.lanes);
    const Float share = wave_.add_found(paths.lanes, paths.id, paths.throughput * radiance, wave_.bounce);
    add_albedo(paths, radiance);
    if (!wave_.layers) return;
    lights.found_in_sky(finder, paths.lanes, [&](const Color& one, int sun, Float /*distance*/, Mask own) {
      wave_.layers->add(
          own, paths.id, wave_.bounce, paths.throughput * one * share,
          sun < 0 ? LightSource::environment(kBackgroundLayer) : LightSource::emitter(kBackgroundLayer, sun));
    });
  }

  KILN_INLINE void add_albedo(const Paths& paths, const Color& radiance) {
    if (context_.guides == Guides::kNone) return;
    wave_.albedo.add(paths.id.pixel(), paths.throughput * at_most_white(radiance), 0.0F, paths.lanes);
  }

  const RenderContext& context_;
  const World& world_;
  const std::function<void()>& checkpoint_;
  int channels_ = channels_of(context_);
  Wave wave_;
  HitShader hit_shader_;
  std::unique_ptr<VolumeTracker> volume_tracker_;
  std::optional<VolumeShadows> volume_shadows_;
  WaveCaster caster_;
  DirectionSorter<QueuedPath> path_sorter_;
  DirectionSorter<QueuedShadow> shadow_sorter_;
  std::vector<int32_t> order_;
  Rect block_;
  RunningMean total_;
};

}  // namespace

void trace_samples(const RenderContext& context, const SampleRange& range, Image& tile, int first_channel,
                   const std::function<void()>& checkpoint, const ReadRecords& read_records) {
  for_each_block(
      context.viewer.frame, tile.rect(),
      [&] { return std::make_unique<BlockTracer>(context, read_records != nullptr, checkpoint); },
      [&](BlockTracer& tracer, int index, const Rect& block) {
        tracer.trace(block, range, tile, first_channel);
        if (read_records) read_records(index, tracer.finish_records());
      });
}

Image trace_region(const RenderContext& context, const Rect& region, int samples,
                   const std::function<void()>& checkpoint, const ReadRecords& read_records) {
  Image image(region, channels_of(context));
  trace_samples(context, {0, samples}, image, 0, checkpoint, read_records);
  return image;
}

}  // namespace kiln::KILN_ISA
