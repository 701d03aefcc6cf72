#include <algorithm>
#include <cmath>

#include "core/output_id.h"
#include "core/render_block.h"
#include "plan/plan.h"
#include "plan/terrain_inputs.h"
#include "scene/kernel_parameters.h"
#include "scene/settings.h"
#include "shaders/effect.h"

namespace kiln {
namespace {

// A tile of this many paths takes about a tenth of a second: long beside a lease, short beside a frame.
constexpr double kPathsInTile = 500'000;
constexpr int kLargestTile = 256;
constexpr double kNanosecondsForPath = 250;
constexpr Size kIrradianceGrid{512, 256};
// Fixed, since the denoiser's last bits depend on them. It asks for this overlap, and for multiples of 16.
constexpr int kDenoisedTile = 1088;
constexpr int kDenoisedHalo = 96;
// Frames that only measure the light of an animation.
constexpr int kMeterRows = 90;
constexpr int kMeterSamples = 16;

// A part of a frame.
struct View {
  Size frame;
  Rect crop;

  View times(int factor) const {
    return {{frame.width * factor, frame.height * factor},
            {crop.x * factor, crop.y * factor, crop.width * factor, crop.height * factor}};
  }
};

// A tile that cut through a block would only trace that block twice.
Tiling traced_tiling(Size grid, int wanted, int samples) {
  const int by_cost =
      std::clamp(static_cast<int>(std::sqrt(kPathsInTile / static_cast<double>(samples))), 1, kLargestTile);
  const int side = ceil_divide(wanted > 0 ? wanted : by_cost, kRenderBlock) * kRenderBlock;
  return {grid, {side, side}};
}

// Such an effect would be far too wide on a meter's few pixels, and mostly moves light about. The others, such as a
// grade, change what there is to measure.
bool works_in_pixels(const Value& effect) {
  const auto parameters = effect_named(effect["type"].text()).declaration.parameters;
  return std::ranges::count(parameters, "pixels", &Parameter::unit) > 0;
}

class RenderPlanner {
 public:
  RenderPlanner(const RenderSettings& settings, const PlanOptions& options)
      : settings_(settings), options_(options), view_{settings.size, settings.region()} {
    for (size_t i = 0; i < settings.terrains.size(); ++i) {
      const Value contents = i < settings.terrain_contents.size() ? settings.terrain_contents[i] : Value();
      terrains_.emplace_back(plan_, settings.terrains[i], contents, options);
    }
    if (!settings.texture_tiles.empty()) add_texture_tiles();
    if (settings.environment_map && std::ranges::count(settings.material_types, "prefiltered") > 0)
      add_irradiance(*settings.environment_map);
  }

  Plan finish() && {
    for (const StagedFrame& frame : settings_.meter_frames) add_meter(frame);
    for (const StagedFrame& frame : settings_.frames) add_frame(frame);
    return std::move(plan_);
  }

 private:
  void deliver(OutputKind kind, const StagedFrame& frame, int stage) {
    plan_.outputs.push_back({{kind, frame.number}, stage});
  }

  void add_frame(const StagedFrame& frame) {
    const bool guide_passes = settings_.wants(RenderPass::kAlbedo) || settings_.wants(RenderPass::kNormal);
    int picture = add_trace(frame, view_, settings_.samples, settings_.denoise || guide_passes, "trace");
    if (guide_passes) deliver(OutputKind::kGuides, frame, picture);
    if (settings_.denoise) {
      picture = add_denoise(picture);
    } else if (guide_passes) {
      picture = plan_.add({.kernel = "render.drop_guides",
                           .label = "passes",
                           .parameters = Value::object(),
                           .tiling = plan_.stages[picture].tiling,
                           .inputs = {{picture}}});
    }
    const auto add_surfaces = [&](int factor) { return add_surface_passes(frame, factor); };
    if (settings_.wants(RenderPass::kDepth) || settings_.wants(RenderPass::kObjectId))
      deliver(OutputKind::kSurfaces, frame, add_surfaces(1));
    const Rect whole{-view_.crop.x, -view_.crop.y, view_.frame.width, view_.frame.height};
    deliver(OutputKind::kPicture, frame,
            plan_effects(plan_, picture, settings_.effects, add_surfaces, options_, whole));
  }

  void add_meter(const StagedFrame& frame) {
    const Size size{std::clamp(kMeterRows * view_.frame.width / view_.frame.height, 1, 8 * kMeterRows), kMeterRows};
    std::vector<Value> effects = settings_.effects.items();
    std::erase_if(effects, works_in_pixels);
    const int traced = add_trace(frame, {size, Rect::of(size)}, kMeterSamples, false, "meter");
    deliver(OutputKind::kMeter, frame, plan_effects(plan_, traced, Value::list(effects), {}, options_));
  }

