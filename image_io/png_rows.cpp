#include "image_io/png_rows.h"

#include "image_io/png_filters.h"

namespace kiln {

void PngRows::undo_filters(size_t row_bytes, size_t pixel_bytes) {
  piece_bytes_ = 1 + row_bytes;
  pixel_bytes_ = pixel_bytes;
  piece_.resize(piece_bytes_ + kPngRowSpare);
  row_.resize(piece_.size());
  above_.resize(piece_.size());
}

std::string_view PngRows::next() {
  if (unread_.empty()) unread_ = unpack();
  const std::string_view taken = unread_.substr(0, UINT16_MAX);
  unread_.remove_prefix(taken.size());
  return taken;
}

// The stream's own checksum is ignored, since those of the chunks cover the same bytes.
std::string_view PngRows::unpack() {
  size_t filled = 0;
  while (!inflater_.has_ended()) {
    filled += inflater_.fill({&piece_[filled], piece_bytes_ - filled});
    if (filled == piece_bytes_ || packed_.empty()) break;
    inflater_.feed(packed_.front());
    packed_ = packed_.subspan(1);
  }
  if (pixel_bytes_ == 0) return {piece_.data(), filled};
  if (filled < piece_bytes_) return {};
  row_.swap(above_);
  const auto* filtered = reinterpret_cast<const uint8_t*>(piece_.data());
  KILN_WIDE(active_isa(), unfilter_png_row)(filtered[0], pixel_bytes_, filled - 1, filtered + 1, &above_[1], &row_[1]);
  return {reinterpret_cast<const char*>(row_.data()), filled};
}

}  // namespace kiln
