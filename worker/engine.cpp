#include "worker/engine.h"

#include "core/error.h"
#include "shaders/kernels.h"
#include "wire/machine.h"

namespace kiln {

// Mipmaps may take a third of the memory, which leaves the rest for geometry and for the blobs on their way.
Engine::Engine() : renderer_(std::min(Allowance::of_this_process().memory, memory_cap()) / 3) {}

EngineVersion Engine::version() {
  constexpr size_t kDigits = 16;
  const std::string tracer = Renderer::tracer_version();
  return {.whole = Hash::of(kEngineSourceHash + tracer).hex().substr(0, kDigits),
          .families = {{std::string(kRenderKernelPrefix), kRenderSourceHash + tracer},
                       {std::string(kPostKernelPrefix), kPostSourceHash},
                       {std::string(kTerrainKernelPrefix), kTerrainSourceHash}}};
}

WorkerOptions Engine::worker_options(int threads) {
  WorkerOptions options;
  options.run_kernel = [this](const std::string& kernel, const KernelCall& call) { return run(kernel, call); };
  options.rest = [this] { renderer_.release_scenes(); };
  v1::WorkerProfile& profile = *options.hello.mutable_profile();
  profile.set_engine(version().whole);
  profile.set_cpu_class(Renderer::cpu_class());
  profile.set_threads(threads);
  for (const std::string& kernel : Renderer::absent_kernels()) profile.add_absent_kernels(kernel);
  return options;
}

Image Engine::run(const std::string& kernel, const KernelCall& call) {
  if (kernel.starts_with(kRenderKernelPrefix)) return renderer_.run(kernel, call);
  if (kernel.starts_with(kPostKernelPrefix)) return run_post_kernel(kernel, call);
  if (kernel.starts_with(kTerrainKernelPrefix)) return run_terrain_kernel(kernel, call);
  throw Error("no kernel is named {}", kernel);
}

}  // namespace kiln
