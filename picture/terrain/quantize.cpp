#include "picture/terrain/quantize.h"

#include <algorithm>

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

}  // namespace kiln
