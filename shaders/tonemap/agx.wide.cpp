#include <cmath>

#include "core/primaries.h"
#include "shaders/tonemap/support/curve.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = tone_map_parameters();

// After Troy Sobotka's AgX. Mixing the primaries before the curve is what lets a pure colour reach white.
constexpr float kInset = 0.2F;
constexpr float kOutset = -kInset / (1 - kInset);

Color mix_primaries(const Color& color, float share) {
  return mix(color, Color(dot(color, {0.2117F, 0.3922F, 0.3961F})), share);
}

constexpr float kStopsBelow = 10;
constexpr float kStopsAbove = 6.5F;
constexpr float kSlopePerStop = 2 / (kStopsBelow + kStopsAbove);

// One half of the sigmoid, which leaves middle grey at a shared slope and has moved by 1/2 after `stops`.
struct Bend {
  float power;
  float inverse_limit;

  Bend(float stops, float exponent)
      : power(exponent),
        inverse_limit(std::pow(std::pow(2.0F, power) - std::pow(stops * kSlopePerStop, -power), 1 / power)) {}
};

Float sigmoid(Float linear, const Bend& toe, const Bend& shoulder) {
  const Float stops = log(max(linear * (1 / kMiddleGrey), 1e-6F)) * std::numbers::log2e_v<float>;
  const Float line = clamp(stops, -kStopsBelow, kStopsAbove) * kSlopePerStop;
  const Mask dark = line < 0.0F;
  const Float power = select(dark, Float(toe.power), shoulder.power);
  const Float reach = abs(line) * select(dark, Float(toe.inverse_limit), shoulder.inverse_limit);
  return fma(line, pow(1.0F + pow(reach, power), -1.0F / power), 0.5F);
}

// The sigmoid's result is already encoded for the display.
std::unique_ptr<ToneMap> create(const Value&) {
  return from_curve([toe = Bend(kStopsBelow, 3), shoulder = Bend(kStopsAbove, 3.25F)](const Color& color) {
    const auto curve = [&](Float x) { return sigmoid(x, toe, shoulder); };
    return mix_primaries(per_channel(mix_primaries(color, kInset), curve), kOutset);
  });
}

}  // namespace

extern constexpr ToneMapType agx_tone_map{
    {"agx", "AgX: a wide range, in which bright colours fade to white as they do on film.", kParameters}, create};

}  // namespace kiln::KILN_ISA
