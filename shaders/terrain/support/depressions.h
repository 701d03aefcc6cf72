#pragma once

#include <string_view>

#include "core/isa.h"
#include "core/stage.h"

// Fills every closed depression to the level at which it spills. That surface is unique and takes no arithmetic, so it
// has the same bits whatever the blocks. As in Barnes (2016), there are three stages:
//
//   kSpillKernel  for each block, the lowest passes between the cells on its rim
//   kLevelKernel  from those, for the whole map, the water level at every rim cell
//   kFillKernel   for each block, the filled ground
//
// Blocks are "side" cells apart on a grid of "size", and share their rims. The first two stages have a tile of side x
// kRimSides cells for each. Water leaves at the map's edge, at "sea_level" if there is one, and with "sinks", wherever
// the second input is not zero. The heights are the first input's "channel", and the levels are the last input.
namespace kiln {

inline constexpr std::string_view kSpillKernel = "terrain.spill";
inline constexpr std::string_view kLevelKernel = "terrain.level";
inline constexpr std::string_view kFillKernel = "terrain.fill";
// Takes a grid whose size is "from" and the same grid filled, and marks the cell nearest to the floor of each
// depression.
inline constexpr std::string_view kSinkKernel = "terrain.sinks";

inline constexpr int kRimSides = 4;

KILN_DECLARE_WIDE(Image run_spill(const KernelCall& call))
KILN_DECLARE_WIDE(Image run_level(const KernelCall& call))
KILN_DECLARE_WIDE(Image run_fill(const KernelCall& call))
KILN_DECLARE_WIDE(Image run_sinks(const KernelCall& call))

}  // namespace kiln
