#pragma once

#include "core/stage.h"

// A cheap job for testing the farm, with a halo, a reduction and faults to order. Its settings, all optional:
//   width, height  the grid
//   seed           changes every cell
//   asset          the name of a blob whose length is added to every cell
//   gain           makes it four stages: fill, blur, find the peak, and scale by gain / peak
//   trap           a folder. The tile at the origin creates "entered" there, and waits for "open" to appear
//   fault          what the tile at the origin does: "input", "error" or "crash"
//   milliseconds   how long each tile of the first stage takes
//   frames         makes that many frames of one stage each, and only those in "bad_frames" have the trap and the fault
namespace kiln {

Plan plan_toy_job(const Value& settings, int tile);
Image run_toy_kernel(const std::string& kernel, const KernelCall& call);

}  // namespace kiln
