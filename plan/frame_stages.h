#pragma once

#include "plan/sample_schedule.h"
#include "plan/terrain_inputs.h"
#include "scene/kernel_parameters.h"

namespace kiln {

// A part of a frame.
struct FrameView {
  Size frame;
  Rect crop;
};

// Adds the stages that cast rays at a render's scenes. Each returns the index of its last.
class FrameStages {
 public:
  // It adds the stages that all the frames share.
  FrameStages(Plan& plan, const RenderSettings& settings, const PlanOptions& options);

  // A stage of traced tiles, and the part of its grid that was asked for.
  struct Traced {
    int stage = 0;
    Rect window;
    TraceLayout layout;
  };
  Traced add_trace(const StagedFrame& frame, const FrameView& view, SampleSchedule::Stops stops);
  // A few samples of a small view, without layers.
  Traced add_meter(const StagedFrame& frame, Size size);
  // A picture of fewer pixels, which nothing reads.
  void add_draft(const StagedFrame& frame, const FrameView& view, double pixels);
  // Lists the pictures that this frame could carry on from.
  void add_shortcuts(const StagedFrame& frame, const FrameView& view, int most_samples);

  int add_guides(const StagedFrame& frame, const FrameView& view, bool through_glass);
  int add_mattes(const StagedFrame& frame, const FrameView& view);
  int add_geometry(const StagedFrame& frame, const FrameView& view);
  // As AddSurfaces does.
  int add_surfaces(const StagedFrame& frame, const FrameView& view, int factor);

 private:
  void add_irradiance(const Hash& map);
  ViewParameters view_parameters(const StagedFrame& frame, const FrameView& view) const;
  // For the picture alone, and with its layers.
  TraceSettings plain_settings(const StagedFrame& frame, const FrameView& view) const;
  TraceSettings layered_settings(const StagedFrame& frame, const FrameView& view) const;
  SampleSchedule schedule(Size grid, int samples) const;
  Stage stage_on_scene(const StagedFrame& frame, const char* kernel, const char* label, const Value& parameters) const;
  Stage trace_stage(const StagedFrame& frame, const TraceParameters& parameters, const Tiling& tiling) const;
  int add_step(const StagedFrame& frame, const TraceSettings& trace, Size grid, const SampleSchedule::Step& step,
               std::optional<int> before);
  int add_camera_pass(Stage stage, Size grid, int samples);

  Plan& plan_;
  const RenderSettings& settings_;
  const PlanOptions& options_;
  std::shared_ptr<const std::vector<Hash>> shared_assets_;
  std::vector<TerrainInputs> terrains_;
  std::optional<StageInput> irradiance_;
};

}  // namespace kiln
