#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace kiln {

// A pixel's samples are spread in the shape of its filter, so each sample belongs to one pixel and no tile needs a
// border. The table maps evenly spaced random numbers to offsets from the pixel's centre, along one axis.
using FilterOffsets = std::array<float, 257>;

// Each filter has a usual radius, which the box always keeps. Throws InputError for an unknown name.
FilterOffsets filter_offsets(std::string_view name, std::optional<double> radius = {});

}  // namespace kiln
