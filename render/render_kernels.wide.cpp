#include "render/render_kernels.h"

#include "core/error.h"
#include "render/denoise/denoiser.h"
#include "render/guiding/pilot_pass.h"
#include "render/integrator/path_tracer.h"
#include "render/integrator/shadow_catchers.h"
#include "render/landscape/landscape.h"
#include "render/lights/light_groups.h"
#include "render/passes/mattes.h"
#include "render/passes/surface_passes.h"
#include "render/passes/traced_tiles.h"
#include "render/recent.h"
#include "scene/kernel_parameters.h"
#include "scene/sample_runs.h"
#include "scene/scene_blob.h"
#include "scene/scene_pieces.h"
#include "shaders/support/tile_cache.h"

namespace kiln::KILN_ISA {
namespace {

// Enough for two jobs that take turns, or for the frame that is ending and the one that is starting.
constexpr size_t kScenesKept = 2;

// A draft, the picture with each of its pilot passes, and its guides and mattes.
constexpr size_t kContextsKept = 6;

// A scene through its camera, and all that has been prepared for it.
struct View {
  View(Camera own_camera, std::shared_ptr<const World> own_world)
      : camera(std::move(own_camera)), world(std::move(own_world)) {}

  Camera camera;
  std::shared_ptr<const World> world;
  mutable Recent<RenderContext> contexts{kContextsKept};
  mutable Recent<SceneLabels> labels{1};
  mutable Recent<std::vector<NeighbourFrame>> neighbours{1};

  std::span<const Image> terrain_inputs(const KernelCall& call) const {
    return call.inputs.first(count_terrain_inputs(world->scene()));
  }

  std::shared_ptr<const SceneLabels> labels_named(const Hash& name, const KernelCall& call) const {
    return labels.get(name.hex(),
                      [&] { return std::make_shared<SceneLabels>(SceneLabels::decode(*call.assets.get(name))); });
  }

  // `trace` is given the tile's place in the frame.
  template <class Trace>
  Image trace_tile(const KernelCall& call, glm::ivec2 origin, const Trace& trace) const {
    call.checkpoint();
    const Rect region{call.tile.x + origin.x, call.tile.y + origin.y, call.tile.width, call.tile.height};
    return moved_to(world->tiles().reading_from(call.assets, [&] { return trace(region); }), call.tile.x, call.tile.y);
  }
};

RenderContext plain_context(const View& view, const TraceSettings& given) {
  return {.world = view.world,
          .viewer = {view.camera, given.view.frame},
          .max_bounces = given.max_bounces,
          .limits = given.limits.value_or(PathLimits()),
          .seed = given.hashed_seed(),
          .filter = filter_offsets(given.filter, given.filter_radius),
          .indirect_limit = static_cast<float>(given.indirect_limit.value_or(kInfinity)),
          .has_motion = !view.camera.motion.empty() || (view.world->geometry().any_flags & Part::kBlurred) != 0,
          .transparent = given.layout.transparent,
          .transparent_glass = given.transparent_glass,
          .adaptive = given.layout.adaptive,
          .exposure = static_cast<float>(given.film_exposure.value_or(1)),
          .layers = given.layout.layers};
}

// With its pilot pass, which is that of a frame of this many samples.
std::shared_ptr<const RenderContext> guided_context(const View& view, const TraceParameters& given, int samples,
                                                    const KernelCall& call) {
  const TraceSettings& settings = given.settings;
  const std::string key = fmt::format("{} {} {} {}", to_stored(settings).dump(), given.strict,
                                      pilot_paths(settings.view.frame, samples), samples >= kSamplesInWave);
  return view.contexts.get(key, [&] {
    auto context = std::make_shared<RenderContext>(plain_context(view, settings));
    context->strict = given.strict;
    const size_t terrains = view.terrain_inputs(call).size();
    if (call.inputs.size() > terrains + (given.carries_on() ? 1 : 0))
      context->irradiance.emplace(call.inputs[terrains]);
    if (settings.layout.layers.groups > 0) {
      context->light_groups =
          std::make_shared<LightGroups>(*view.world, *view.labels_named(settings.labels.value(), call),
                                        settings.light_groups, settings.layout.environment_group);
    }
    return view.world->tiles().reading_from(call.assets, [&] {
      run_pilot_pass(*context, samples);
      if (settings.layout.catches_shadows) prepare_shadow_catchers(*context, call.assets);
      return context;
    });
  });
}

Image trace_picture(const View& view, const TraceParameters& given, const KernelCall& call) {
  const TraceLayout& layout = given.settings.layout;
  Image tile = given.carries_on() ? call.inputs.back() : Image(call.tile, layout.channels());
  if (tile.channels() != layout.channels()) throw Error("the samples so far are not those of this picture");
  for (SampleRange range = given.range; range.first < given.range.end; range.first = range.end) {
    const PilotEpoch epoch = pilot_epoch(range.first, given.range.end, layout.adaptive);
    range.end = std::min(given.range.end, epoch.end);
    const std::shared_ptr<const RenderContext> context = guided_context(view, given, epoch.samples, call);
    tile = view.trace_tile(call, given.settings.view.origin, [&](const Rect& region) {
      Image in_frame = moved_to(std::move(tile), region.x, region.y);
      trace_samples(*context, range, in_frame, 0, call.checkpoint);
      if (context->catchers_alone) trace_catchers(*context, range, layout, in_frame, call.checkpoint);
      return in_frame;
    });
  }
  return tile;
}

Image trace_guides(const View& view, const GuideParameters& given, const KernelCall& call) {
  const auto context = view.contexts.get(call.parameters.dump(), [&] {
    auto made = std::make_shared<RenderContext>(plain_context(view, given.settings));
    made->guides = given.through_glass ? Guides::kThroughGlass : Guides::kFirstHit;
    return made;
  });
  return view.trace_tile(call, given.settings.view.origin, [&](const Rect& region) {
    return trace_region(*context, region, given.samples, call.checkpoint);
  });
}

Image trace_matte_passes(const View& view, const MatteParameters& given, const KernelCall& call) {
  const auto context = view.contexts.get(
      call.parameters.dump(), [&] { return std::make_shared<RenderContext>(plain_context(view, given.settings)); });
  const auto labels = given.settings.labels ? view.labels_named(*given.settings.labels, call) : nullptr;
  return view.trace_tile(call, given.settings.view.origin, [&](const Rect& region) {
    return trace_mattes(*context, given, labels.get(), region, call.checkpoint);
  });
}

Image trace_geometry(const View& view, const GeometryParameters& given, const KernelCall& call) {
  const auto neighbours = view.neighbours.get(call.parameters.dump(), [&] {
    auto frames = std::make_shared<std::vector<NeighbourFrame>>();
    for (size_t index = 0; index < std::min<size_t>(given.neighbours.size(), 2); ++index) {
      Scene other = load_scene(given.neighbours[index], call.assets);
      resolve_grounded_view(other, view.terrain_inputs(call));
      frames->emplace_back(*view.world, *view.labels_named(given.labels.at(0), call), other,
                           SceneLabels::decode(*call.assets.get(given.labels.at(1 + index))), call.assets);
    }
    return frames;
  });
  return view.trace_tile(call, given.view.origin, [&](const Rect& region) {
    return trace_geometry_passes(*view.world, {view.camera, given.view.frame}, *neighbours, region);
  });
}

class Kernels final : public RenderKernels {
 public:
  explicit Kernels(int64_t texture_bytes) : tile_cache_(std::make_shared<TileCache>(texture_bytes)) {}

