#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/stage.h"

namespace kiln {

class RenderKernels;

inline constexpr std::string_view kRenderKernelPrefix = "render.";

// Runs the kernels that trace rays, on the calling thread's TBB arena. It keeps the scenes that it has prepared for
// the tiles that follow. Several threads may call run() at once.
class Renderer {
 public:
  // The tiles of mipmaps never take more memory than this.
  explicit Renderer(int64_t texture_bytes = int64_t{1} << 30);
  ~Renderer();

  Image run(std::string_view kernel, const KernelCall& call);
  // Frees the prepared scenes that no running kernel uses.
  void release_scenes();

  // Renders give the same bits on machines with the same class, such as "avx512-amd".
  static std::string cpu_class();
  // The kernels that this build cannot run.
  static std::vector<std::string> absent_kernels();
  // The version of Embree in use.
  static std::string tracer_version();

 private:
  std::unique_ptr<RenderKernels> kernels_;
};

}  // namespace kiln
