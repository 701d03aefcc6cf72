#include "render/renderer.h"

#include "core/isa_list.h"
#include "render/denoise/denoiser.h"
#include "render/render_kernels.h"
#include "scene/embree.h"

namespace kiln {

Renderer::Renderer(int64_t texture_bytes) : kernels_(KILN_WIDE(active_isa(), make_render_kernels)(texture_bytes)) {}
Renderer::~Renderer() = default;

Image Renderer::run(std::string_view kernel, const KernelCall& call) { return kernels_->run(kernel, call); }
void Renderer::release_scenes() { kernels_->release_scenes(); }

// Embree uses the approximate reciprocal, whose bits differ between makers.
std::string Renderer::cpu_class() {
  std::string name(isa_name(active_isa()));
#ifdef __x86_64__
  name += __builtin_cpu_is("amd") ? "-amd" : "-intel";
#endif
  return name;
}

std::vector<std::string> Renderer::absent_kernels() {
  if (Denoiser::is_available()) return {};
  return {"render.denoise"};
}

std::string Renderer::tracer_version() { return RTC_VERSION_STRING; }

}  // namespace kiln
