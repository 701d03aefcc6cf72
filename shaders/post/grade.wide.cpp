#include "core/primaries.h"
#include "shaders/effect.h"
#include "shaders/post/support/pixels.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters{
    Parameter{.name = "exposure",
              .fallback = "0",
              .range = {-40, 40},
              .unit = "stops",
              .help = "Each stop doubles the light."},
    Parameter{.name = "white",
              .type = Type::kColor,
              .fallback = "[1, 1, 1]",
              .range = {0.001, 1000},
              .help = "White balance: this colour becomes a grey of the same luminance."},
    Parameter{.name = "contrast",
              .fallback = "1",
              .range = {0.1, 10},
              .help = "A power that leaves middle grey, 0.18, in place."},
    Parameter{.name = "lift",
              .type = Type::kColor,
              .fallback = "[0, 0, 0]",
              .range = {0, 1},
              .help = "Moves black to this colour, and leaves white and above in place."},
    Parameter{.name = "gain",
              .type = Type::kColor,
              .fallback = "[1, 1, 1]",
              .range = {0, 1000},
              .help = "Multiplies the colour."},
    Parameter{.name = "gamma",
              .type = Type::kVector3,
              .fallback = "1",
              .range = {0.1, 10},
              .help = "Above 1, brightens the middle tones of red, green and blue."},
    Parameter{.name = "saturation", .fallback = "1", .range = {0, 10}, .help = "0 is grey. Luminance stays the same."},
};

// Results stop here, at e^35, so that no chain of grades overflows.
constexpr float kLargestLog = 35;
constexpr float kLargest = 1.586e15F;

Color bounded(const Color& color, Float lowest) {
  return per_channel(color, [&](Float value) { return clamp(value, lowest, kLargest); });
}

// Negative values stay as they are.
Color power(const Color& color, const glm::vec3& exponent) {
  const auto raise = [](Float base, float to) {
    return select(base > 0.0F, exp(clamp(log(base) * to, -80.0F, kLargestLog)), base);
  };
  return {raise(color.x, exponent.x), raise(color.y, exponent.y), raise(color.z, exponent.z)};
}

Image grade(const KernelCall& call) {
  const Value& parameters = call.parameters;
  const Color white = parameters["white"].vec3();
  const Float brightness = pow(2.0F, parameters["exposure"].number());
  const Color balance = per_channel(white, [&](Float part) { return luminance(white) / part * brightness; });
  const float contrast = parameters["contrast"].number();
  const Color lift = parameters["lift"].vec3();
  const Color gain = parameters["gain"].vec3();
  const glm::vec3 gamma = parameters["gamma"].vec3();
  const float saturation = parameters["saturation"].number();

  return shade_pixels(call.tile, [&](int x, int y) {
    const Pixel pixel = load_pixel(call.inputs[0], x, y);
    Color color = bounded(pixel.straight() * balance, -kLargest);
    if (contrast != 1) color = power(color / kMiddleGrey, glm::vec3(contrast)) * kMiddleGrey;
    color = (color + lift * bounded(Color(1.0F) - color, 0.0F)) * gain;
    if (gamma != glm::vec3(1)) color = power(color, 1.0F / gamma);
    // Saturation stops at the edge of the gamut, for a colour that is within it.
    const Float lowest = select(min_component(color) < 0.0F, Float(-kLargest), 0.0F);
    color = bounded(mix(color, Color(luminance(color)), 1 - saturation), lowest);
    // Lifting black must not light up a transparent background.
    const Mask empty = pixel.is_clear() & (max_component(abs(pixel.color)) <= Pixel::kClear);
    return pixel.with_straight(select(empty, pixel.color, color));
  });
}

constexpr std::array kSteps{EffectStep{"grade", grade}};

int plan(EffectPlanner& planner, int picture, const Value& parameters) {
  return planner.add("grade", parameters, {{picture}});
}

}  // namespace

extern constexpr EffectType grade_effect{
    {"grade", "Adjusts colour in linear light, in the order of its parameters.", kParameters}, kSteps, plan};

}  // namespace kiln::KILN_ISA
