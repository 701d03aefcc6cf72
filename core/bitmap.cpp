#include "core/bitmap.h"

#include <array>
#include <cstring>

#include "core/error.h"
#include "core/reserve_bytes.h"

namespace kiln {
namespace {

constexpr std::array<char, 4> kBitmapFormat{'K', 'B', 'M', '1'};

// 16 bytes, so that the texels after it are aligned.
struct BitmapHeader {
  std::array<char, 4> format = kBitmapFormat;
  Size size;
  uint32_t texel_format = 0;
};

bool within_limits(Size size) {
  return std::min(size.width, size.height) >= 1 && std::max(size.width, size.height) <= Bitmap::kMaxSide &&
         size.area() <= Bitmap::kMaxTexels;
}

size_t blob_bytes(Size size, TexelFormat format) { return sizeof(BitmapHeader) + size.area() * texel_bytes(format); }

}  // namespace

Bitmap::Bitmap(Blob blob) : blob_(std::move(blob)) {
  BitmapHeader header;
  if (blob_->size() < sizeof header) throw Error("a bitmap is cut short");
  std::memcpy(&header, blob_->data(), sizeof header);
  size_ = header.size;
  format_ = static_cast<TexelFormat>(header.texel_format);
  if (header.format != kBitmapFormat || header.texel_format > static_cast<uint32_t>(TexelFormat::kRgbaFloat) ||
      !within_limits(size_) || blob_->size() != blob_bytes(size_, format_)) {
    throw Error("a bitmap is damaged, or from a newer Kiln");
  }
}

void Bitmap::check_size(Size size) {
  if (!within_limits(size)) {
    throw InputError("the image is {} x {}, but the limit is {} a side and {} pixels in all", size.width, size.height,
                     kMaxSide, kMaxTexels);
  }
}

std::string Bitmap::allocate(Size size, TexelFormat format) {
  check_size(size);
  const BitmapHeader header{.size = size, .texel_format = static_cast<uint32_t>(format)};
  std::string blob = reserve_bytes(blob_bytes(size, format));
  blob.resize(blob_bytes(size, format));
  std::memcpy(blob.data(), &header, sizeof header);
  return blob;
}

void* Bitmap::texels_of(std::string& allocated) { return allocated.data() + sizeof(BitmapHeader); }

const void* Bitmap::texels() const { return blob_->data() + sizeof(BitmapHeader); }

}  // namespace kiln
