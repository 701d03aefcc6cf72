#include <glm/common.hpp>
#include <glm/ext/vector_uint4_sized.hpp>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>

#include "core/bitmap.h"
#include "import/pictures.h"

namespace kiln {
namespace {

// JPEG gives grey a little colour.
constexpr float kGreyTolerance = 0.1F;
// From black to white, as a share of the picture's width.
constexpr float kBumpDepth = 0.004F;

bool has_hue(const glm::vec4& texel) {
  return std::abs(texel.r - texel.b) + std::abs(texel.g - texel.b) > kGreyTolerance;
}

class Texels {
 public:
  explicit Texels(std::string blob) : blob_(std::make_shared<std::string>(std::move(blob))), bitmap_(blob_) {}

  Size size() const { return bitmap_.size(); }

  // From 0 to 1. The picture repeats for one texel past each edge.
  glm::vec4 at(int x, int y) const {
    const size_t i =
        static_cast<size_t>((y + size().height) % size().height) * size().width + (x + size().width) % size().width;
    if (bitmap_.format() == TexelFormat::kRgba8)
      return glm::vec4(static_cast<const glm::u8vec4*>(bitmap_.texels())[i]) / 255.0F;
    if (bitmap_.format() == TexelFormat::kRgba16)
      return glm::vec4(static_cast<const glm::u16vec4*>(bitmap_.texels())[i]) / 65535.0F;
    return static_cast<const glm::vec4*>(bitmap_.texels())[i];
  }

  template <class Test>
  bool any(const Test& test) const {
    for (int y = 0; y < size().height; ++y) {
      for (int x = 0; x < size().width; ++x) {
        if (test(at(x, y))) return true;
      }
    }
    return false;
  }

  template <class Compute>
  std::string map(const Compute& compute) const {
    std::string result = Bitmap::allocate(size(), TexelFormat::kRgba8);
    auto* texel = static_cast<glm::u8vec4*>(Bitmap::texels_of(result));
    for (int y = 0; y < size().height; ++y) {
      for (int x = 0; x < size().width; ++x) *texel++ = glm::clamp(compute(x, y), 0.0F, 1.0F) * 255.0F + 0.5F;
    }
    return result;
  }

  std::string unchanged() && { return std::move(*blob_); }

 private:
  std::shared_ptr<std::string> blob_;
  Bitmap bitmap_;
};

}  // namespace

std::string glossiness_to_roughness(std::string bitmap, float factor) {
  const Texels texels(std::move(bitmap));
  return texels.map([&](int x, int y) { return glm::vec4(1 - factor * texels.at(x, y).a); });
}

std::string opacity_to_alpha(std::string bitmap) {
  Texels texels(std::move(bitmap));
  // A colour picture without alpha is the base colour, which exporters name here whether or not it has holes.
  if (texels.any([](const glm::vec4& texel) { return texel.a < 1 || has_hue(texel); }))
    return std::move(texels).unchanged();
  return texels.map([&](int x, int y) { return glm::vec4(texels.at(x, y).r); });
}

std::string bump_to_normals(std::string bitmap) {
  Texels texels(std::move(bitmap));
  if (texels.any(has_hue)) return std::move(texels).unchanged();
  const float slope = kBumpDepth * static_cast<float>(texels.size().width) / 2;
  return texels.map([&](int x, int y) {
    const glm::vec3 normal(slope * (texels.at(x - 1, y).r - texels.at(x + 1, y).r),
                           slope * (texels.at(x, y + 1).r - texels.at(x, y - 1).r), 1);
    return glm::vec4(glm::normalize(normal) / 2.0F + 0.5F, 1);
  });
}

}  // namespace kiln
