#include "plan/render_plan.h"

#include <algorithm>
#include <cmath>

#include "core/render_block.h"
#include "plan/post_plan.h"
#include "plan/terrain/terrain_plan.h"
#include "shaders/effect.h"

namespace kiln {
namespace {

// A tile of this many paths takes about a tenth of a second: long beside a lease, short beside a frame.
constexpr double kPathsInTile = 500'000;
constexpr int kLargestTile = 256;
constexpr double kNanosecondsForPath = 250;
// What "clamp": true means. Ten times white leaves all but fireflies alone.
constexpr double kDefaultIndirectLimit = 10;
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

View view_of(const Value& settings) {
  const glm::ivec2 frame(settings["size"].vec2());
  if (!settings.has("crop")) return {{frame.x, frame.y}, {0, 0, frame.x, frame.y}};
  const glm::ivec2 position(settings["crop"]["position"].vec2());
  const glm::ivec2 size(settings["crop"]["size"].vec2());
  return {{frame.x, frame.y}, {position.x, position.y, size.x, size.y}};
}

// A tile that cut through a block would only trace that block twice.
Tiling traced_tiling(Size grid, int wanted, int64_t samples) {
  const int by_cost =
      std::clamp(static_cast<int>(std::sqrt(kPathsInTile / static_cast<double>(samples))), 1, kLargestTile);
  const int side = ceil_divide(wanted > 0 ? wanted : by_cost, kRenderBlock) * kRenderBlock;
  return {grid, {side, side}};
}

Value indirect_limit(const Value& clamp) {
  if (clamp.is_number()) return clamp;
  return clamp == true ? Value(kDefaultIndirectLimit) : Value();
}

bool lists(const Value& list, const char* word) { return std::ranges::count(list.items(), Value(word)) > 0; }

// Such an effect would be far too wide on a meter's few pixels, and mostly moves light about. The others, such as a
// grade, change what there is to measure.
bool works_in_pixels(const Value& effect) {
  const auto parameters = effect_named(effect["type"].text()).declaration.parameters;
  return std::ranges::count(parameters, "pixels", &Parameter::unit) > 0;
}

class RenderPlanner {
 public:
  RenderPlanner(const Value& settings, const PlanOptions& options)
      : settings_(settings), options_(options), view_(view_of(settings)) {
    std::vector<Value> names;
    for (const Value& terrain : settings["terrains"].items()) {
      terrains_.push_back({plan_terrain_surface(plan_, terrain, options), Reach::everything()});
      names.emplace_back(Hash::of(terrain.dump()).hex());
    }
    terrain_names_ = Value::list(names);
    trace_inputs_ = terrains_;
    if (settings.has("environment_map") && lists(settings["material_types"], "prefiltered")) add_irradiance();
  }

  Plan finish() && {
    for (const Value& frame : settings_["meter_frames"].items()) add_meter(frame);
    for (const Value& frame : settings_["frames"].items()) add_frame(frame);
    return std::move(plan_);
  }

 private:
  void add_frame(const Value& frame) {
    const std::string name = frame["number"].dump();
    const Value passes = settings_["passes"];
    const bool denoise = settings_["denoise"].boolean();
    const bool guide_passes = lists(passes, "albedo") || lists(passes, "normal");

    int picture = add_trace(frame, view_, settings_["samples"].integer(), denoise || guide_passes, "trace");
    if (guide_passes) plan_.outputs.push_back({name + ".guides", picture});
    if (denoise) {
      picture = add_denoise(picture);
    } else if (guide_passes) {
      picture = plan_.add({.kernel = "render.drop_guides",
                           .label = "passes",
                           .parameters = Value::object(),
                           .tiling = plan_.stages[picture].tiling,
                           .inputs = {{picture}}});
    }
    const auto add_surfaces = [&](int factor) { return add_surface_passes(frame, factor); };
    if (lists(passes, "depth") || lists(passes, "object_id"))
      plan_.outputs.push_back({name + ".surfaces", add_surfaces(1)});
    const Rect whole{-view_.crop.x, -view_.crop.y, view_.frame.width, view_.frame.height};
    plan_.outputs.push_back({name, plan_effects(plan_, picture, settings_["post"], add_surfaces, options_, whole)});
  }

