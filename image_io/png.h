#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "core/isa.h"
#include "core/rect.h"

namespace kiln {

// Both throw InputError if the file ends before its pixels do. Neither unpacks anything.

struct PngChunks {
  // The content of each IDAT chunk.
  std::vector<std::string_view> pixels;
  // The content of the cICP and eXIf chunks. Either may be empty.
  std::string_view cicp, exif;
};

// Also verifies the checksums of the chunks that the picture needs.
PngChunks split_png_chunks(std::string_view file);
void check_png_chunks(const std::filesystem::path& file);

// Both take the content of a PNG file's IDAT chunks, and throw InputError if it is damaged or too short.

// Unpacks this many bytes, and keeps none.
void check_png_holds(std::span<const std::string_view> packed, uint64_t bytes);

// Unpacks rows of grey, grey and alpha, RGB or RGBA, not interlaced, into RGBA texels. A Sample is uint8_t or uint16_t.
//
// With libspng doing this, a post job from a 4K PNG takes 1.6 times as long, and `kiln check` of it 1.9 times.
template <class Sample>
void unpack_png_rows(std::span<const std::string_view> packed, Size size, int channels, Sample* texels);

// Each row has this many bytes to spare after its end.
inline constexpr size_t kPngRowSpare = 16;

// Undoes one of PNG's five filters on a row of `count` bytes, in which a pixel takes up to eight. Throws InputError.
KILN_DECLARE_WIDE(void unfilter_png_row(int filter, size_t pixel_bytes, size_t count, const uint8_t* filtered,
                                        const uint8_t* above, uint8_t* row))

}  // namespace kiln
