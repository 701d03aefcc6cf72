#include "picture/terrain/quantize.h"

#include <algorithm>
#include <bit>

#include "core/isa_list.h"

namespace kiln {
namespace {

// For values that are not negative. Unlike std::lround, it needs no call.
int nearest(double value) { return (static_cast<int>(2 * value) + 1) / 2; }

}  // namespace

void quantize_numbers(std::span<const float> values, glm::dvec2 range, uint8_t* samples) {
  KILN_WIDE(active_isa(), quantize_8)(values, range, samples);
}

void quantize_numbers(std::span<const float> values, glm::dvec2 range, uint16_t* samples) {
  KILN_WIDE(active_isa(), quantize_16)(values, range, samples);
}

// Rounding the running total, rather than each weight, makes the sum exact.
void quantize_weights(const Image& band, int y, int first, int count, uint8_t* samples) {
  constexpr int kFull = 255;
  std::vector<double> running(band.channels());
  for (int x = band.rect().x; x < band.rect().right(); ++x) {
    double total = 0;
    for (int layer = 0; layer < band.channels(); ++layer)
      running[layer] = total += std::max(band.at(layer, x, y), 0.0F);
    const auto through = [&](int layer) {
      if (layer < 0) return 0;
      return total > 0 && layer < band.channels() ? nearest(running[layer] / total * kFull) : kFull;
    };
    for (int layer = first; layer < first + count; ++layer) *samples++ = through(layer) - through(layer - 1);
  }
}

// With 16 layers at most, no value has the bits of a NaN, which a reader might change.
Image pack_control_map(const Image& band) {
  constexpr uint32_t kBaseShift = 27;
  constexpr uint32_t kOverlayShift = 22;
  constexpr uint32_t kBlendShift = 14;
  const Rect& rect = band.rect();
  Image control(rect, 1);
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); ++x) {
      std::pair<float, uint32_t> base;
      std::pair<float, uint32_t> overlay;
      for (int layer = 0; layer < band.channels(); ++layer) {
        if (band.at(layer, x, y) > overlay.first) overlay = {band.at(layer, x, y), layer};
        if (overlay.first > base.first) std::swap(base, overlay);
      }
      const uint32_t blend = overlay.first > 0 ? nearest(255 / (1.0 + base.first / overlay.first)) : 0;
      const uint32_t second = blend > 0 ? overlay.second : base.second;
      control.at(0, x, y) =
          std::bit_cast<float>(base.second << kBaseShift | second << kOverlayShift | blend << kBlendShift);
    }
  }
  return control;
}

}  // namespace kiln
