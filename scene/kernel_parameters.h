#pragma once

// What plan/ tells the renderer's kernels, through scene/stored.h. The stored form is part of each task's name.

#include "scene/path_limits.h"
#include "scene/render_passes.h"
#include "scene/sample_runs.h"
#include "scene/stored.h"

namespace kiln {

// For "render.surfaces": a scene through its camera.
struct ViewParameters {
  Hash scene;
  // They name the bakes whose surfaces are the stage's first inputs.
  std::vector<Hash> terrains;
  // The whole frame, of which the stage's grid may be a crop that starts at `origin`.
  Size frame;
  glm::ivec2 origin{0};

  static void fields(auto& self, auto& io) {
    io.required("scene", self.scene);
    io.required("terrains", self.terrains);
    io.required("frame", self.frame);
    io.required("origin", self.origin);
  }
};

// The channels of a traced tile, which a later task can carry on from. Each is a mean over the samples so far. They are
// RGBA, then the layers, then two for adaptive sampling. With shadow catchers, each further trace then has its own RGBA
// and its own two.
struct TraceLayout {
  static constexpr int kRgba = 4;

  int adaptive_channels() const { return adaptive ? 2 : 0; }
  // The catchers in the scene, the catchers alone, and what is behind them.
  int catcher_traces() const { return catches_shadows ? 2 + (transparent ? 0 : 1) : 0; }
  int catcher_channel(int trace) const { return 3 * layers.count() + (1 + trace) * (kRgba + adaptive_channels()); }
  int channels() const { return catcher_channel(catcher_traces()); }

  bool transparent = false;
  bool adaptive = false;
  bool catches_shadows = false;
  LayerSet layers;
  // The environment's place among the light groups.
  int environment_group = 0;

  static void fields(auto& self, auto& io) {
    io.required("transparent", self.transparent);
    io.required("adaptive", self.adaptive);
    io.required("catches_shadows", self.catches_shadows);
    io.required("layers", self.layers);
    io.required("environment_group", self.environment_group);
  }
};

// All that decides a frame's samples, but for their number.
struct TraceSettings {
  // Any change to this changes the noise of every picture.
  uint32_t hashed_seed() const { return static_cast<uint32_t>(std::hash<Hash>()(Hash::of(to_stored(seeds).dump()))); }

  ViewParameters view;
  int max_bounces = 0;
  std::optional<PathLimits> limits;
  // The job's seed and the frame's number.
  std::vector<int64_t> seeds;
  std::string filter;
  std::optional<double> filter_radius;
  std::optional<double> film_exposure;
  std::optional<double> indirect_limit;
  bool transparent_glass = false;
  TraceLayout layout;
  // For light groups and Cryptomatte.
  std::optional<Hash> labels;
  std::vector<std::string> light_groups;

  static void fields(auto& self, auto& io) {
    ViewParameters::fields(self.view, io);
    io.required("max_bounces", self.max_bounces);
    io.required("seed", self.seeds);
    io.optional("limits", self.limits);
    io.required("filter", self.filter);
    io.optional("filter_radius", self.filter_radius);
    io.optional("film_exposure", self.film_exposure);
    io.optional("indirect_limit", self.indirect_limit);
    io.optional("transparent_glass", self.transparent_glass);
    TraceLayout::fields(self.layout, io);
    io.optional("labels", self.labels);
    io.optional("light_groups", self.light_groups);
  }
};

// Some of each pixel's samples.
struct SampleRange {
  int first = 0;
  int end = 0;
  // They are a part of one run, and the result is the mean of these alone. Otherwise it takes in the earlier ones too.
  bool is_piece = false;
};

// For "render.trace". If it carries on, its last input has the runs of samples before its own.
struct TraceParameters {
  bool carries_on() const { return (range.is_piece ? start_of_run_at(range.first) : range.first) > 0; }

  TraceSettings settings;
  SampleRange range;
  // As in RenderContext.
  bool strict = false;

  static void fields(auto& self, auto& io) {
    TraceSettings::fields(self.settings, io);
    io.required("first_sample", self.range.first);
    io.required("samples", self.range.end);
    io.optional("is_piece", self.range.is_piece);
    io.optional("strict", self.strict);
  }
};

// For "render.merge". Its inputs are the pieces of a run, and then any earlier runs.
struct MergeParameters {
  int first = 0, end = 0;
  int piece_samples = 0;
  TraceLayout layout;

  static void fields(auto& self, auto& io) {
    TraceLayout::fields(self.layout, io);
    io.required("first_sample", self.first);
    io.required("samples", self.end);
    io.required("piece_samples", self.piece_samples);
  }
};

// For "render.develop", which makes a picture, or its layers, of traced tiles.
struct DevelopParameters {
  TraceLayout layout;
  bool gives_layers = false;

  static void fields(auto& self, auto& io) {
    TraceLayout::fields(self.layout, io);
    io.required("gives_layers", self.gives_layers);
  }
};

// For "render.guides", which gives an albedo and a normal. Through glass in a transparent picture, it then gives how
// much of a plate would show if nothing cast a shadow.
inline constexpr int kNormalGuideChannel = 3, kPlateGuideChannel = 6;
struct GuideParameters {
  TraceSettings settings;
  int samples = 0;
  // Whether the albedo is that of what is seen in glass and mirrors, as the denoiser wants.
  bool through_glass = false;

  static void fields(auto& self, auto& io) {
    TraceSettings::fields(self.settings, io);
    io.required("samples", self.samples);
    io.required("through_glass", self.through_glass);
  }
};

// For "render.mattes". It makes Cryptomattes if it has labels.
struct MatteParameters {
  TraceSettings settings;
  int samples = 0;
  std::optional<Mist> mist;
  std::optional<double> occlusion_distance;

  static void fields(auto& self, auto& io) {
    TraceSettings::fields(self.settings, io);
    io.required("samples", self.samples);
    io.optional("mist", self.mist);
    io.optional("occlusion_distance", self.occlusion_distance);
  }
};

// For "render.geometry".
struct GeometryParameters {
  ViewParameters view;
  // For motion: the scenes of the frames before and after, and the labels of this frame and of those.
  std::vector<Hash> neighbours, labels;

  static void fields(auto& self, auto& io) {
    ViewParameters::fields(self.view, io);
    io.optional("neighbours", self.neighbours);
    io.optional("labels", self.labels);
  }
};

// For "render.irradiance".
struct IrradianceParameters {
  // The environment's bitmap.
  Hash map;

  static void fields(auto& self, auto& io) { io.required("map", self.map); }
};

// For "render.brightness".
struct BrightnessParameters {
  // Each cell of the result sums a square of this many pixels along a side.
  int side = 0;

  static void fields(auto& self, auto& io) { io.required("side", self.side); }
};

}  // namespace kiln
