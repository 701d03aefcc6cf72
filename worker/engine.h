#pragma once

#include "render/renderer.h"
#include "wire/versions.h"
#include "worker/worker.h"

namespace kiln {

// Kiln's own kernels, each run by the part whose prefix its name has.
class Engine {
 public:
  Engine();

  // Hashes of the sources that can affect a result, and of the tracer's version.
  static EngineVersion version();

  // For a worker that runs these kernels. It must not outlive this object.
  WorkerOptions worker_options(int threads);

 private:
  Image run(const std::string& kernel, const KernelCall& call);

  Renderer renderer_;
};

// Defined by the build: see hash_sources.cmake.
extern const char* const kEngineSourceHash;
extern const char* const kRenderSourceHash;
extern const char* const kPostSourceHash;
extern const char* const kTerrainSourceHash;

}  // namespace kiln
