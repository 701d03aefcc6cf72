#include "shaders/terrain/support/pass.h"

namespace kiln {

Reach resampling_reach(Size from, Size to, int halo) {
  // The cubic filter is two cells of the coarser grid wide on each side.
  const auto margin = [&](int source, int target) { return halo + 2 * ceil_divide(source - 1, target - 1) + 1; };
  return {.halo_x = margin(from.width, to.width),
          .halo_y = margin(from.height, to.height),
          .multiply = from.width - 1,
          .divide = to.width - 1,
          .multiply_y = from.height - 1,
          .divide_y = to.height - 1};
}

PassCall::PassCall(const KernelCall& call)
    : parameters(call.parameters["parameters"]),
      details(call.parameters["details"]),
      grid(MapGrid::of(call.parameters["map"], call.grid)),
      seed(static_cast<uint32_t>(call.parameters["seed"].integer())),
      tile(call.tile),
      inputs(call.inputs),
      checkpoint(call.checkpoint),
      name(call.parameters["name"].text()) {}

}  // namespace kiln
