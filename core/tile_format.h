#pragma once

#include <array>

namespace kiln {

// The first bytes of an encoded Image, which give its version.
inline constexpr std::array<char, 4> kTileFormat{'K', 'T', 'L', '1'};

}  // namespace kiln
