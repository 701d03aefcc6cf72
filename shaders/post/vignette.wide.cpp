#include "shaders/effect.h"
#include "shaders/post/support/pixels.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters{
    Parameter{
        .name = "strength", .fallback = "0.6", .range = {0, 1}, .help = "How much of the light the corners lose."},
    Parameter{.name = "start",
              .fallback = "0.3",
              .range = {0, 0.99},
              .help = "Where the darkening begins, from 0 at the centre to 1 at the corners."},
    Parameter{.name = "color",
              .type = Type::kColor,
              .fallback = "[0, 0, 0]",
              .range = {0, 1e6},
              .help = "The colour that the corners fade to."},
};

Image darken(const KernelCall& call) {
  const float strength = call.parameters["strength"].number();
  const float start = call.parameters["start"].number();
  const Color color = call.parameters["color"].vec3();
  const glm::vec2 scale = 2.0F / call.parameters["frame_size"].vec2();
  const glm::vec2 to_centre = 0.5F - call.parameters["frame_origin"].vec2();
  return shade_pixels(call.tile, [&](int x, int y) {
    const Float across = fma(columns_from(x) + to_centre.x, scale.x, -1.0F);
    const Float down = fma(static_cast<float>(y) + to_centre.y, scale.y, -1.0F);
    const Float distance = sqrt((square(across) + square(down)) * 0.5F);
    const Pixel pixel = load_pixel(call.inputs[0], x, y);
    return Pixel{mix(pixel.color, color * pixel.alpha, strength * smoothstep(start, 1.0F, distance)), pixel.alpha};
  });
}

constexpr std::array kSteps{EffectStep{"darken", darken}};

int plan(EffectPlanner& planner, int picture, const Value& parameters) {
  const Rect& frame = planner.frame();
  const Value placed = parameters.with("frame_origin", Value::list({frame.x, frame.y}))
                           .with("frame_size", Value::list({frame.width, frame.height}));
  return planner.add("darken", placed, {{picture}});
}

}  // namespace

extern constexpr EffectType vignette_effect{
    {"vignette", "Darkens the picture towards its corners.", kParameters}, kSteps, plan};

}  // namespace kiln::KILN_ISA
