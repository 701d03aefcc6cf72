#include "render/render_kernels.h"

#include "core/error.h"
#include "render/denoise/denoiser.h"
#include "render/guiding/pilot_pass.h"
#include "render/integrator/path_tracer.h"
#include "render/integrator/shadow_catchers.h"
#include "render/landscape/landscape.h"
#include "render/recent.h"
#include "scene/kernel_parameters.h"
#include "scene/scene_blob.h"
#include "scene/scene_pieces.h"
#include "shaders/support/tile_cache.h"

namespace kiln::KILN_ISA {
namespace {

// Enough for two jobs that take turns, or for the frame that is ending and the one that is starting.
constexpr size_t kScenesKept = 2;

template <class Trace>
Image trace_tile(const World& world, const KernelCall& call, glm::ivec2 origin, const Trace& trace) {
  Image in_frame = world.tiles().reading_from(call.assets, [&] {
    return trace(Rect{call.tile.x + origin.x, call.tile.y + origin.y, call.tile.width, call.tile.height});
  });
  if (in_frame.rect() == call.tile) return in_frame;
  Image in_grid(call.tile, in_frame.channels());
  std::copy_n(in_frame.cell(0, in_frame.rect().x, in_frame.rect().y),
              in_frame.stride() * call.tile.height * in_frame.channels(), in_grid.cell(0, call.tile.x, call.tile.y));
  return in_grid;
}

void expose(Image& tile, float gain) {
  const Rect rect = tile.rect();
  for (int channel = 0; channel < 3; ++channel) {
    for (int y = rect.y; y < rect.bottom(); ++y) {
      for (float& light : std::span(tile.cell(channel, rect.x, y), rect.width)) light *= gain;
    }
  }
}

Image drop_guides(const KernelCall& call) {
  Image picture(call.tile, 4);
  picture.paste(call.inputs[0]);
  return picture;
}

class Kernels final : public RenderKernels {
 public:
  explicit Kernels(int64_t texture_bytes) : tile_cache_(std::make_shared<TileCache>(texture_bytes)) {}

  Image run(std::string_view kernel, const KernelCall& call) override {
    if (kernel == "render.trace") {
      const auto given = from_stored<TraceParameters>(call.parameters);
      const std::shared_ptr<const RenderContext> context =
          contexts_.get(call.parameters.dump(), [&] { return make_context(given, call); });
      call.checkpoint();
      Image tile = trace_tile(*context->world, call, given.view.origin, [&](const Rect& region) {
        Image picture = trace_region(*context, region, call.checkpoint);
        if (context->catchers_alone) add_caught_shadows(picture, *context, call.checkpoint);
        return picture;
      });
      if (given.film_exposure) expose(tile, static_cast<float>(*given.film_exposure));
      return tile;
    }
    if (kernel == "render.surfaces") {
      const auto given = from_stored<ViewParameters>(call.parameters);
      const std::shared_ptr<const View> view = view_for(given, call);
      call.checkpoint();
      return trace_tile(*view->world, call, given.origin, [&](const Rect& region) {
        return trace_surface_passes(*view->world, view->camera, given.frame, region);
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
    tile_cache_->clear();
  }

 private:
  struct View {
    Camera camera;
    std::shared_ptr<const World> world;
  };

  std::shared_ptr<const View> view_for(const ViewParameters& given, const KernelCall& call) {
    const std::string terrains = to_stored(given.terrains).dump();
    return views_.get(given.scene.hex() + terrains, [&] {
      Scene scene = load_scene(given.scene, call.assets);
      const auto surfaces = call.inputs.first(std::min(count_terrain_inputs(scene), call.inputs.size()));
      resolve_grounded_view(scene, surfaces);
      const Camera camera = std::exchange(scene.camera, {});
      const auto world = worlds_.get(Hash::of(encode_scene(scene)).hex() + terrains, [&] {
        const auto tiles = std::make_shared<TileLoader>(tile_cache_);
        return tiles->reading_from(call.assets, [&] {
          return std::make_shared<World>(std::move(scene), surfaces, call.assets, tiles, frame_cache_);
        });
      });
      return std::make_shared<View>(View{camera, world});
    });
  }

  std::shared_ptr<const RenderContext> make_context(const TraceParameters& given, const KernelCall& call) {
    const std::shared_ptr<const View> view = view_for(given.view, call);
    auto context = std::make_shared<RenderContext>(RenderContext{
        .world = view->world,
        .viewer = {view->camera, given.view.frame},
        .samples = given.samples,
        .max_bounces = given.max_bounces,
        .limits = given.limits.value_or(PathLimits()),
        .seed = given.hashed_seed(),
        .filter = filter_offsets(given.filter, given.filter_radius),
        .indirect_limit = static_cast<float>(given.indirect_limit.value_or(kInfinity)),
        .has_motion = !view->camera.motion.empty() || (view->world->geometry().any_flags & Part::kBlurred) != 0,
        .transparent = given.transparent,
        .adaptive = given.adaptive,
        .guides = given.guides,
        .strict = given.strict,
    });
    if (call.inputs.size() > count_terrain_inputs(context->world->scene()))
      context->irradiance.emplace(call.inputs.back());
    return view->world->tiles().reading_from(call.assets, [&] {
      run_pilot_pass(*context);
      prepare_shadow_catchers(*context, call.assets);
      return context;
    });
  }

  std::shared_ptr<TileCache> tile_cache_;
  std::shared_ptr<FrameCache> frame_cache_ = std::make_shared<FrameCache>();
  Recent<World> worlds_{kScenesKept};
  Recent<View> views_{kScenesKept};
  Recent<RenderContext> contexts_{kScenesKept};
  Denoiser denoiser_;
};

}  // namespace

std::unique_ptr<RenderKernels> make_render_kernels(int64_t texture_bytes) {
  return std::make_unique<Kernels>(texture_bytes);
}

}  // namespace kiln::KILN_ISA