  // No stage reads this one. It has the tiles uploaded and pinned, where assets would also be fetched by every worker.
  void add_texture_tiles() {
    const Size grid{static_cast<int>(settings_.texture_tiles.size()), 1};
    plan_.add({.label = "textures", .tiling = {grid, {1, 1}}, .given_tiles = settings_.texture_tiles});
  }

  // Nothing but the map is in its name, so every frame and job with that map shares it.
  void add_irradiance(const Hash& map) {
    const int stage = plan_.add({.kernel = "render.irradiance",
                                 .label = "prefilter",
                                 .parameters = to_stored(IrradianceParameters{map}),
                                 .assets = {map},
                                 .tiling = {kIrradianceGrid, {kIrradianceGrid.width, kIrradianceGrid.height / 4}},
                                 .cell_cost = 2000});
    irradiance_ = {stage, Reach::everything()};
  }

  static glm::ivec2 focus_of(const StagedFrame& frame, size_t terrain) {
    return terrain < frame.terrain_focus.size() ? frame.terrain_focus[terrain] : glm::ivec2(0);
  }

  ViewParameters view_parameters(const StagedFrame& frame, const View& view) const {
    std::vector<Hash> names(terrains_.size());
    for (size_t i = 0; i < names.size(); ++i) names[i] = terrains_[i].name(focus_of(frame, i));
    return {frame.scene, names, view.frame, {view.crop.x, view.crop.y}};
  }

  Stage stage_on_scene(const StagedFrame& frame, const Value& parameters) const {
    Stage stage{.parameters = parameters, .assets = {frame.scene}, .shared_assets = shared_assets_};
    stage.assets.insert(stage.assets.end(), frame.assets.begin(), frame.assets.end());
    for (size_t i = 0; i < terrains_.size(); ++i)
      std::ranges::copy(terrains_[i].inputs(focus_of(frame, i)), std::back_inserter(stage.inputs));
    return stage;
  }

  int add_trace(const StagedFrame& frame, const View& view, int samples, bool guides, const char* label) {
    const TraceParameters parameters{.view = view_parameters(frame, view),
                                     .samples = samples,
                                     .max_bounces = settings_.max_bounces,
                                     .limits = settings_.limits,
                                     .seeds = {settings_.seed, frame.number},
                                     .filter = settings_.filter,
                                     .filter_radius = settings_.filter_radius,
                                     .film_exposure = settings_.film_exposure,
                                     .indirect_limit = settings_.clamp.limit(),
                                     .transparent = settings_.transparent,
                                     .adaptive = settings_.adaptive,
                                     .guides = guides};
    Stage stage = stage_on_scene(frame, to_stored(parameters));
    stage.kernel = "render.trace";
    stage.label = label;
    stage.tiling = traced_tiling(view.crop.size(), options_.tile, samples);
    if (irradiance_) stage.inputs.push_back(*irradiance_);
    stage.cell_cost = kNanosecondsForPath * static_cast<double>(samples);
    return plan_.add(std::move(stage));
  }

  int add_surface_passes(const StagedFrame& frame, int factor) {
    const View view = view_.times(factor);
    Stage stage = stage_on_scene(frame, to_stored(view_parameters(frame, view)));
    stage.kernel = "render.surfaces";
    stage.label = "surfaces";
    stage.tiling = traced_tiling(view.crop.size(), options_.tile * factor, 1);
    stage.cell_cost = kNanosecondsForPath / 5;
    return plan_.add(std::move(stage));
  }

  int add_denoise(int guided) {
    const Size grid = view_.crop.size();
    const Size squares{ceil_divide(grid.width, kLargestTile), ceil_divide(grid.height, kLargestTile)};
    const int brightness = plan_.add({.kernel = "render.brightness",
                                      .label = "denoise",
                                      .parameters = to_stored(BrightnessParameters{kLargestTile}),
                                      .tiling = {squares, {2, 2}},
                                      .inputs = {{guided, {.multiply = kLargestTile}}},
                                      .cell_cost = 10 * kLargestTile * kLargestTile});
    return plan_.add({.kernel = "render.denoise",
                      .label = "denoise",
                      .parameters = Value::object(),
                      .tiling = {grid, {kDenoisedTile, kDenoisedTile}},
                      .inputs = {{guided, Reach::halo(kDenoisedHalo)}, {brightness, Reach::everything()}},
                      .cell_cost = 2500});
  }

  const RenderSettings& settings_;
  const PlanOptions& options_;
  View view_;
  std::shared_ptr<const std::vector<Hash>> shared_assets_ = std::make_shared<const std::vector<Hash>>(settings_.assets);
  Plan plan_;
  std::vector<TerrainInputs> terrains_;
  std::optional<StageInput> irradiance_;
};

}  // namespace

Plan plan_render(const RenderSettings& settings, const PlanOptions& options) {
  return RenderPlanner(settings, options).finish();
}

}  // namespace kiln
