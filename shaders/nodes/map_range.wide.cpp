#include "shaders/graph/node.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("data_type", R"("float")", "float float_vector", "Whether it reads the value or the vector"),
    choice_setting("interpolation_type", R"("linear")", "linear stepped smoothstep smootherstep", "The ramp's shape"),
    switch_setting("clamp", "true", "Keeps the result within the new range"),
    number_input("value", "1", "The number"),
    vector_input("vector", "0", "The vector"),
    vector_input("from_min", "0", "The start of the old range"),
    vector_input("from_max", "1", "Its end"),
    vector_input("to_min", "0", "The start of the new range"),
    vector_input("to_max", "1", "Its end"),
    vector_input("steps", "4", "How many times a stepped ramp rises"),
    node_outputs("result vector"),
});

struct Ramp {
  bool is_stepped, is_smooth, is_smoother, clamps;
  // From an empty range, Cycles takes a number to zero, but a vector to the new range's start.
  bool is_vector;

  Float operator()(Float value, Float from_min, Float from_max, Float to_min, Float to_max, Float steps) const {
    Float t = safe_divide(value - from_min, from_max - from_min);
    if (is_stepped) t = select(steps > 0.0F, floor(t * (steps + 1.0F)) / steps, 0.0F);
    if (is_smooth) t = smoothstep(0.0F, 1.0F, t);
    if (is_smoother) {
      t = saturate(t);
      t = t * t * t * fma(fma(t, 6.0F, -15.0F), t, 10.0F);
    }
    Float result = mix(to_min, to_max, t);
    if (!is_vector) result = select(from_min == from_max, 0.0F, result);
    return clamps ? clamp(result, min(to_min, to_max), max(to_min, to_max)) : result;
  }
};

void compile(Node& node) {
  const Ramp ramp{node.is("interpolation_type", "stepped"), node.is("interpolation_type", "smoothstep"),
                  node.is("interpolation_type", "smootherstep"), node.parameters()["clamp"].boolean(),
                  node.is("data_type", "float_vector")};
  const auto mapped = [&](std::string_view input, NumberSocket VectorSocket::* axis) {
    const auto read = [&](std::string_view name) {
      return ramp.is_vector ? node.vector(name).*axis : node.number(name);
    };
    return node.apply(ramp, read(input), read("from_min"), read("from_max"), read("to_min"), read("to_max"),
                      read("steps"));
  };
  if (ramp.is_vector) {
    node.give_vector("vector", {mapped("vector", &VectorSocket::x), mapped("vector", &VectorSocket::y),
                                mapped("vector", &VectorSocket::z)});
  } else {
    node.give("result", mapped("value", &VectorSocket::x));
  }
}

}  // namespace

extern constexpr ShaderNodeType map_range_shader_node{
    {"map_range", "Takes a number or a vector from one range to another", kParameters}, compile};

}  // namespace kiln::KILN_ISA
