#include <algorithm>

#include "core/output_id.h"
#include "plan/frame_stages.h"
#include "plan/plan.h"
#include "scene/sample_runs.h"
#include "shaders/effect.h"

namespace kiln {
namespace {

using Stops = SampleSchedule::Stops;

constexpr int kPlainTile = SampleSchedule::kLargestTile;
// Fixed, since the denoiser's last bits depend on them. It asks for this overlap, and for multiples of 16.
constexpr int kDenoisedTile = 1088;
constexpr int kDenoisedHalo = 96;
constexpr double kNanosecondsToDenoise = 2500;
// Frames that only measure the light of an animation.
constexpr int kMeterRows = 90;
// A frame of fewer paths is finished before anyone would look at it.
constexpr double kFewestPathsToShow = 1 << 21;
// A draft has a pixel for this many of its frame's paths, so that it costs a hundredth as much at most.
constexpr double kPathsForEachDraftPixel = 200;
constexpr double kMostDraftPixels = 480 * 270;
constexpr size_t kDraftedFrames = 8;

// Such an effect would be far too wide on a meter's few pixels, and mostly moves light about. The others, such as a
// grade, change what there is to measure.
bool works_in_pixels(const Value& effect) {
  const auto parameters = effect_named(effect["type"].text()).declaration.parameters;
  return std::ranges::count(parameters, "pixels", &Parameter::unit) > 0;
}

class RenderPlanner {
 public:
  RenderPlanner(const RenderSettings& settings, const PlanOptions& options)
      : settings_(settings), options_(options), view_{settings.size, settings.region()} {}

  Plan finish() && {
    const std::vector<StagedFrame>& frames = settings_.frames;
    for (const StagedFrame& frame : settings_.meter_frames) add_meter(frame);
    if (!settings_.revision.traced_samples) {
      add_drafts();
      stages_.add_shortcuts(frames.back(), view_, settings_.samples);
      // A job that was interrupted has more samples in its first frame than in the others. They take its tiles, which
      // after part of a run would be too large for them.
      if (frames.size() > 1) stages_.add_shortcuts(frames.front(), view_, start_of_run_at(settings_.samples));
    }
    // The first frame shows how the others will look, and how long they will take.
    for (const StagedFrame& frame : frames) add_frame(frame, &frame == frames.data() ? first_stops() : Stops::kNone);
    return std::move(plan_);
  }

 private:
  double pixels() const { return static_cast<double>(view_.crop.size().area()); }
  bool is_worth_showing() const { return pixels() * settings_.samples >= kFewestPathsToShow; }

  Stops first_stops() const {
    if (settings_.time_limit) return Stops::kEveryRun;
    return is_worth_showing() ? Stops::kSome : Stops::kNone;
  }

  bool wants_any(std::initializer_list<RenderPass> passes) const {
    return std::ranges::any_of(passes, [&](RenderPass pass) { return settings_.wants(pass); });
  }

  void deliver(OutputKind kind, const StagedFrame& frame, int stage) {
    plan_.outputs.push_back({{kind, frame.number}, stage});
  }

  void add_drafts() {
    const std::vector<StagedFrame>& frames = settings_.frames;
    const size_t count = settings_.preview ? std::min(frames.size(), kDraftedFrames) : 1;
    const double affordable = std::min(pixels() * settings_.samples / kPathsForEachDraftPixel, kMostDraftPixels);
    if (count == 1 && !settings_.time_limit && (!is_worth_showing() || affordable >= pixels())) return;
    for (size_t nth = 0; nth < count; ++nth) {
      const size_t index = nth * (frames.size() - 1) / std::max<size_t>(count - 1, 1);
      stages_.add_draft(frames[index], view_, count > 1 ? kMostDraftPixels : affordable);
    }
  }

