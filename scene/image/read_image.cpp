#include "scene/image/read_image.h"

#include <tbb/parallel_for.h>

#include <array>
#include <atomic>
#include <glm/common.hpp>
#include <glm/gtc/color_space.hpp>
#include <vector>

#include "core/bitmap.h"
#include "core/error.h"
#include "core/tiling.h"
#include "scene/image/decoders.h"
#include "scene/image/orientation.h"

namespace kiln {
namespace {

using Texel = std::array<float, 4>;

constexpr int kPictureTile = 256;

bool is_exr(std::string_view file) { return file.starts_with("v/1\x01"); }

std::string decode_any(std::string_view file) {
  if (file.empty()) throw InputError("the image file is empty");
  if (file.starts_with("\x89PNG")) return decode_png(file);
  if (file.starts_with("\xff\xd8")) return decode_jpeg(file);
  if (file.starts_with("RIFF")) return decode_webp(file);
  if (file.starts_with("#?")) return decode_radiance(file);
  if (is_exr(file)) return decode_exr(file);
  return decode_with_stb(file);
}

// A decoded file, whose texels are read as premultiplied linear floats.
class LinearTexels {
 public:
  explicit LinearTexels(std::string_view file)
      : blob_(std::make_shared<std::string>(decode_any(file))), bitmap_(blob_) {
    if (is_float()) return;
    linear_.resize(bitmap_.format() == TexelFormat::kRgba8 ? 256 : 65536);
    for (size_t code = 0; code < linear_.size(); ++code) {
      const double encoded = static_cast<double>(code) / static_cast<double>(linear_.size() - 1);
      linear_[code] = static_cast<float>(glm::convertSRGBToLinear(glm::dvec3(encoded)).x);
    }
  }

  Size size() const { return bitmap_.size(); }
  bool is_float() const { return bitmap_.format() == TexelFormat::kRgbaFloat; }
  // The object is of no further use.
  std::string take_blob() { return std::move(*blob_); }

  Texel at(int x, int y) const {
    const int64_t index = int64_t{y} * size().width + x;
    if (is_float()) return static_cast<const Texel*>(texels_)[index];
    return bitmap_.format() == TexelFormat::kRgba8 ? convert<uint8_t>(index) : convert<uint16_t>(index);
  }

 private:
  template <class Code>
  Texel convert(int64_t index) const {
    const Code* codes = static_cast<const Code*>(texels_) + index * 4;
    const float alpha = static_cast<float>(codes[3]) / std::numeric_limits<Code>::max();
    return {linear_[codes[0]] * alpha, linear_[codes[1]] * alpha, linear_[codes[2]] * alpha, alpha};
  }

  std::shared_ptr<std::string> blob_;
  Bitmap bitmap_;
  const void* texels_ = bitmap_.texels();
  std::vector<float> linear_;
};

// Calls visit(texel, x, y) for each texel of a float bitmap, from several threads.
template <class Visit>
void edit_texels(std::string& bitmap, Size size, const Visit& visit) {
  auto* texels = static_cast<Texel*>(Bitmap::texels_of(bitmap));
  tbb::parallel_for(0, size.height, [&](int y) {
    for (int x = 0; x < size.width; ++x) visit(texels[int64_t{y} * size.width + x], x, y);
  });
}

}  // namespace

void expect_enough_bytes(std::string_view file, Size size) {
  // One-bit PNG does best, at half of this.
  constexpr int64_t kMostTexelsInByte = 1 << 14;
  constexpr int64_t kSmallPicture = 1 << 22;
  Bitmap::check_size(size);
  if (size.area() > std::max(kSmallPicture, kMostTexelsInByte * std::ssize(file))) {
    throw InputError("the image is cut short: {} bytes cannot hold {} x {} pixels", file.size(), size.width,
                     size.height);
  }
}

std::string decode_image(std::string_view file_bytes) {
  if (!is_exr(file_bytes)) return decode_any(file_bytes);
  LinearTexels source(file_bytes);
  std::string bitmap = source.take_blob();
  edit_texels(bitmap, source.size(), [](Texel& texel, int, int) {
    if (texel[3] == 0) return;
    for (int channel = 0; channel < 3; ++channel) texel[channel] = std::min(texel[channel] / texel[3], kBrightestTexel);
  });
  return bitmap;
}

std::string decode_environment(std::string_view file_bytes) {
  LinearTexels source(file_bytes);
  std::string bitmap =
      source.is_float() ? source.take_blob() : Bitmap::allocate(source.size(), TexelFormat::kRgbaFloat);
  edit_texels(bitmap, source.size(), [&](Texel& texel, int x, int y) {
    if (!source.is_float()) texel = source.at(x, y);
    texel[3] = 1;
  });
  return bitmap;
}

Value import_picture(std::string_view file_bytes, BlobSink& blobs) {
  const LinearTexels source(file_bytes);
  const Size stored = source.size();
  const Orientation turn = orientation_of(file_bytes);
  const auto upright_texel = [&](int x, int y) {
    if (turn.transposed) std::swap(x, y);
    return source.at(turn.flip_x ? stored.width - 1 - x : x, turn.flip_y ? stored.height - 1 - y : y);
  };
  const Tiling tiling{turn.transposed ? Size{stored.height, stored.width} : stored, {kPictureTile, kPictureTile}};
  std::vector<Value> names(tiling.count());
  std::atomic<bool> transparent = false;
  tbb::parallel_for(0, tiling.count(), [&](int index) {
    const Rect rect = tiling.rect(index);
    Image tile(rect, 4);
    float least_alpha = 1;
    for (int y = rect.y; y < rect.bottom(); ++y) {
      const std::array rows{tile.cell(0, rect.x, y), tile.cell(1, rect.x, y), tile.cell(2, rect.x, y),
                            tile.cell(3, rect.x, y)};
      for (int x = 0; x < rect.width; ++x) {
        const Texel texel = upright_texel(rect.x + x, y);
        for (int channel = 0; channel < 4; ++channel) rows[channel][x] = texel[channel];
        least_alpha = std::min(least_alpha, texel[3]);
      }
    }
    if (least_alpha < 1) transparent = true;
    names[index] = blobs.put(tile.encode()).hex();
  });
  return Value::object({{"size", Value::list({tiling.grid.width, tiling.grid.height})},
                        {"tile", kPictureTile},
                        {"tiles", Value::list(names)},
                        {"transparent", transparent.load()}});
}

}  // namespace kiln
