#include "render/render_kernels.h"

#include "core/error.h"
#include "render/denoise/denoiser.h"
#include "render/guiding/pilot_pass.h"
#include "render/integrator/path_tracer.h"
#include "render/integrator/surface_passes.h"
#include "render/recent.h"
#include "scene/scene_blob.h"

namespace kiln::KILN_ISA {
namespace {

// Enough for two jobs that take turns, or for the frame that is ending and the one that is starting.
constexpr size_t kScenesKept = 2;

// The whole frame, of which the stage's grid may be a crop that starts at the parameter "origin".
Size frame_of(const KernelCall& call) {
  const glm::ivec2 size(call.parameters["frame"].vec2());
  return {size.x, size.y};
}

template <class Trace>
Image trace_tile(const KernelCall& call, const Trace& trace) {
  const glm::ivec2 origin(call.parameters["origin"].vec2());
  Image in_frame = trace(Rect{call.tile.x + origin.x, call.tile.y + origin.y, call.tile.width, call.tile.height});
  if (in_frame.rect() == call.tile) return in_frame;
  Image in_grid(call.tile, in_frame.channels());
  std::copy_n(in_frame.cell(0, in_frame.rect().x, in_frame.rect().y),
              in_frame.stride() * call.tile.height * in_frame.channels(), in_grid.cell(0, call.tile.x, call.tile.y));
  return in_grid;
}

Image drop_guides(const KernelCall& call) {
  Image picture(call.tile, 4);
  picture.paste(call.inputs[0]);
  return picture;
}

class Kernels final : public RenderKernels {
 public:
  Image run(std::string_view kernel, const KernelCall& call) override {
    if (kernel == "render.trace") {
      const std::shared_ptr<const RenderContext> context =
          contexts_.get(call.parameters.dump(), [&] { return make_context(call); });
      call.checkpoint();
      return trace_tile(call, [&](const Rect& region) { return trace_region(*context, region, call.checkpoint); });
    }
    if (kernel == "render.surfaces") {
      const std::shared_ptr<const View> view = view_for(call);
      call.checkpoint();
      return trace_tile(call, [&](const Rect& region) {
        return trace_surface_passes(*view->world, view->camera, frame_of(call), region);
      });
    }
    if (kernel == "render.irradiance") return prefilter_environment(call);
    if (kernel == "render.drop_guides") return drop_guides(call);
    if (kernel == "render.brightness") return meter_brightness(call);
    if (kernel == "render.denoise") return denoiser_.denoise(call);
    throw Error("there is no kernel named {}", kernel);
  }

  void release_scenes() override {
    contexts_.clear();
    views_.clear();
    worlds_.clear();
  }

 private:
  struct View {
    Camera camera;
    std::shared_ptr<const World> world;
  };

  // "terrains" names the bakes whose surfaces are the first inputs.
  std::shared_ptr<const View> view_for(const KernelCall& call) {
    const Value name = call.parameters["scene"];
    const Value terrains = call.parameters["terrains"];
    return views_.get(name.text() + terrains.dump(), [&] {
      Scene scene = decode_scene(*call.assets.get(Hash::from_hex(name.text())));
      const Camera camera = std::exchange(scene.camera, {});
      const auto surfaces = call.inputs.first(std::min(terrains.items().size(), call.inputs.size()));
      const auto world = worlds_.get(Hash::of(encode_scene(scene)).hex() + terrains.dump(),
                                     [&] { return std::make_shared<World>(std::move(scene), surfaces, call.assets); });
      return std::make_shared<View>(View{camera, world});
    });
  }

  std::shared_ptr<const RenderContext> make_context(const KernelCall& call) {
    const Value& given = call.parameters;
    const std::shared_ptr<const View> view = view_for(call);
    auto context = std::make_shared<RenderContext>(RenderContext{
        .world = view->world,
        .camera = view->camera,
        .size = frame_of(call),
        .samples = static_cast<int>(given["samples"].integer()),
        .max_bounces = static_cast<int>(given["max_bounces"].integer()),
        .seed = static_cast<uint32_t>(std::hash<Hash>()(Hash::of(given["seed"].dump()))),
        .filter = filter_offsets(given["filter"].text()),
        .indirect_limit = given.has("indirect_limit") ? given["indirect_limit"].number() : kInfinity,
        .transparent = given["transparent"].boolean(),
        .adaptive = given["adaptive"].boolean(),
        .guides = given["guides"].boolean(),
        .strict = given.has("strict"),
    });
    if (call.inputs.size() > context->world->scene().terrains.size()) context->irradiance.emplace(call.inputs.back());
    run_pilot_pass(*context);
    return context;
  }

  Recent<World> worlds_{kScenesKept};
  Recent<View> views_{kScenesKept};
  Recent<RenderContext> contexts_{kScenesKept};
  Denoiser denoiser_;
};

}  // namespace

std::unique_ptr<RenderKernels> make_render_kernels() { return std::make_unique<Kernels>(); }

}  // namespace kiln::KILN_ISA
