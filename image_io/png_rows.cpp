#include <limits>
#include <vector>

#include "core/error.h"
#include "core/isa_list.h"
#include "image_io/inflater.h"
#include "image_io/png.h"

namespace kiln {
namespace {

// The stream's own checksum is ignored, since those of the chunks cover the same bytes.
void fill(Inflater& inflater, std::span<const std::string_view>& packed, std::span<char> bytes) {
  for (;;) {
    bytes = bytes.subspan(inflater.fill(bytes));
    if (bytes.empty()) return;
    if (inflater.has_ended() || packed.empty()) throw InputError("the PNG image is cut short");
    inflater.feed(packed.front());
    packed = packed.subspan(1);
  }
}

template <class Sample>
void widen_row(const uint8_t* row, int width, int channels, Sample* __restrict texels) {
  const auto sample = [&](int channel) -> Sample {
    return sizeof(Sample) == 1 ? row[channel] : row[2 * channel] << 8 | row[2 * channel + 1];
  };
  const int step = channels >= 3 ? 1 : 0;
  for (int x = 0; x < width; ++x, row += channels * sizeof(Sample), texels += 4) {
    texels[0] = sample(0);
    texels[1] = sample(step);
    texels[2] = sample(2 * step);
    texels[3] = channels % 2 == 0 ? sample(channels - 1) : std::numeric_limits<Sample>::max();
  }
}

}  // namespace

void check_png_holds(std::span<const std::string_view> packed, uint64_t bytes) {
  Inflater inflater;
  std::vector<char> piece(size_t{64} << 10);
  for (uint64_t found = 0; found < bytes; found += piece.size())
    fill(inflater, packed, std::span(piece).first(std::min<uint64_t>(piece.size(), bytes - found)));
}

template <class Sample>
void unpack_png_rows(std::span<const std::string_view> packed, Size size, int channels, Sample* texels) {
  const size_t pixel_bytes = channels * sizeof(Sample);
  const size_t row_bytes = size.width * pixel_bytes;
  // The first byte names the row's filter.
  std::vector<uint8_t> filtered(1 + row_bytes + kPngRowSpare);
  std::vector<uint8_t> row(filtered.size());
  std::vector<uint8_t> above(filtered.size());
  Inflater inflater;
  for (int64_t y = 0; y < size.height; ++y) {
    fill(inflater, packed, {reinterpret_cast<char*>(filtered.data()), 1 + row_bytes});
    KILN_WIDE(active_isa(), unfilter_png_row)(filtered[0], pixel_bytes, row_bytes, &filtered[1], above.data(),
                                              row.data());
    widen_row(row.data(), size.width, channels, texels + 4 * y * size.width);
    row.swap(above);
  }
}

template void unpack_png_rows(std::span<const std::string_view>, Size, int, uint8_t*);
template void unpack_png_rows(std::span<const std::string_view>, Size, int, uint16_t*);

}  // namespace kiln
