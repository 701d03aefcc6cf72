#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/blob.h"
#include "core/rect.h"

namespace kiln {

enum class TexelFormat : uint8_t { kRgba8, kRgba16, kRgbaFloat };

constexpr size_t texel_bytes(TexelFormat format) { return size_t{4} << static_cast<int>(format); }

// A texture or environment map, read in place from its blob: rows of RGBA texels, top row first. Alpha is not
// premultiplied. Integer colours are sRGB; float texels are linear and finite, and only heights and
// directions are negative.
class Bitmap {
 public:
  static constexpr int kMaxSide = 32768;
  static constexpr int64_t kMaxTexels = int64_t{1} << 28;
  // The tiles of a UDIM texture lie within this many squares of uv space, across and up.
  static constexpr int kMaxUvSquares = 1000;

  // Throws Error if the blob is not a bitmap.
  explicit Bitmap(Blob blob);
  // The same, without a share in the blob, which must outlast it.
  static Bitmap view(const std::string& blob) { return Bitmap(Blob(Blob(), &blob)); }

  // Throws InputError past the limits.
  static void check_size(Size size);
  // Returns a blob whose texels are zero, for a decoder to fill through texels_of(). Throws InputError past the limits.
  static std::string allocate(Size size, TexelFormat format);
  static void* texels_of(std::string& allocated);

  Size size() const { return size_; }
  TexelFormat format() const { return format_; }
  const void* texels() const;

 private:
  Blob blob_;
  Size size_;
  TexelFormat format_ = TexelFormat::kRgba8;
};

}  // namespace kiln
