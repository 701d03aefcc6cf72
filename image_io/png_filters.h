#pragma once

#include <cstddef>
#include <cstdint>

#include "core/isa.h"

namespace kiln {

// Each row has this many bytes to spare after its end.
inline constexpr size_t kPngRowSpare = 16;

// Undoes one of PNG's five filters on a row of `count` bytes, in which a pixel takes up to eight. Throws InputError.
KILN_DECLARE_WIDE(void unfilter_png_row(int filter, size_t pixel_bytes, size_t count, const uint8_t* filtered,
                                        const uint8_t* above, uint8_t* row))

}  // namespace kiln
