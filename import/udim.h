#pragma once

#include <filesystem>
#include <map>
#include <utility>

namespace kiln {

// A square of uv space, counted from 0: across, and then up. UDIM 1001 is (0, 0), and 1012 is (1, 1).
using UvSquare = std::pair<int, int>;

// The files that a name such as "skin.<UDIM>.png" stands for. Empty if the name has no such token, or no file fits.
std::map<UvSquare, std::filesystem::path> find_udim_tiles(const std::filesystem::path& pattern);

}  // namespace kiln