  Image run(std::string_view kernel, const KernelCall& call) override {
    if (kernel == "render.trace") {
      const auto given = from_stored<TraceParameters>(call.parameters);
      return trace_picture(*view_for(given.settings.view, call), given, call);
    }
    if (kernel == "render.guides") {
      const auto given = from_stored<GuideParameters>(call.parameters);
      return trace_guides(*view_for(given.settings.view, call), given, call);
    }
    if (kernel == "render.mattes") {
      const auto given = from_stored<MatteParameters>(call.parameters);
      return trace_matte_passes(*view_for(given.settings.view, call), given, call);
    }
    if (kernel == "render.geometry") {
      const auto given = from_stored<GeometryParameters>(call.parameters);
      return trace_geometry(*view_for(given.view, call), given, call);
    }
    if (kernel == "render.surfaces") {
      const auto given = from_stored<ViewParameters>(call.parameters);
      const std::shared_ptr<const View> view = view_for(given, call);
      return view->trace_tile(call, given.origin, [&](const Rect& region) {
        return trace_surface_passes(*view->world, {view->camera, given.frame}, region);
      });
    }
    if (kernel == "render.irradiance") return prefilter_environment(call);
    if (kernel == "render.merge") return merge_pieces(call);
    if (kernel == "render.develop") return develop_picture(call);
    if (kernel == "render.join") return join_channels(call);
    if (kernel == "render.brightness") return meter_brightness(call);
    if (kernel == "render.denoise") return denoiser_.denoise(call);
    if (kernel == "render.denoise_layers") return denoiser_.denoise_layers(call);
    throw Error("there is no kernel named {}", kernel);
  }

  void release_scenes() override {
    views_.clear();
    worlds_.clear();
    tile_cache_->clear();
  }

 private:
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
      return std::make_shared<View>(camera, world);
    });
  }

  std::shared_ptr<TileCache> tile_cache_;
  std::shared_ptr<FrameCache> frame_cache_ = std::make_shared<FrameCache>();
  Recent<World> worlds_{kScenesKept};
  Recent<View> views_{kScenesKept};
  Denoiser denoiser_;
};

}  // namespace

std::unique_ptr<RenderKernels> make_render_kernels(int64_t texture_bytes) {
  return std::make_unique<Kernels>(texture_bytes);
}

}  // namespace kiln::KILN_ISA
