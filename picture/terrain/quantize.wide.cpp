#include "picture/terrain/quantize.h"

#include "core/wide_math.h"

namespace kiln::KILN_ISA {
namespace {

// In doubles, since a range can be narrow and far from zero.
template <class Sample, class Doubles>
KILN_INLINE void quantize_vector(Doubles doubles, const float* values, double black, double scale, Sample* samples) {
  const auto value = hn::PromoteTo(doubles, hn::LoadU(hn::Rebind<float, Doubles>(), values));
  const auto level = hn::Mul(hn::Sub(value, hn::Set(doubles, black)), hn::Set(doubles, scale));
  const auto limited = hn::Clamp(level, hn::Zero(doubles), hn::Set(doubles, std::numeric_limits<Sample>::max()));
  const auto whole = hn::DemoteTo(hn::Rebind<int32_t, Doubles>(), hn::Add(limited, hn::Set(doubles, 0.5)));
  const hn::Rebind<Sample, Doubles> narrow;
  hn::StoreU(hn::DemoteTo(narrow, whole), narrow, samples);
}

template <class Sample>
void quantize(std::span<const float> values, glm::dvec2 range, Sample* samples) {
  const double scale = std::numeric_limits<Sample>::max() / (range.y - range.x);
  const hn::ScalableTag<double> doubles;
  size_t at = 0;
  for (; at + hn::Lanes(doubles) <= values.size(); at += hn::Lanes(doubles)) {
    quantize_vector(doubles, &values[at], range.x, scale, samples + at);
  }
  for (; at < values.size(); ++at)
    quantize_vector(hn::CappedTag<double, 1>(), &values[at], range.x, scale, samples + at);
}

}  // namespace

void quantize_8(std::span<const float> values, glm::dvec2 range, uint8_t* samples) { quantize(values, range, samples); }

void quantize_16(std::span<const float> values, glm::dvec2 range, uint16_t* samples) {
  quantize(values, range, samples);
}

void quantize_colors(const Image& band, int y, bool srgb, int stride, uint8_t* samples) {
  const Rect rect = band.rect();
  for (int channel = 0; channel < 3; ++channel) {
    const float* values = band.cell(std::min(channel, band.channels() - 1), rect.x, y);
    for (int x = 0; x < rect.width; x += kLanes) {
      const Float value = saturate(Float::load(values + x));
      const auto levels = to_int(round((srgb ? encode_srgb(value) : value) * 255.0F)).lanes();
      for (int lane = 0; lane < std::min(kLanes, rect.width - x); ++lane)
        samples[stride * (x + lane) + channel] = levels[lane];
    }
  }
}

}  // namespace kiln::KILN_ISA
