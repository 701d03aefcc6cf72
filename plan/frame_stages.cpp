#include "plan/frame_stages.h"

#include <algorithm>
#include <cmath>

#include "core/render_block.h"
#include "scene/sample_runs.h"

namespace kiln {
namespace {

constexpr double kNanosecondsForPath = 250;
constexpr double kNanosecondsForCameraRay = kNanosecondsForPath / 5;
constexpr Size kIrradianceGrid{512, 256};
constexpr int kMeterSamples = 16;
constexpr int kDraftSamples = 2;
constexpr int kDraftTile = 64;
// An albedo and a matte have no noise but that of edges and textures.
constexpr int kSamplesForEachGuide = 4;
constexpr int kMostCameraSamples = 256;
// Well within the most tasks that a job may have.
constexpr double kMostTraceTasks = 1'000'000;

// Later samples depend on all of their block's earlier ones, so whole blocks are kept.
FrameView in_whole_blocks(const FrameView& view) {
  const auto down = [](int place) { return place / kRenderBlock * kRenderBlock; };
  const auto up = [&](int place) { return down(place + kRenderBlock - 1); };
  const Rect blocks =
      Rect::between(down(view.crop.x), down(view.crop.y), up(view.crop.right()), up(view.crop.bottom()));
  return {view.frame, blocks.intersection(Rect::of(view.frame))};
}

Tiling in_squares(Size grid, int side) { return {grid, {side, side}}; }

glm::ivec2 focus_of(const StagedFrame& frame, size_t terrain) {
  return terrain < frame.terrain_focus.size() ? frame.terrain_focus[terrain] : glm::ivec2(0);
}

// The same whichever tasks took the samples.
Value identity_of(const TraceSettings& trace, int samples) {
  const Value identity = to_stored(TraceParameters{trace, {0, samples}});
  return trace.view.terrains.empty() ? identity : identity.with("reads_other_kernels", true);
}

Hash labels_of(const StagedFrame& frame) {
  if (!frame.labels) throw InputError("frame {} lacks the labels that its passes need", frame.number);
  return *frame.labels;
}

// The frame itself stands in for a neighbour that the scene does not have.
StagedFrame neighbour_of(const StagedFrame& frame, int step, const RenderSettings& settings) {
  for (const std::vector<StagedFrame>* frames : {&settings.frames, &settings.neighbour_frames}) {
    const auto found = std::ranges::lower_bound(*frames, frame.number + step, {}, &StagedFrame::number);
    if (found != frames->end() && found->number == frame.number + step) return *found;
  }
  return frame;
}

void add_assets(const StagedFrame& frame, Stage& stage) {
  stage.assets.push_back(frame.scene);
  stage.assets.insert(stage.assets.end(), frame.assets.begin(), frame.assets.end());
  if (frame.labels) stage.assets.push_back(*frame.labels);
}

}  // namespace

FrameStages::FrameStages(Plan& plan, const RenderSettings& settings, const PlanOptions& options)
    : plan_(plan),
      settings_(settings),
      options_(options),
      shared_assets_(std::make_shared<const std::vector<Hash>>(settings.assets)) {
  for (size_t i = 0; i < settings.terrains.size(); ++i) {
    const Value contents = i < settings.terrain_contents.size() ? settings.terrain_contents[i] : Value();
    terrains_.emplace_back(plan_, settings.terrains[i], contents, options);
  }
  // No stage reads this one. It has the tiles uploaded and pinned, where assets would also be fetched by every worker.
  if (const std::vector<Hash>& tiles = settings.texture_tiles; !tiles.empty())
    plan_.add({.label = "textures", .tiling = {{static_cast<int>(tiles.size()), 1}, {1, 1}}, .given_tiles = tiles});
  if (settings.environment_map && std::ranges::count(settings.material_types, "prefiltered") > 0)
    add_irradiance(*settings.environment_map);
}

// Nothing but the map is in its name, so every frame and job with that map shares it.
void FrameStages::add_irradiance(const Hash& map) {
  const int stage = plan_.add({.kernel = "render.irradiance",
                               .label = "prefilter",
                               .parameters = to_stored(IrradianceParameters{map}),
                               .assets = {map},
                               .tiling = {kIrradianceGrid, {kIrradianceGrid.width, kIrradianceGrid.height / 4}},
                               .cell_cost = 2000});
  irradiance_ = {stage, Reach::everything()};
}

ViewParameters FrameStages::view_parameters(const StagedFrame& frame, const FrameView& view) const {
  std::vector<Hash> names(terrains_.size());
  for (size_t i = 0; i < names.size(); ++i) names[i] = terrains_[i].name(focus_of(frame, i));
  return {frame.scene, names, view.frame, {view.crop.x, view.crop.y}};
}

TraceSettings FrameStages::plain_settings(const StagedFrame& frame, const FrameView& view) const {
  return {.view = view_parameters(frame, view),
          .max_bounces = settings_.max_bounces,
          .limits = settings_.limits,
          .seeds = {settings_.seed, settings_.animated_seed ? frame.number : 1},
          .filter = settings_.filter,
          .filter_radius = settings_.filter_radius,
          .film_exposure = settings_.film_exposure,
          .indirect_limit = settings_.clamp.limit(),
          .transparent_glass = settings_.transparent && settings_.transparent_glass.value_or(true),
          .layout = {.transparent = settings_.transparent}};
}

TraceSettings FrameStages::layered_settings(const StagedFrame& frame, const FrameView& view) const {
  TraceSettings trace = plain_settings(frame, view);
  trace.layout.adaptive = settings_.adaptive;
  trace.layout.catches_shadows = settings_.catches_shadows;
  trace.layout.layers = settings_.layers();
  if (trace.layout.layers.groups == 0) return trace;
  trace.labels = labels_of(frame);
  const std::vector<std::string>& groups = trace.light_groups = settings_.light_groups;
  if (const auto own = std::ranges::find(groups, settings_.environment_group); own != groups.end())
    trace.layout.environment_group = 1 + static_cast<int>(own - groups.begin());
  return trace;
}

SampleSchedule FrameStages::schedule(Size grid, int samples) const {
  const double paths = static_cast<double>(grid.area()) * samples * static_cast<double>(settings_.frames.size());
  return {.grid = grid,
          .samples = samples,
          .adaptive = settings_.adaptive,
          .chosen_tile = options_.tile,
          .revision = settings_.revision,
          .least_paths = paths / kMostTraceTasks};
}

Stage FrameStages::stage_on_scene(const StagedFrame& frame, const char* kernel, const char* label,
                                  const Value& parameters) const {
  Stage stage{.kernel = kernel, .label = label, .parameters = parameters, .shared_assets = shared_assets_};
  add_assets(frame, stage);
  for (size_t i = 0; i < terrains_.size(); ++i)
    std::ranges::copy(terrains_[i].inputs(focus_of(frame, i)), std::back_inserter(stage.inputs));
  return stage;
}

Stage FrameStages::trace_stage(const StagedFrame& frame, const TraceParameters& parameters,
                               const Tiling& tiling) const {
  Stage stage = stage_on_scene(frame, "render.trace", "trace", to_stored(parameters));
  stage.tiling = tiling;
  if (irradiance_) stage.inputs.push_back(*irradiance_);
  stage.cell_cost = kNanosecondsForPath * (parameters.range.end - parameters.range.first);
  return stage;
}

int FrameStages::add_step(const StagedFrame& frame, const TraceSettings& trace, Size grid,
                          const SampleSchedule::Step& step, std::optional<int> before) {
  const auto carrying_on = [&](Stage stage) {
    if (before) stage.inputs.push_back({*before});
    stage.is_transient = true;
    return stage;
  };
  const Tiling tiling = in_squares(grid, step.tile);
  Stage whole{.kernel = "render.merge",
              .label = "merge",
              .parameters = to_stored(MergeParameters{step.first, step.end, step.piece_samples, trace.layout}),
              .tiling = tiling};
  if (step.piece_samples == 0) whole = trace_stage(frame, {trace, {step.first, step.end}}, tiling);
  for (int first = step.first; step.piece_samples > 0 && first < step.end; first += step.piece_samples) {
    const SampleRange piece{first, std::min(first + step.piece_samples, step.end), true};
    const Tiling blocks = options_.tile > 0 ? tiling : in_squares(grid, kRenderBlock);
    whole.inputs.push_back({plan_.add(carrying_on(trace_stage(frame, {trace, piece}, blocks)))});
  }
  whole.identity = identity_of(trace, step.end);
  return plan_.add(carrying_on(std::move(whole)));
}

FrameStages::Traced FrameStages::add_trace(const StagedFrame& frame, const FrameView& view,
                                           SampleSchedule::Stops stops) {
  const FrameView blocks = in_whole_blocks(view);
  const TraceSettings trace = layered_settings(frame, blocks);
  const Rect window{view.crop.x - blocks.crop.x, view.crop.y - blocks.crop.y, view.crop.width, view.crop.height};
  SampleSchedule samples = schedule(blocks.crop.size(), settings_.samples);
  samples.stops = stops;
  std::optional<int> latest;
  for (const SampleSchedule::Step& step : samples.steps()) {
    latest = add_step(frame, trace, samples.grid, step, latest);
    Stage& stage = plan_.stages[*latest];
    stage.draft = {frame.number, step.end, window};
    // The last whole run is kept, for a later job to carry on from.
    stage.is_transient = step.end != start_of_run_at(settings_.samples) && step.end != settings_.samples;
  }
  return {latest.value(), window, trace.layout};
}

// No revision changes a meter, so those that a client has had keep their numbers.
FrameStages::Traced FrameStages::add_meter(const StagedFrame& frame, Size size) {
  TraceSettings trace = plain_settings(frame, {size, Rect::of(size)});
  trace.layout.catches_shadows = settings_.catches_shadows;
  const SampleSchedule samples{.grid = size, .chosen_tile = options_.tile};
  Stage stage = trace_stage(frame, {trace, {0, kMeterSamples}}, in_squares(size, samples.tile_for(kMeterSamples)));
  stage.label = "meter";
  return {plan_.add(std::move(stage)), Rect::of(size), trace.layout};
}

void FrameStages::add_draft(const StagedFrame& frame, const FrameView& view, double pixels) {
  const auto factor = static_cast<int>(std::ceil(std::sqrt(static_cast<double>(view.crop.size().area()) / pixels)));
  const auto shrunk = [&](Size size) {
    return Size{ceil_divide(size.width, factor), ceil_divide(size.height, factor)};
  };
  const Size grid = shrunk(view.crop.size());
  const FrameView small{shrunk(view.frame), {view.crop.x / factor, view.crop.y / factor, grid.width, grid.height}};
  Stage stage = trace_stage(frame, {plain_settings(frame, small), {0, kDraftSamples}}, in_squares(grid, kDraftTile));
  stage.label = "draft";
  stage.draft = {frame.number, 0, Rect::of(grid)};
  plan_.add(std::move(stage));
}

// The earlier job's tiles may have had any side.
void FrameStages::add_shortcuts(const StagedFrame& frame, const FrameView& view, int most_samples) {
  const FrameView blocks = in_whole_blocks(view);
  const TraceSettings trace = layered_settings(frame, blocks);
  const SampleSchedule schedule_here = schedule(blocks.crop.size(), settings_.samples);
  for (int samples = most_samples; samples > 0; samples = start_of_run_at(samples - 1)) {
    const Value identity = identity_of(trace, samples);
    std::vector<int> sides{schedule_here.tile_for(samples)};
    for (int side = kRenderBlock; side <= SampleSchedule::kLargestTile && options_.tile == 0; side += kRenderBlock) {
      if (side != sides[0]) sides.push_back(side);
    }
    for (const int side : sides) {
      plan_.shortcuts.push_back(
          {{.kernel = "render.trace", .tiling = in_squares(blocks.crop.size(), side), .identity = identity},
           to_stored(Revision{samples, side})});
    }
  }
}

int FrameStages::add_camera_pass(Stage stage, Size grid, int samples) {
  stage.tiling = in_squares(grid, schedule(grid, samples).tile_for(samples));
  stage.cell_cost = kNanosecondsForCameraRay * samples;
  return plan_.add(std::move(stage));
}

int FrameStages::add_guides(const StagedFrame& frame, const FrameView& view, bool through_glass) {
  const int samples = std::clamp(settings_.samples / kSamplesForEachGuide, std::min(settings_.samples, kSamplesInWave),
                                 kMostCameraSamples);
  const GuideParameters parameters{plain_settings(frame, view), samples, through_glass};
  return add_camera_pass(stage_on_scene(frame, "render.guides", "guides", to_stored(parameters)), view.crop.size(),
                         samples);
}

int FrameStages::add_mattes(const StagedFrame& frame, const FrameView& view) {
  MatteParameters parameters{plain_settings(frame, view), std::min(settings_.samples, kMostCameraSamples)};
  if (settings_.wants(RenderPass::kMist)) parameters.mist = settings_.mist;
  if (settings_.wants(RenderPass::kAmbientOcclusion)) parameters.occlusion_distance = settings_.occlusion_distance;
  if (settings_.wants(RenderPass::kCryptomatte)) parameters.settings.labels = labels_of(frame);
  return add_camera_pass(stage_on_scene(frame, "render.mattes", "mattes", to_stored(parameters)), view.crop.size(),
                         parameters.samples);
}

int FrameStages::add_geometry(const StagedFrame& frame, const FrameView& view) {
  GeometryParameters parameters{view_parameters(frame, view)};
  Stage stage = stage_on_scene(frame, "render.geometry", "geometry", {});
  if (settings_.wants(RenderPass::kMotion)) {
    parameters.labels = {labels_of(frame)};
    for (const int step : {-1, 1}) {
      const StagedFrame neighbour = neighbour_of(frame, step, settings_);
      parameters.neighbours.push_back(neighbour.scene);
      parameters.labels.push_back(labels_of(neighbour));
      add_assets(neighbour, stage);
    }
  }
  stage.parameters = to_stored(parameters);
  return add_camera_pass(std::move(stage), view.crop.size(), 1);
}

int FrameStages::add_surfaces(const StagedFrame& frame, const FrameView& view, int factor) {
  const Rect& crop = view.crop;
  const FrameView fine{{view.frame.width * factor, view.frame.height * factor},
                       {crop.x * factor, crop.y * factor, crop.width * factor, crop.height * factor}};
  Stage stage = stage_on_scene(frame, "render.surfaces", "surfaces", to_stored(view_parameters(frame, fine)));
  const SampleSchedule rays{.grid = fine.crop.size(), .chosen_tile = options_.tile * factor};
  stage.tiling = in_squares(rays.grid, rays.tile_for(1));
  stage.cell_cost = kNanosecondsForCameraRay;
  return plan_.add(std::move(stage));
}

}  // namespace kiln