  void add_frame(const StagedFrame& frame, Stops stops) {
    using enum RenderPass;
    const FrameStages::Traced traced = stages_.add_trace(frame, view_, stops);
    int picture = add_picture(traced);
    if (wants_any({kAlbedo, kNormal}))
      deliver(OutputKind::kGuides, frame, add_join(picture, stages_.add_guides(frame, view_, false)));
    std::optional<int> layers;
    if (traced.layout.layers.count() > 0) layers = add_develop(traced, true);
    if (settings_.denoise) add_denoise(stages_.add_guides(frame, view_, true), picture, layers);
    if (layers) deliver(OutputKind::kLayers, frame, *layers);

    const auto add_surfaces = [&](int factor) { return stages_.add_surfaces(frame, view_, factor); };
    if (wants_any({kDepth, kObjectId})) deliver(OutputKind::kSurfaces, frame, add_surfaces(1));
    if (wants_any({kPosition, kUv, kMotion})) deliver(OutputKind::kGeometry, frame, stages_.add_geometry(frame, view_));
    if (wants_any({kMist, kAmbientOcclusion, kCryptomatte}))
      deliver(OutputKind::kMattes, frame, stages_.add_mattes(frame, view_));
    const Rect whole{-view_.crop.x, -view_.crop.y, view_.frame.width, view_.frame.height};
    deliver(OutputKind::kPicture, frame,
            plan_effects(plan_, picture, settings_.effects, add_surfaces, options_, whole));
  }

  void add_meter(const StagedFrame& frame) {
    const Size size{std::clamp(kMeterRows * view_.frame.width / view_.frame.height, 1, 8 * kMeterRows), kMeterRows};
    std::vector<Value> effects = settings_.effects.items();
    std::erase_if(effects, works_in_pixels);
    const int picture = add_picture(stages_.add_meter(frame, size));
    deliver(OutputKind::kMeter, frame, plan_effects(plan_, picture, Value::list(effects), {}, options_));
  }

  // Traced tiles that hold nothing else are the picture, so the store has it only once.
  int add_picture(const FrameStages::Traced& traced) {
    const bool is_plain = traced.layout.channels() == TraceLayout::kRgba &&
                          traced.window == Rect::of(plan_.stages[traced.stage].tiling.grid);
    return is_plain ? traced.stage : add_develop(traced, false);
  }

  int add_develop(const FrameStages::Traced& traced, bool gives_layers) {
    Reach reach;
    if (traced.window.x != 0 || traced.window.y != 0)
      reach.transform = {{static_cast<double>(traced.window.x), 1, 0, static_cast<double>(traced.window.y), 0, 1}};
    return plan_.add({.kernel = "render.develop",
                      .label = "develop",
                      .parameters = to_stored(DevelopParameters{traced.layout, gives_layers}),
                      .tiling = {traced.window.size(), {kPlainTile, kPlainTile}},
                      .inputs = {{traced.stage, reach}}});
  }

  int add_join(int picture, int guides) {
    return plan_.add({.kernel = "render.join",
                      .label = "passes",
                      .parameters = Value::object(),
                      .tiling = plan_.stages[guides].tiling,
                      .inputs = {{picture}, {guides}}});
  }

  void add_denoise(int guides, int& picture, std::optional<int>& layers) {
    const Size grid = view_.crop.size();
    const Size squares{ceil_divide(grid.width, kPlainTile), ceil_divide(grid.height, kPlainTile)};
    const int brightness = plan_.add({.kernel = "render.brightness",
                                      .label = "denoise",
                                      .parameters = to_stored(BrightnessParameters{kPlainTile}),
                                      .tiling = {squares, {2, 2}},
                                      .inputs = {{picture, {.multiply = kPlainTile}}},
                                      .cell_cost = 10 * kPlainTile * kPlainTile});
    const Reach halo = Reach::halo(kDenoisedHalo);
    // The denoiser runs once more for an alpha.
    Stage stage{.kernel = "render.denoise",
                .label = "denoise",
                .parameters = Value::object(),
                .tiling = {grid, {kDenoisedTile, kDenoisedTile}},
                .inputs = {{picture, halo}, {guides, halo}, {brightness, Reach::everything()}},
                .cell_cost = kNanosecondsToDenoise * (settings_.transparent ? 2 : 1)};
    picture = plan_.add(stage);
    if (!layers) return;
    stage.kernel = "render.denoise_layers";
    stage.parameters = to_stored(settings_.layers());
    stage.inputs[0].stage = *layers;
    stage.inputs.push_back({picture});
    stage.cell_cost = kNanosecondsToDenoise * settings_.layers().count();
    layers = plan_.add(stage);
  }

  const RenderSettings& settings_;
  const PlanOptions& options_;
  FrameView view_;
  Plan plan_;
  FrameStages stages_{plan_, settings_, options_};
};

}  // namespace

Plan plan_render(const RenderSettings& settings, const PlanOptions& options) {
  return RenderPlanner(settings, options).finish();
}

}  // namespace kiln
