#include "core/image.h"

#include <array>
#include <bit>
#include <cstring>

#include "core/error.h"
#include "core/reserve_bytes.h"

namespace kiln {
namespace {

static_assert(std::endian::native == std::endian::little, "Blobs hold little-endian numbers.");

constexpr int kMaxChannels = 1024;
constexpr int kMaxCoordinate = 1 << 28;

struct TileHeader {
  std::array<char, 4> format = kTileFormat;
  Rect rect;
  int channels = 0;
};

bool describes(const TileHeader& header, size_t payload) {
  const auto within = [](int value, int low, int high) { return value >= low && value <= high; };
  const Rect& rect = header.rect;
  if (header.format != kTileFormat || !within(header.channels, 1, kMaxChannels)) return false;
  if (!within(rect.x, -kMaxCoordinate, kMaxCoordinate) || !within(rect.width, 1, kMaxCoordinate)) return false;
  if (!within(rect.y, -kMaxCoordinate, kMaxCoordinate) || !within(rect.height, 1, kMaxCoordinate)) return false;
  const size_t cell_bytes = header.channels * sizeof(float);
  return payload % cell_bytes == 0 && payload / cell_bytes == static_cast<size_t>(rect.size().area());
}

}  // namespace

EncodedImage::EncodedImage(std::string_view blob) {
  TileHeader header;
  if (blob.size() < sizeof header) throw Error("a tile is cut short");
  std::memcpy(&header, blob.data(), sizeof header);
  rect = header.rect;
  channels = header.channels;
  cells = blob.substr(sizeof header);
  if (!describes(header, cells.size())) throw Error("a tile is damaged, or from a newer Kiln");
}

Image::Image(Rect rect, int channels) : rect_(rect), channels_(channels), cells_(stride() * rect.height * channels) {}

void Image::paste(const Image& source) {
  const Rect shared = rect_.intersection(source.rect_);
  if (shared.empty()) return;
  for (int channel = 0; channel < std::min(channels_, source.channels_); ++channel) {
    for (int y = shared.y; y < shared.bottom(); ++y) {
      std::copy_n(source.cell(channel, shared.x, y), shared.width, cell(channel, shared.x, y));
    }
  }
}

void Image::paste(const EncodedImage& source) {
  const Rect& from = source.rect;
  const Rect shared = rect_.intersection(from);
  if (shared.empty()) return;
  for (int channel = 0; channel < std::min(channels_, source.channels); ++channel) {
    for (int y = shared.y; y < shared.bottom(); ++y) {
      const ptrdiff_t first = (ptrdiff_t{channel} * from.height + (y - from.y)) * from.width + (shared.x - from.x);
      std::memcpy(cell(channel, shared.x, y), &source.cells[first * sizeof(float)], shared.width * sizeof(float));
    }
  }
}

void Image::extend_edges(const Rect& known) {
  const Rect inner = rect_.intersection(known);
  if (inner == rect_) return;
  for (int channel = 0; channel < channels_; ++channel) {
    for (int y = inner.y; y < inner.bottom(); ++y) {
      std::fill(cell(channel, rect_.x, y), cell(channel, inner.x, y), at(channel, inner.x, y));
      std::fill(cell(channel, inner.right(), y), cell(channel, rect_.right(), y), at(channel, inner.right() - 1, y));
    }
    for (int y = rect_.y; y < rect_.bottom(); ++y) {
      const int nearest = std::clamp(y, inner.y, inner.bottom() - 1);
      if (nearest != y) std::copy_n(cell(channel, rect_.x, nearest), rect_.width, cell(channel, rect_.x, y));
    }
  }
}

std::string Image::encode() const {
  const TileHeader header{.rect = rect_, .channels = channels_};
  const size_t row_bytes = rect_.width * sizeof(float);
  std::string blob = reserve_bytes(sizeof header + row_bytes * rect_.height * channels_);
  blob.append(reinterpret_cast<const char*>(&header), sizeof header);
  for (size_t row = 0; row < cells_.size(); row += stride()) {
    blob.append(reinterpret_cast<const char*>(&cells_[row]), row_bytes);
  }
  return blob;
}

Image Image::decode(std::string_view blob) {
  const EncodedImage encoded(blob);
  Image image(encoded.rect, encoded.channels);
  image.paste(encoded);
  return image;
}

}  // namespace kiln
