#pragma once

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/tiling.h"
#include "render/integrator/flush_denormals.h"
#include "render/integrator/volume_tracker.h"
#include "render/integrator/wave.h"

namespace kiln::KILN_ISA {

// Starts a wave's paths at the camera, and finds what they meet at each bounce.
class WaveCaster {
 public:
  // Paths are grouped by material before shading. Materials that share a group cost only speed.
  static constexpr int kMaterialGroups = 255;
  static constexpr int kMissed = kMaterialGroups;

  // It needs a tracker if the wave has volumes.
  WaveCaster(Wave& wave, VolumeTracker* volume_tracker)
      : wave_(wave), context_(wave.context), world_(*context_.world), volume_tracker_(volume_tracker) {}

  void begin_block(const Rect& block);
  // Queues some samples of each of the block's pixels.
  void start(int first_sample, int samples);
  // Fills the wave's hits, and adds the lamps that the paths pass on their way.
  void cast();

  // Those within the frame.
  std::span<const int32_t> pixels() const { return pixels_; }
  // Both have an entry for each path that was cast.
  std::span<int32_t> groups() { return groups_; }
  std::span<const float> distances() const { return distances_; }

 private:
  // Of the lamps along some rays, up to a distance.
  struct AddedLamps {
    Color radiance{0.0F};
    Float distance = 0.0F;
  };

  Int medium_at(const Vec3& points, Float time, Mask lanes);
  void find_camera_medium();
  Float filter_offset(Float random) const;
  void count_crossings(int first, Mask lanes, Int crossed, Int& depth);
  void add_lamps(int first, Float distance, Mask lanes, AddedLamps& added);
  void pass_tinted(int first, RayCaster::Kind kind, Float length, const CastOptions& options, RayCaster::Result& result,
                   AddedLamps& lamps, Int& depth);

  Wave& wave_;
  const RenderContext& context_;
  const World& world_;
  VolumeTracker* volume_tracker_;
  Rect block_;
  Int camera_medium_ = Media::kAir;
  std::vector<int32_t> pixels_;
  std::vector<int32_t> groups_;
  std::vector<float> distances_;
  std::vector<CastOptions::PassedCutout> passed_cutouts_;
};

// Calls `trace(tracer, index, block)` for each block of the frame that a region touches, in parallel. Each thread has
// its own tracer, which `make` returns a pointer to.
template <class Make, class Trace>
void for_each_block(Size frame, const Rect& region, const Make& make, const Trace& trace) {
  const Tiling blocks{frame, {kRenderBlock, kRenderBlock}};
  const std::vector<int> wanted = blocks.covering(region);
  tbb::enumerable_thread_specific<decltype(make())> tracers(make);
  tbb::parallel_for(
      size_t{0}, wanted.size(),
      [&](size_t i) {
        [[maybe_unused]] const FlushDenormals flush;
        trace(*tracers.local(), wanted[i], blocks.rect(wanted[i]));
      },
      tbb::simple_partitioner());
}

// Calls `visit(pixel, x, y)` for each of a block's pixels that lies in the rectangle.
template <class Visit>
void for_each_pixel(const Rect& block, const Rect& within, const Visit& visit) {
  for (int pixel = 0; pixel < Film::kPixels; ++pixel) {
    const int x = block.x + Film::column(pixel);
    const int y = block.y + Film::row(pixel);
    if (!within.intersection({x, y, 1, 1}).empty()) visit(pixel, x, y);
  }
}

}  // namespace kiln::KILN_ISA
