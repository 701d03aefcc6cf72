#include "shaders/support/pattern_inputs.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "offset", .fallback = "0.5", .help = "How far some rows are moved along, in bricks"},
    {.name = "offset_frequency",
     .type = Type::kInteger,
     .fallback = "2",
     .range = {1, 99},
     .help = "One row in so many is moved"},
    {.name = "squash", .fallback = "1", .help = "Multiplies the width of the bricks in some rows"},
    {.name = "squash_frequency",
     .type = Type::kInteger,
     .fallback = "2",
     .range = {1, 99},
     .help = "One row in so many is squashed"},
    kPatternVector,
    color_input("color1", "0.8", "Each brick has a random blend of two colours"),
    color_input("color2", "0.2", "The second of those"),
    color_input("mortar", "0", "The colour between the bricks"),
    kPatternScale,
    number_input("mortar_size", "0.02", "Half of the gap between bricks"),
    number_input("mortar_smooth", "0.1", "The share of the mortar that fades into the brick"),
    number_input("bias", "0", "-1 gives only the first colour, and 1 only the second"),
    number_input("brick_width", "0.5", "A brick's length, with its mortar"),
    number_input("row_height", "0.25", "A brick's height, with its mortar"),
    node_outputs("color factor"),
});

// From 0 to 1. It is the integer noise of Hugo Elias's "Perlin noise".
Float random_of_brick(Float row, Float column) {
  constexpr uint32_t kLow31 = 0x7fffffff;
  Uint key = ((as<Uint>(to_int(row)) << 16) + (as<Uint>(to_int(column)) & 0xffffU) + 1013U) & kLow31;
  key ^= key >> 13;
  return to_float(as<Int>((key * (key * key * 60493U + 19990303U) + 1376312589U) & kLow31)) * 0x1p-31F;
}

struct BrickBond {
  float offset, offset_frequency, squash, squash_frequency;

  // The brick's random number, and the distance to its nearest side.
  std::tuple<Float, Float> operator()(const Vec3& at, Float plain_width, Float height) const {
    const Float row = floor(at.y / height);
    const auto is_every = [&](float rows) { return round(row / rows) * rows == row; };
    const Float width = select(is_every(squash_frequency), plain_width * squash, plain_width);
    const Float along = at.x + select(is_every(offset_frequency), width * offset, 0.0F);
    const Float column = floor(along / width);
    const Vec2 inside{along - width * column, at.y - height * row};
    return {random_of_brick(row, column), min(min(inside.x, width - inside.x), min(inside.y, height - inside.y))};
  }
};

void compile(Node& node) {
  const Value& given = node.parameters();
  const auto [brick, margin] = node.apply(BrickBond{given["offset"].number(), given["offset_frequency"].number(),
                                                    given["squash"].number(), given["squash_frequency"].number()},
                                          scaled_vector(node), node.number("brick_width"), node.number("row_height"));
  const NumberSocket factor = node.apply(
      [](Float distance, Float size, Float smooth) {
        const Float faded = select(smooth == 0.0F, 1.0F, smoothstep(0.0F, smooth, 1.0F - distance / size));
        return select(distance < size, faded, 0.0F);
      },
      margin, node.number("mortar_size"), node.number("mortar_smooth"));
  node.give(
      "color",
      node.apply([](const Color& first, const Color& second, const Color& mortar, Float random, Float bias,
                    Float share) { return mix(mix(first, second, saturate(random + bias)), mortar, share); },
                 node.color("color1"), node.color("color2"), node.color("mortar"), brick, node.number("bias"), factor));
  node.give("factor", factor);
}

}  // namespace

extern constexpr ShaderNodeType brick_shader_node{
    {"brick", "Rows of bricks along x; its factor is 1 in the mortar", kParameters}, compile};

}  // namespace kiln::KILN_ISA
