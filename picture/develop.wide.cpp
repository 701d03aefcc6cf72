#include "picture/develop.h"

#include <tbb/parallel_for.h>

#include <atomic>
#include <cmath>

#include "shaders/post/support/pixels.h"
#include "shaders/tonemap/support/curve.h"

namespace kiln::KILN_ISA {
namespace {

using Codes = std::array<std::array<int32_t, ColorRun::kCapacity>, 4>;

// Roberts's R2 sequence, whose error is fine-grained. It stops just short of 0 and 1, so a value that is already a
// whole code, such as black or white, stays that code.
Float dither_offset(int x, int y) {
  const Uint column = Uint::lane_index() + static_cast<uint32_t>(x);
  return fma(to_unit(column * 0xc13fa9a9U + static_cast<uint32_t>(y) * 0x91e10da5U), 0.98F, 0.01F);
}

// A highlight on clear glass has more light than a straight colour can hold at its alpha, so it covers more.
KILN_INLINE Pixel covering(Pixel pixel, const Development& development) {
  pixel.alpha = max(pixel.alpha, min(max_component(displayable(pixel.color * development.gain)), 1.0F));
  return pixel;
}

void expose(const Image& band, int left, int y, const Development& development, ColorRun& run) {
  for (int i = 0; i < run.count; i += kLanes) {
    const Pixel pixel = load_pixel(band, left + i, y);
    const Color color = development.keep_alpha ? covering(pixel, development).straight() : pixel.color;
    store_color(displayable(color * development.gain), run, i);
  }
}

void quantize(const ColorRun& run, const Image& band, int left, int y, const Development& development, float largest,
              Codes& codes) {
  for (int i = 0; i < run.count; i += kLanes) {
    const Float offset = development.dither ? dither_offset(left + i, y) : 0.5F;
    for (int channel = 0; channel < 3; ++channel) {
      to_int(fma(saturate(Float::load(&run.planes[channel][i])), largest, offset)).store(&codes[channel][i]);
    }
    if (!development.keep_alpha) continue;
    to_int(fma(saturate(covering(load_pixel(band, left + i, y), development).alpha), largest, 0.5F))
        .store(&codes[3][i]);
  }
}

template <int kChannels, class Code>
void interleave(const Codes& codes, int count, Code* __restrict out) {
  for (int i = 0; i < count; ++i) {
#pragma GCC unroll 4
    for (int channel = 0; channel < kChannels; ++channel) *out++ = static_cast<Code>(codes[channel][i]);
  }
}

template <class Code>
std::vector<Code> develop(const Image& band, const Development& development) {
  const Rect rect = band.rect();
  const int64_t channels = development.keep_alpha ? 4 : 3;
  std::vector<Code> rows(rect.size().area() * channels);
  tbb::parallel_for(rect.y, rect.bottom(), [&](int y) {
    ColorRun run;
    Codes codes;
    for (int left = rect.x; left < rect.right(); left += ColorRun::kCapacity) {
      run.count = std::min(ColorRun::kCapacity, rect.right() - left);
      expose(band, left, y, development, run);
      development.tone_map->apply(run);
      quantize(run, band, left, y, development, std::numeric_limits<Code>::max(), codes);
      Code* out = &rows[(int64_t{y - rect.y} * rect.width + left - rect.x) * channels];
      (development.keep_alpha ? interleave<4, Code> : interleave<3, Code>)(codes, run.count, out);
    }
  });
  return rows;
}

}  // namespace

std::vector<uint8_t> develop_8(const Image& band, const Development& development) {
  return develop<uint8_t>(band, development);
}

std::vector<uint16_t> develop_16(const Image& band, const Development& development) {
  return develop<uint16_t>(band, development);
}

float average_luminance(const Raster& frame) {
  constexpr float kBlack = 1e-6F;
  // Logarithms are summed as integers, so that neither tiles nor threads change the total.
  constexpr float kStepsPerUnit = 4096;
  std::atomic<int64_t> total = 0;
  std::atomic<int64_t> counted = 0;
  tbb::parallel_for(0, frame.tiling.count(), [&](int index) {
    const Image tile = frame.read(frame.tiling.rect(index));
    int64_t tile_total = 0;
    int64_t tile_counted = 0;
    for_each_vector(tile.rect(), [&](int x, int y) {
      const Pixel pixel = load_pixel(tile, x, y);
      const Float grey = luminance(displayable(pixel.straight()));
      const Mask lit = Mask::first(tile.rect().right() - x) & (grey > kBlack) & (pixel.alpha >= 0.5F);
      tile_total += lane_sum(select(lit, to_int(round(log(grey) * kStepsPerUnit)), Int(0)));
      tile_counted += count(lit);
    });
    total += tile_total;
    counted += tile_counted;
  });
  if (counted == 0) return 0;
  const double mean_log = static_cast<double>(total) / static_cast<double>(counted) / kStepsPerUnit;
  return static_cast<float>(std::exp(mean_log));
}

}  // namespace kiln::KILN_ISA
