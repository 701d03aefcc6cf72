#pragma once

// What render and post jobs become once their files are imported. They are sent and stored as JSON (Job::settings),
// under the keys that each fields() gives; scene/stored.h converts both ways. Stores hold the settings of earlier
// versions, so a new key must be optional. Limits and defaults are declared in options.h and settings.cpp.

#include <algorithm>
#include <array>
#include <optional>

#include "core/check.h"
#include "core/hash.h"
#include "core/rect.h"
#include "scene/path_limits.h"
#include "scene/render_passes.h"

namespace kiln {

enum class JobKind : uint8_t { kRender, kPost, kTerrain };
constexpr auto stored_names(JobKind) { return std::to_array<std::string_view>({"render", "post", "terrain"}); }

// Empty if the settings name none of these.
std::optional<JobKind> kind_of(const Value& settings);

enum class ExrCompression : uint8_t { kZip, kZips, kPiz, kRle, kNone, kDwaa, kDwab };
constexpr auto stored_names(ExrCompression) {
  return std::to_array<std::string_view>({"zip", "zips", "piz", "rle", "none", "dwaa", "dwab"});
}

struct ExrSettings {
  bool is_lossy() const { return compression >= ExrCompression::kDwaa; }

  bool half = false;
  ExrCompression compression = ExrCompression::kZip;

  static void fields(auto& self, auto& io) {
    io.required("half", self.half);
    io.required("compression", self.compression);
  }
};

// A checked member of tone_map_family(), and what Kiln itself needs to know of it.
struct ToneMapSettings {
  static ToneMapSettings from_stored(const Value& checked);
  Value to_stored() const { return parameters; }

  Value parameters;
  // In stops, or empty if it is automatic.
  std::optional<float> exposure;
  bool dither = false;
  int bits = 0;
  // Whether a frame's own light decides how bright it is shown.
  bool adapts = false;
  bool reads_file = false;
};

// Stored as false, true or a limit.
struct Clamp {
  static Clamp from_stored(const Value& stored);
  Value to_stored() const { return chosen_limit ? Value(*chosen_limit) : Value(is_on); }
  // On the radiance of indirect light.
  std::optional<double> limit() const;

  bool is_on = false;
  std::optional<double> chosen_limit;
};

struct Crop {
  glm::ivec2 position{0};
  Size size;
  bool keep_frame = false;

  static void fields(auto& self, auto& io) {
    io.required("position", self.position);
    io.required("size", self.size);
    io.optional("keep_frame", self.keep_frame);
  }
};

// The keys that a render's settings take from its job as they are.
struct RenderOptions {
  static RenderOptions of_job(const Value& checked_job);

  // The part of the frame that is rendered.
  Rect region() const;
  bool wants(RenderPass pass) const { return std::ranges::count(passes, pass) > 0; }
  bool needs_labels() const {
    return wants(RenderPass::kCryptomatte) || wants(RenderPass::kLightGroups) || wants(RenderPass::kMotion);
  }

  JobKind kind = JobKind::kRender;
  Size size;
  int samples = 0;
  std::optional<double> time_limit;
  bool preview = false;
  int64_t seed = 0;
  bool animated_seed = false;
  int max_bounces = 0;
  std::optional<PathLimits> limits;
  std::string filter;
  std::optional<double> filter_radius;
  std::optional<double> film_exposure;
  Clamp clamp;
  bool adaptive = false;
  bool denoise = false;
  bool transparent = false;
  std::optional<bool> transparent_glass;
  std::optional<Crop> crop;
  std::vector<RenderPass> passes;
  // Staging chooses these two, if a pass needs them and the job does not.
  std::optional<Mist> mist;
  std::optional<double> occlusion_distance;
  std::optional<ExrSettings> exr;
  double fps = 0;
  // A list of checked members of effect_family().
  Value effects;
  ToneMapSettings tone_map;

  static void fields(auto& self, auto& io) {
    io.required("kind", self.kind);
    io.required("size", self.size);
    io.required("samples", self.samples);
    io.optional("time_limit", self.time_limit);
    io.optional("preview", self.preview);
    io.required("seed", self.seed);
    io.optional("animated_seed", self.animated_seed);
    io.required("max_bounces", self.max_bounces);
    io.optional("limits", self.limits);
    io.required("filter", self.filter);
    io.optional("filter_radius", self.filter_radius);
    io.optional("film_exposure", self.film_exposure);
    io.required("clamp", self.clamp);
    io.required("adaptive", self.adaptive);
    io.required("denoise", self.denoise);
    io.required("transparent", self.transparent);
    io.optional("transparent_glass", self.transparent_glass);
    io.optional("crop", self.crop);
    io.required("passes", self.passes);
    io.optional("mist", self.mist);
    io.optional("occlusion_distance", self.occlusion_distance);
    io.optional("exr", self.exr);
    io.required("fps", self.fps);
    io.required("post", self.effects);
    io.required("tonemap", self.tone_map);
  }
};

struct StagedFrame {
  int number = 0;
  // A Scene blob.
  Hash scene;
  // The meshes and bitmaps that it uses and some other frame does not.
  std::vector<Hash> assets;
  // For each terrain, the sample around which the view needs the most detail.
  std::vector<glm::ivec2> terrain_focus;
  // A SceneLabels blob, if a pass needs one.
  std::optional<Hash> labels;

