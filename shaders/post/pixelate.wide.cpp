#include "core/wide_math.h"
#include "shaders/effect.h"
#include "shaders/post/support/pixels.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters{
    Parameter{.name = "cell",
              .type = Type::kInteger,
              .fallback = "6",
              .range = {1, 512},
              .unit = "pixels",
              .help = "The side of a cell."},
    Parameter{.name = "levels",
              .type = Type::kVector3,
              .fallback = "[8, 16, 6]",
              .range = {1, 65536},
              .help = "Steps from black to white in red, green and blue."},
    Parameter{.name = "mix",
              .fallback = "0.75",
              .range = {0, 1},
              .help = "How much of the cell's colour replaces the pixel's own."},
};

// Rounding in the transfer function must not drop a value that is on a step, such as white, to the step below.
constexpr float kStepMargin = 2e-6F;

Float quantize(Float linear, float levels) {
  const Float encoded = encode_srgb(linear);
  return copy_sign(floor((abs(encoded) + kStepMargin) * levels) / levels, encoded);
}

// One row for each row of cells, holding the encoded colour of the cell that each column lies in. The first cell
// starts `lead` pixels before the picture does.
Image cell_colors(const Image& picture, const Rect& tile, int cell, glm::ivec2 lead, const glm::vec3& levels) {
  const Rect rows =
      Rect::between(tile.x, (tile.y + lead.y) / cell, tile.right(), ceil_divide(tile.bottom() + lead.y, cell));
  return shade_pixels(rows, [&](int x, int row) {
    const Float column = min(columns_from(x), static_cast<float>(tile.right() - 1));
    const Int middle =
        to_int((column + (static_cast<float>(lead.x) + 0.5F)) / static_cast<float>(cell)) * cell + (cell / 2 - lead.x);
    const int left = picture.rect().x;
    const auto sample = [&](int channel) {
      return gather(picture.cell(channel, left, row * cell + cell / 2 - lead.y), middle - left);
    };
    return Pixel{{quantize(sample(0), levels.x), quantize(sample(1), levels.y), quantize(sample(2), levels.z)},
                 sample(3)};
  });
}

Image pixelate(const KernelCall& call) {
  const auto cell = static_cast<int>(call.parameters["cell"].integer());
  const float share = call.parameters["mix"].number();
  const glm::ivec2 lead(call.parameters["lead"].vec2());
  const Image cells = cell_colors(call.inputs[0], call.tile, cell, lead, call.parameters["levels"].vec3());
  return shade_pixels(call.tile, [&](int x, int y) {
    const Pixel own = load_pixel(call.inputs[0], x, y);
    const Pixel block = load_pixel(cells, x, (y + lead.y) / cell);
    const Color encoded = fma(block.color, share, per_channel(own.color, encode_srgb) * (1 - share));
    return Pixel{per_channel(encoded, decode_srgb), mix(own.alpha, block.alpha, share)};
  });
}

constexpr std::array kSteps{EffectStep{"cells", pixelate}};

int plan(EffectPlanner& planner, int picture, const Value& parameters) {
  const auto cell = static_cast<int>(parameters["cell"].integer());
  // Cells start at the frame's corner.
  const auto lead = [&](int corner) { return ceil_divide(corner, cell) * cell - corner; };
  return planner.add("cells", parameters.with("lead", Value::list({lead(planner.frame().x), lead(planner.frame().y)})),
                     {{picture, Reach::halo(cell / 2)}});
}

}  // namespace

extern constexpr EffectType pixelate_effect{
    {"pixelate", "Coarse cells with few colours, blended over the picture.", kParameters}, kSteps, plan, true};

}  // namespace kiln::KILN_ISA
