#include "shaders/terrain_node.h"

#include "core/error.h"
#include "core/isa_list.h"
#include "shaders/families.h"
#include "shaders/kernels.h"
#include "shaders/terrain/support/depressions.h"
#include "shaders/terrain/support/shared_kernels.h"

namespace kiln {

std::vector<const Declaration*> terrain_node_family() { return declarations_of(KILN_WIDE(active_isa(), node_types)()); }

const NodeType& node_type(std::string_view name, Isa isa) {
  const NodeType* type = find_declared(KILN_WIDE(isa, node_types)(), name);
  if (type == nullptr) throw Error("there is no terrain node of type \"{}\"", name);
  return *type;
}

Image run_terrain_kernel_on(Isa isa, std::string_view kernel, const KernelCall& call) {
  if (kernel == kProgramKernel) return KILN_WIDE(isa, run_node_program)(call);
  if (kernel == kResampleKernel) return KILN_WIDE(isa, run_resample)(call);
  if (kernel == kRangeKernel) return KILN_WIDE(isa, run_range)(call);
  if (kernel == kSpillKernel) return KILN_WIDE(isa, run_spill)(call);
  if (kernel == kLevelKernel) return KILN_WIDE(isa, run_level)(call);
  if (kernel == kFillKernel) return KILN_WIDE(isa, run_fill)(call);
  if (kernel == kSinkKernel) return KILN_WIDE(isa, run_sinks)(call);

  const NodeType& type = node_type(kernel.substr(std::min(kernel.size(), kTerrainKernelPrefix.size())), isa);
  if (type.run == nullptr) throw Error("there is no kernel named \"{}\"", kernel);
  const PassCall pass(call);
  Image result = type.run(pass);
  for (int channel = 0; channel < result.channels(); ++channel) {
    KILN_WIDE(isa, expect_finite)
    (FieldView::of(result, channel, call.tile), call.tile, pass.grid, call.parameters["name"].text());
  }
  return result;
}

Image run_terrain_kernel(std::string_view kernel, const KernelCall& call) {
  return run_terrain_kernel_on(active_isa(), kernel, call);
}

}  // namespace kiln
