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
// premultiplied. Integer texels are as their file had them; float texels are linear, finite and not negative.
class Bitmap {
 public:
  static constexpr int kMaxSide = 32768;
  static constexpr int64_t kMaxTexels = int64_t{1} << 28;

  // Throws Error if the blob is not a bitmap.
  explicit Bitmap(Blob blob);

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