  void add_meter(const Value& frame) {
    const Size size{std::clamp(kMeterRows * view_.frame.width / view_.frame.height, 1, 8 * kMeterRows), kMeterRows};
    std::vector<Value> effects = settings_["post"].items();
    std::erase_if(effects, works_in_pixels);
    const int traced = add_trace(frame, {size, Rect::of(size)}, kMeterSamples, false, "meter");
    plan_.outputs.push_back(
        {"meter." + frame["number"].dump(), plan_effects(plan_, traced, Value::list(effects), {}, options_)});
  }

  // Nothing but the map is in its name, so every frame and job with that map shares it.
  void add_irradiance() {
    const Value map = settings_["environment_map"];
    const int stage = plan_.add({.kernel = "render.irradiance",
                                 .label = "prefilter",
                                 .parameters = Value::object({{"map", map}}),
                                 .assets = {Hash::from_hex(map.text())},
                                 .tiling = {kIrradianceGrid, {kIrradianceGrid.width, kIrradianceGrid.height / 4}},
                                 .cell_cost = 2000});
    trace_inputs_.push_back({stage, Reach::everything()});
  }

  Stage stage_on_scene(const Value& frame, const View& view, const Value& parameters) const {
    Stage stage{.parameters = parameters.with("scene", frame["scene"])
                                  .with("terrains", terrain_names_)
                                  .with("frame", Value::list({view.frame.width, view.frame.height}))
                                  .with("origin", Value::list({view.crop.x, view.crop.y})),
                .assets = {Hash::from_hex(frame["scene"].text())}};
    for (const Value& names : {settings_["assets"], frame["assets"]}) {
      for (const Value& name : names.items()) stage.assets.push_back(Hash::from_hex(name.text()));
    }
    return stage;
  }

  int add_trace(const Value& frame, const View& view, int64_t samples, bool guides, const char* label) {
    Stage stage = stage_on_scene(frame, view,
                                 Value::object({{"samples", samples},
                                                {"max_bounces", settings_["max_bounces"]},
                                                {"seed", Value::list({settings_["seed"], frame["number"]})},
                                                {"filter", settings_["filter"]},
                                                {"indirect_limit", indirect_limit(settings_["clamp"])},
                                                {"transparent", settings_["transparent"]},
                                                {"adaptive", settings_["adaptive"]},
                                                {"guides", guides}}));
    stage.kernel = "render.trace";
    stage.label = label;
    stage.tiling = traced_tiling(view.crop.size(), options_.tile, samples);
    stage.inputs = trace_inputs_;
    stage.cell_cost = kNanosecondsForPath * static_cast<double>(samples);
    return plan_.add(std::move(stage));
  }

  int add_surface_passes(const Value& frame, int factor) {
    const View view = view_.times(factor);
    Stage stage = stage_on_scene(frame, view, Value::object());
    stage.kernel = "render.surfaces";
    stage.label = "surfaces";
    stage.tiling = traced_tiling(view.crop.size(), options_.tile * factor, 1);
    stage.inputs = terrains_;
    stage.cell_cost = kNanosecondsForPath / 5;
    return plan_.add(std::move(stage));
  }

  int add_denoise(int guided) {
    const Size grid = view_.crop.size();
    const Size squares{ceil_divide(grid.width, kLargestTile), ceil_divide(grid.height, kLargestTile)};
    const int brightness = plan_.add({.kernel = "render.brightness",
                                      .label = "denoise",
                                      .parameters = Value::object({{"side", kLargestTile}}),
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

  const Value& settings_;
  const PlanOptions& options_;
  View view_;
  Plan plan_;
  std::vector<StageInput> terrains_, trace_inputs_;
  Value terrain_names_;
};

}  // namespace

Plan plan_render(const Value& settings, const PlanOptions& options) {
  return RenderPlanner(settings, options).finish();
}

}  // namespace kiln
