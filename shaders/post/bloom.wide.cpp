#include <cmath>

#include "shaders/effect.h"
#include "shaders/post/support/pixels.h"
#include "shaders/post/support/resample.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters{
    Parameter{.name = "threshold", .fallback = "1", .range = {0, 1e6}, .help = "Only light above this level glows."},
    Parameter{.name = "strength",
              .fallback = "0.25",
              .range = {0, 1},
              .help = "The share of that light that moves into the glow."},
    Parameter{.name = "radius",
              .range = {1, 8000},
              .unit = "pixels",
              .help = "How far the widest part of the glow spreads. The default is a quarter of the picture's height."},
};

// The glow is an even mix of blurs, each twice as wide as the last: a bright core with a long tail. They are the
// levels of a pyramid, which level 1 enters at half the frame's size.
constexpr float kOctaves = 6;
// The radius of level n, once shrunk and enlarged again, is about this times 2^n.
constexpr float kLevelRadius = 2.5F;

Color excess(const Color& color, float threshold) {
  const Float peak = max_component(color);
  return color * select(peak > threshold, (peak - threshold) / peak, 0.0F);
}

Image extract(const KernelCall& call) {
  const float threshold = call.parameters["threshold"].number();
  const Image& picture = call.inputs[0];
  Image bright(picture.rect(), 3);
  for_each_vector(picture.rect(),
                  [&](int x, int y) { store_color(excess(load_color(picture, x, y), threshold), bright, x, y); });
  return shrink(bright, call.tile, 2);
}

// Blends a level with the glow of all the coarser ones.
Image merge(const KernelCall& call) {
  const float share = call.parameters["share"].number();
  Image glow = enlarge(call.inputs[1], call.tile, 2);
  for_each_vector(call.tile, [&](int x, int y) {
    store_color(mix(load_color(glow, x, y), load_color(call.inputs[0], x, y), share), glow, x, y);
  });
  return glow;
}

Image composite(const KernelCall& call) {
  const float threshold = call.parameters["threshold"].number();
  const float strength = call.parameters["strength"].number();
  const Image glow = enlarge(call.inputs[1], call.tile, 2);
  return shade_pixels(call.tile, [&](int x, int y) {
    const Pixel pixel = load_pixel(call.inputs[0], x, y);
    const Color gained = load_color(glow, x, y) * strength;
    // The glow needs alpha of its own to show over a transparent background.
    return Pixel{fma(excess(pixel.color, threshold), -strength, pixel.color) + gained,
                 mix(pixel.alpha, 1.0F, saturate(max_component(gained)))};
  });
}

constexpr std::array kSteps{
    EffectStep{"extract", extract},
    EffectStep{"shrink", [](const KernelCall& call) { return shrink(call.inputs[0], call.tile, 2); }},
    EffectStep{"merge", merge},
    EffectStep{"composite", composite},
};

// Like log2, but straight between the powers of two, and so the same on every machine that makes the plan.
float octave_of(float ratio) {
  int exponent = 0;
  const float mantissa = std::frexp(ratio, &exponent);
  return static_cast<float>(exponent) + 2 * mantissa - 2;
}

int plan(EffectPlanner& planner, int picture, const Value& parameters) {
  const float radius =
      parameters.has("radius") ? parameters["radius"].number() : static_cast<float>(planner.frame().height) / 4;
  const float widest = octave_of(radius / kLevelRadius);
  // How many of the octaves a level and the coarser ones stand for. The first also stands for those finer than itself.
  const auto octaves_from = [&](size_t level) {
    return level == 1 ? kOctaves : std::clamp(widest + 1 - static_cast<float>(level), 0.0F, kOctaves);
  };

  std::vector<int> levels{picture};
  const auto halve = [&](std::string_view step, const Value& settings) {
    const int finer = levels.back();
    levels.push_back(planner.add(step, settings, {{finer, shrink_reach(2)}}, coarse_grid(planner.grid(finer), 2)));
  };
  halve("extract", Value::object({{"threshold", parameters["threshold"]}}));
  while (octaves_from(levels.size()) > 0) halve("shrink", Value::object());

  int glow = levels.back();
  for (size_t level = levels.size() - 2; level >= 1; --level) {
    const float share = 1 - octaves_from(level + 1) / octaves_from(level);
    glow = planner.add("merge", Value::object({{"share", share}}), {{levels[level]}, {glow, enlarge_reach(2)}});
  }
  return planner.add("composite", parameters, {{picture}, {glow, enlarge_reach(2)}});
}

}  // namespace

extern constexpr EffectType bloom_effect{
    {"bloom", "Spreads part of the light of highlights into a glow, as a lens does. It adds no light.", kParameters},
    kSteps,
    plan,
    true};

}  // namespace kiln::KILN_ISA