  static void fields(auto& self, auto& io) {
    io.required("number", self.number);
    io.required("scene", self.scene);
    io.optional("assets", self.assets);
    io.optional("terrain_focus", self.terrain_focus);
    io.optional("labels", self.labels);
  }
};

// What the coordinator has learnt of a render, and laid over its settings. It changes the tasks, and never the picture.
struct Revision {
  // The store has a picture of this many samples, in tiles of this side.
  std::optional<int> traced_samples, traced_tile;
  // How many times as long as usual a path takes.
  std::optional<int> slowdown;

  static void fields(auto& self, auto& io) {
    io.optional("traced_samples", self.traced_samples);
    io.optional("traced_tile", self.traced_tile);
    io.optional("slowdown", self.slowdown);
  }
};

struct RenderSettings : RenderOptions {
  LayerSet layers() const;

  // Whether the job asked for frames or a turntable.
  bool animated = false;
  std::vector<std::string> material_types;
  // The meshes and bitmaps that all the frames use, and which of them is the environment's.
  std::vector<Hash> assets;
  std::optional<Hash> environment_map;
  // The tiles of its mipmaps, which workers fetch only as rays need them.
  std::vector<Hash> texture_tiles;
  // Names a Blender file that holds just the scene's compositor. Only the client that submitted the job has it.
  std::optional<Hash> compositor;
  // Those of the passes that are rendered for the compositor alone, and that no file holds.
  std::vector<RenderPass> compositor_passes;
  // The settings of a terrain job for each TerrainObject. Its planner checks them.
  std::vector<Value> terrains;
  // The TerrainObject::contents of each, or none.
  std::vector<Value> terrain_contents;
  // Those on which an animation's exposure is metered, if it adapts. Both lists are in order.
  std::vector<StagedFrame> meter_frames;
  std::vector<StagedFrame> frames;
  // For the motion pass: those just before and after the frames, and not among them.
  std::vector<StagedFrame> neighbour_frames;
  // Whether some instance is a shadow catcher.
  bool catches_shadows = false;
  // These lists are in order, and are filled only for the passes that need them.
  std::vector<std::string> object_names, material_names, light_groups;
  std::optional<std::string> environment_group;
  Revision revision;

  static void fields(auto& self, auto& io) {
    RenderOptions::fields(self, io);
    io.required("animated", self.animated);
    io.required("material_types", self.material_types);
    io.required("assets", self.assets);
    io.optional("environment_map", self.environment_map);
    io.optional("texture_tiles", self.texture_tiles);
    io.optional("compositor", self.compositor);
    io.optional("compositor_passes", self.compositor_passes);
    io.optional("terrains", self.terrains);
    io.optional("terrain_contents", self.terrain_contents);
    io.optional("meter_frames", self.meter_frames);
    io.required("frames", self.frames);
    io.optional("neighbour_frames", self.neighbour_frames);
    io.optional("catches_shadows", self.catches_shadows);
    io.optional("object_names", self.object_names);
    io.optional("material_names", self.material_names);
    io.optional("light_groups", self.light_groups);
    io.optional("environment_group", self.environment_group);
    Revision::fields(self.revision, io);
  }
};

// The picture that a post job works on, as square tiles of premultiplied linear RGBA.
struct ImportedPicture {
  Rect data_window() const;
  Rect display_window() const { return display.value_or(Rect::of(size)); }

  Size size;
  int tile = 0;
  bool transparent = false;
  // An EXR file's windows, in its own coordinates. It has both or neither.
  std::optional<glm::ivec2> origin;
  std::optional<Rect> display;
  std::optional<double> pixel_aspect;
  std::vector<Hash> tiles;

  static void fields(auto& self, auto& io) {
    io.required("size", self.size);
    io.required("tile", self.tile);
    io.required("transparent", self.transparent);
    io.optional("origin", self.origin);
    io.optional("display", self.display);
    io.optional("pixel_aspect", self.pixel_aspect);
    io.required("tiles", self.tiles);
  }
};

struct PostSettings {
  // The number of its only frame.
  static constexpr int kFrame = 1;

  JobKind kind = JobKind::kPost;
  Value effects;
  ToneMapSettings tone_map;
  std::optional<ExrSettings> exr;
  ImportedPicture image;

  static void fields(auto& self, auto& io) {
    io.required("kind", self.kind);
    io.required("post", self.effects);
    io.required("tonemap", self.tone_map);
    io.optional("exr", self.exr);
    io.required("image", self.image);
  }
};

// For settings that load_job() wrote, in this version or an earlier one. Both throw InputError.
RenderSettings read_render_settings(const Value& stored);
PostSettings read_post_settings(const Value& stored);

// For settings from anywhere. These also fill in defaults and apply the limits of a job.
RenderSettings check_render_settings(const Value& stored);
PostSettings check_post_settings(const Value& stored);
// The stored form of whichever of the two the kind asks for. It leaves what load_job() returns as it is.
Value check_settings(const Value& stored);

Value stored_settings(const RenderSettings& settings);

// Refuses a crop that reaches outside the picture.
void check_crop(const RenderOptions& options, const CheckContext& context);

}  // namespace kiln
