#include "core/wide_sampling.h"
#include "shaders/support/pattern_hash.h"
#include "shaders/support/pattern_inputs.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "turbulence_depth",
     .type = Type::kInteger,
     .fallback = "2",
     .range = {0, 10},
     .help = "How many times the colours are folded"},
    switch_setting("wrap_before_scale", "false",
                   "Starts the pattern again every 6.28 units of the vector, as Cycles did before Blender 5.2"),
    kPatternVector,
    kPatternScale,
    number_input("distortion", "1", "Higher makes each fold stronger"),
    node_outputs("color factor"),
});

// A cosine of the sum of three channels, each with a sign.
struct MagicWave {
  int channel;  // that it replaces
  glm::vec3 signs;
  float phase;  // in turns

  KILN_INLINE Float at(const Vec3& values) const { return on_circle(fma(dot(values, signs), 0.5F / kPi, phase)).x; }
};

constexpr std::array<MagicWave, 3> kStart{{{0, {1, 1, 1}, 0.75F}, {1, {1, -1, 1}, 0}, {2, {1, 1, -1}, 0.5F}}};
constexpr std::array<MagicWave, 10> kFolds{{
    {1, {1, -1, 1}, 0.5F},
    {0, {1, -1, -1}, 0},
    {2, {1, 1, 1}, 0.25F},
    {0, {1, -1, 1}, 0.5F},
    {1, {1, -1, -1}, 0.75F},
    {1, {1, -1, -1}, 0.5F},
    {0, {1, 1, 1}, 0},
    {2, {1, 1, -1}, 0.75F},
    {0, {1, 1, -1}, 0.5F},
    {1, {1, -1, 1}, 0.25F},
}};

Color magic(const Vec3& angles, Float distortion, int depth) {
  std::array<Float, 3> channels;
  for (const MagicWave& wave : kStart) channels[wave.channel] = wave.at(angles) * (depth > 0 ? distortion : 1.0F);
  for (const MagicWave& wave : std::span(kFolds).first(depth)) {
    channels[wave.channel] = wave.at({channels[0], channels[1], channels[2]}) * distortion;
  }
  return Color(0.5F) -
         Color(channels[0], channels[1], channels[2]) / select(distortion == 0.0F, 1.0F, 2.0F * distortion);
}

void compile(Node& node) {
  const bool wraps_first = node.parameters()["wrap_before_scale"].boolean();
  const VectorSocket color = node.apply(
      [depth = static_cast<int>(node.parameters()["turbulence_depth"].integer())](const Vec3& at, Float scale,
                                                                                  Float distortion) {
        const Vec3 wrapped(within_period(at.x, 2 * kPi), within_period(at.y, 2 * kPi), within_period(at.z, 2 * kPi));
        return magic(wrapped * (5.0F * scale), distortion, depth);
      },
      wraps_first ? node.vector("vector", node.generated()) : scaled_vector(node),
      wraps_first ? node.number("scale") : node.constant(1), node.number("distortion"));
  node.give("color", color);
  node.give("factor", node.apply([](const Color& own) { return average(own); }, color));
}

}  // namespace

extern constexpr ShaderNodeType magic_shader_node{{"magic", "Psychedelic swirls of colour", kParameters}, compile};

}  // namespace kiln::KILN_ISA
