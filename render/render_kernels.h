#pragma once

#include <memory>
#include <string_view>

#include "core/isa.h"
#include "core/stage.h"

namespace kiln {

// The renderer's kernels for one instruction set. Their parameters are in scene/kernel_parameters.h, and
// plan/render_plan.cpp gives them their inputs.
class RenderKernels {
 public:
  virtual ~RenderKernels() = default;
  virtual Image run(std::string_view kernel, const KernelCall& call) = 0;
  virtual void release_scenes() = 0;
};

KILN_DECLARE_WIDE(std::unique_ptr<RenderKernels> make_render_kernels(int64_t texture_bytes))

}  // namespace kiln
