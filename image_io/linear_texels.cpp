#include "image_io/linear_texels.h"

#include <cmath>
#include <cstring>
#include <glm/common.hpp>
#include <limits>

namespace kiln {
namespace {

// A curve, or a small alpha, can carry a float past any bound.
float bounded(float value) { return std::isnan(value) ? 0 : std::clamp(value, -kBrightestTexel, kBrightestTexel); }

glm::vec4 bounded(const glm::vec3& color, float alpha) {
  return {bounded(color.r), bounded(color.g), bounded(color.b), alpha};
}

}  // namespace

LinearTexels::LinearTexels(const DecodedImage& picture, const Warn& warn)
    : bitmap_(Bitmap::view(picture.bitmap)),
      alpha_(picture.alpha),
      transform_(make_color_transform(picture.color, is_float(), warn)) {
  const int codes = bitmap_.format() == TexelFormat::kRgba8 ? 256 : 65536;
  // Tables pay only for a picture that has more texels than they do.
  if (is_float() || !transform_.is_additive || size().area() < 3 * codes) return;
  for (int channel = 0; channel < 3; ++channel) {
    std::vector<glm::vec4> ramp(codes, glm::vec4(0));
    for (int code = 0; code < codes; ++code) ramp[code][channel] = static_cast<float>(code) / (codes - 1.0F);
    transform_.apply(ramp);
    // What black gives must count only once.
    const glm::vec4 black = channel == 0 ? glm::vec4(0) : ramp[0];
    for (const glm::vec4& color : ramp) tables_[channel].emplace_back(color - black);
  }
}

bool LinearTexels::exceeds_white() const {
  glm::vec4 brightest(1);
  transform_.apply({&brightest, 1});
  return brightest.g > 1.2F;
}

template <class Code>
void LinearTexels::read_integers(int64_t first, std::span<glm::vec4> row) const {
  constexpr uint32_t kWhite = std::numeric_limits<Code>::max();
  const auto* stored = static_cast<const std::array<Code, 4>*>(bitmap_.texels()) + first;
  const bool has_tables = !tables_[0].empty();
  for (glm::vec4& texel : row) {
    std::array<Code, 4> codes = *stored++;
    // Integers are premultiplied as they are encoded, and not as light.
    if (alpha_ == Alpha::kPremultiplied && codes[3] > 0 && codes[3] < kWhite) {
      for (int i = 0; i < 3; ++i) codes[i] = std::min((codes[i] * kWhite + codes[3] / 2) / codes[3], kWhite);
    }
    texel = {has_tables ? tables_[0][codes[0]] + tables_[1][codes[1]] + tables_[2][codes[2]]
                        : glm::vec3(codes[0], codes[1], codes[2]) / static_cast<float>(kWhite),
             static_cast<float>(codes[3]) / kWhite};
  }
  if (!has_tables) transform_.apply(row);
}

void LinearTexels::read_straight(int x, int y, std::span<glm::vec4> row) const {
  const int64_t first = int64_t{y} * size().width + x;
  if (bitmap_.format() == TexelFormat::kRgba8) read_integers<uint8_t>(first, row);
  if (bitmap_.format() == TexelFormat::kRgba16) read_integers<uint16_t>(first, row);
  if (is_float()) {
    const glm::vec4* stored = static_cast<const glm::vec4*>(bitmap_.texels()) + first;
    if (stored != row.data()) std::memcpy(row.data(), stored, row.size_bytes());
    if (alpha_ == Alpha::kPremultiplied) {
      for (glm::vec4& texel : row) {
        if (texel.a < 1 && texel.a > 0) texel = bounded(glm::vec3(texel) / texel.a, texel.a);
      }
    }
    if (!is_default()) transform_.apply(row);
  }
  if (is_default()) return;
  for (glm::vec4& texel : row) texel = bounded(texel, texel.a);
}

void LinearTexels::read_premultiplied(int x, int y, std::span<glm::vec4> row) const {
  const bool is_light = is_float() && alpha_ == Alpha::kPremultiplied;
  if (is_light && is_default()) {
    const glm::vec4* stored = static_cast<const glm::vec4*>(bitmap_.texels()) + int64_t{y} * size().width + x;
    if (stored != row.data()) std::memcpy(row.data(), stored, row.size_bytes());
    return;
  }
  read_straight(x, y, row);
  for (glm::vec4& texel : row) {
    if (texel.a == 1) continue;
    if (alpha_ == Alpha::kNone) texel.a = 1;
    // Light with no alpha, such as a flame's, was not divided.
    if (texel.a > 0 || !is_light) texel = {glm::vec3(texel) * texel.a, texel.a};
  }
}

}  // namespace kiln
