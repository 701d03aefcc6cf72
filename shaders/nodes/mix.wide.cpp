#include <algorithm>

#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/hsv.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("data_type", R"("rgba")", "rgba float vector", "What is blended"),
    choice_setting("blend_type", R"("mix")",
                   "mix darken multiply burn lighten screen dodge add overlay soft_light linear_light difference "
                   "exclusion subtract divide hue saturation color value",
                   "How the second colour is laid on the first"),
    vector_input("factor", "0.5", "The share of the second"),
    vector_input("a", "0", "The first"),
    vector_input("b", "1", "The second"),
    choice_setting("factor_mode", R"("uniform")", "uniform non_uniform", "Whether a vector has a factor for each axis"),
    switch_setting("clamp_factor", "true", "Keeps the factor between 0 and 1"),
    switch_setting("clamp_result", "false", "Keeps a colour between 0 and 1"),
    node_outputs("result"),
});

using Blend = Color (*)(const Color& a, const Color& b, Float factor);

template <auto Formula>
Color by_channel(const Color& a, const Color& b, Float factor) {
  return {Formula(a.x, b.x, factor), Formula(a.y, b.y, factor), Formula(a.z, b.z, factor)};
}

// Most modes fade from the first colour to a formula of both.
template <auto Formula>
KILN_INLINE Float faded(Float a, Float b, Float factor) {
  return fma(Formula(a, b), factor, a * (1.0F - factor));
}
template <auto Formula>
constexpr Blend kFade = by_channel<faded<Formula>>;

KILN_INLINE Float screen(Float a, Float b) { return a + b - a * b; }
KILN_INLINE Float overlay(Float a, Float b) { return select(a < 0.5F, 2.0F * a * b, 2.0F * screen(a, b) - 1.0F); }
KILN_INLINE Float soft_light(Float a, Float b) { return a * fma(1.0F - a, b, screen(a, b)); }
KILN_INLINE Float exclusion(Float a, Float b, Float factor) { return max(fma(b - 2.0F * a * b, factor, a), 0.0F); }

KILN_INLINE Float burn(Float a, Float b, Float factor) {
  const Float divisor = mix(1.0F, b, factor);
  return select(divisor > 0.0F, saturate(1.0F - (1.0F - a) / divisor), 0.0F);
}

KILN_INLINE Float dodge(Float a, Float b, Float factor) {
  const Float divisor = 1.0F - factor * b;
  return select(divisor > 0.0F, min(a / divisor, 1.0F), one_if(a != 0.0F));
}

// A grey has no hue to give, or to saturate.
template <bool WithSaturation>
Color with_hue(const Color& a, const Color& b, Float factor) {
  const Vec3 own = to_hsv(a);
  const Vec3 given = to_hsv(b);
  return select(given.y == 0.0F, a, mix(a, from_hsv({given.x, WithSaturation ? given.y : own.y, own.z}), factor));
}

Color with_saturation(const Color& a, const Color& b, Float factor) {
  const Vec3 own = to_hsv(a);
  return select(own.y == 0.0F, a, from_hsv({own.x, mix(own.y, to_hsv(b).y, factor), own.z}));
}

Color with_value(const Color& a, const Color& b, Float factor) {
  const Vec3 own = to_hsv(a);
  return from_hsv({own.x, own.y, mix(own.z, max_component(b), factor)});
}

struct Mode {
  std::string_view name;
  Blend blend;
};

constexpr auto kModes = std::to_array<Mode>({
    {"darken", kFade<[](Float a, Float b) { return min(a, b); }>},
    {"multiply", kFade<[](Float a, Float b) { return a * b; }>},
    {"burn", by_channel<burn>},
    {"lighten", kFade<[](Float a, Float b) { return max(a, b); }>},
    {"screen", kFade<screen>},
    {"dodge", by_channel<dodge>},
    {"add", kFade<[](Float a, Float b) { return a + b; }>},
    {"overlay", kFade<overlay>},
    {"soft_light", kFade<soft_light>},
    {"linear_light", kFade<[](Float a, Float b) { return a + fma(b, 2.0F, -1.0F); }>},
    {"difference", kFade<[](Float a, Float b) { return abs(a - b); }>},
    {"exclusion", by_channel<exclusion>},
    {"subtract", kFade<[](Float a, Float b) { return a - b; }>},
    {"divide", kFade<[](Float a, Float b) { return select(b == 0.0F, a, a / b); }>},
    {"hue", with_hue<false>},
    {"saturation", with_saturation},
    {"color", with_hue<true>},
    {"value", with_value},
});

// It reads only the inputs that a constant factor leaves a share.
template <class Read>
auto plain_mix(const Node& node, NumberSocket factor, Read read) {
  if (node.value_of(factor) == 1.0F) return read("b");
  const auto a = read("a");
  return node.value_of(factor) == 0.0F ? a : mixed(node, a, read("b"), factor);
}

VectorSocket blended(const Node& node, NumberSocket factor) {
  if (node.is("blend_type", "mix")) return plain_mix(node, factor, [&](auto input) { return node.color(input); });
  const VectorSocket a = node.color("a");
  const bool is_off = node.value_of(factor) == 0.0F;
  // These two clamp, whatever the factor.
  if (is_off && !node.is("blend_type", "burn") && !node.is("blend_type", "dodge")) return a;
  const Blend blend = std::ranges::find(kModes, node.parameters()["blend_type"].text(), &Mode::name)->blend;
  return node.apply(blend, a, is_off ? a : node.color("b"), factor);
}

void compile(Node& node) {
  const auto limited = [&](auto factor) {
    return node.parameters()["clamp_factor"].boolean() ? saturated(node, factor) : factor;
  };
  if (node.is("data_type", "vector") && node.is("factor_mode", "non_uniform")) {
    const VectorSocket factor = limited(node.vector("factor"));
    const VectorSocket a = node.vector("a");
    const VectorSocket b = node.vector("b");
    node.give_vector(
        "result", {mixed(node, a.x, b.x, factor.x), mixed(node, a.y, b.y, factor.y), mixed(node, a.z, b.z, factor.z)});
    return;
  }
  const NumberSocket factor = limited(node.number("factor"));
  if (node.is("data_type", "float")) {
    node.give("result", plain_mix(node, factor, [&](auto input) { return node.number(input); }));
  } else if (node.is("data_type", "vector")) {
    node.give_vector("result", plain_mix(node, factor, [&](auto input) { return node.vector(input); }));
  } else {
    const VectorSocket color = blended(node, factor);
    node.give("result", node.parameters()["clamp_result"].boolean() ? saturated(node, color) : color);
  }
}

}  // namespace

extern constexpr ShaderNodeType mix_shader_node{{"mix", "Blends two colours, numbers or vectors", kParameters},
                                                compile};

}  // namespace kiln::KILN_ISA
