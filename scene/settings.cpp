#include "scene/settings.h"

#include "core/check.h"
#include "core/error.h"
#include "core/hash.h"
#include "scene/frames.h"
#include "scene/options.h"
#include "scene/stored.h"

namespace kiln {
namespace {

constexpr auto kFrameParameters = std::to_array<Parameter>({
    {.name = "number", .type = Type::kInteger, .required = true, .range = {-kMeterReach, kLastFrame + kMeterReach}},
    {.name = "scene", .type = Type::kImage, .required = true},
    {.name = "assets", .type = Type::kImage, .count = Count::kList},
    {.name = "terrain_focus", .type = Type::kSize, .count = Count::kList, .range = {0, 1 << 20}},
    {.name = "labels", .type = Type::kImage},
});
constexpr Declaration kFrame{.name = "frame", .parameters = kFrameParameters};

// In settings, kImage stands for the name of any blob.
constexpr auto kImported = std::to_array<Parameter>({
    {.name = "frames", .type = Type::kObject, .count = Count::kList, .required = true, .object = &kFrame},
    {.name = "assets", .type = Type::kImage, .count = Count::kList, .required = true},
    {.name = "meter_frames", .type = Type::kObject, .count = Count::kList, .object = &kFrame},
    {.name = "environment_map", .type = Type::kImage},
    {.name = "texture_tiles", .type = Type::kImage, .count = Count::kList},
    {.name = "compositor", .type = Type::kImage},
    {.name = "compositor_passes", .type = Type::kText, .count = Count::kList},
    {.name = "material_types", .type = Type::kText, .count = Count::kList, .required = true},
    options::flag("animated", ""),
    {.name = "neighbour_frames", .type = Type::kObject, .count = Count::kList, .object = &kFrame},
    options::flag("catches_shadows", ""),
    {.name = "object_names", .type = Type::kText, .count = Count::kList},
    {.name = "material_names", .type = Type::kText, .count = Count::kList},
    {.name = "light_groups", .type = Type::kText, .count = Count::kList},
    {.name = "environment_group", .type = Type::kText},
    {.name = "traced_samples", .type = Type::kInteger, .range = options::kSamples},
    {.name = "traced_tile", .type = Type::kInteger, .range = {1, 1 << 16}},
    {.name = "slowdown", .type = Type::kInteger, .range = {1, 1 << 20}},
});

constexpr auto kRenderParameters = options::join(options::kRenderOptions, kImported);
constexpr auto kPostParameters = options::join(
    options::kPostOptions,
    std::array{Parameter{.name = "image", .type = Type::kObject, .required = true, .object = &kImportedPicture}});
constexpr Declaration kRender{.name = "render", .parameters = kRenderParameters};
constexpr Declaration kPost{.name = "post", .parameters = kPostParameters};

// What "clamp": true means. Ten times white leaves all but fireflies alone.
constexpr double kDefaultIndirectLimit = 10;

Value check_declared(const Declaration& declaration, const Value& stored) {
  const auto import_file = [](const Parameter& parameter, const std::string& name) {
    return Value(parameter.type == Type::kImage ? Hash::from_hex(name).hex() : name);
  };
  return check_object(declaration, stored, {.import_file = import_file});
}

void check_frames(const std::vector<StagedFrame>& frames, std::string_view key, size_t limit) {
  if (frames.empty() || frames.size() > limit) throw InputError("{}: there must be 1 to {}", key, limit);
  if (std::ranges::adjacent_find(frames, std::greater_equal(), &StagedFrame::number) != frames.end())
    throw InputError("{}: they must be in order", key);
}

}  // namespace

std::optional<JobKind> kind_of(const Value& settings) {
  const Value kind = settings["kind"];
  if (!kind.is_text() || std::ranges::count(stored_names(JobKind()), kind.text()) == 0) return std::nullopt;
  return from_stored<JobKind>(kind);
}

ToneMapSettings ToneMapSettings::from_stored(const Value& checked) {
  ToneMapSettings settings{.parameters = checked, .reads_file = checked.has("config")};
  std::string type;
  Value exposure;
  FieldReader reader(checked);
  reader.required("type", type);
  reader.required("exposure", exposure);
  reader.required("dither", settings.dither);
  reader.required("bits", settings.bits);
  if (exposure != "auto") settings.exposure = exposure.number();
  settings.adapts = type == "hdr_view" || !settings.exposure;
  return settings;
}

Clamp Clamp::from_stored(const Value& stored) {
  return stored.is_number() ? Clamp{true, stored.precise_number()} : Clamp{stored.boolean()};
}

std::optional<double> Clamp::limit() const {
  return is_on ? std::optional(chosen_limit.value_or(kDefaultIndirectLimit)) : std::nullopt;
}

RenderOptions RenderOptions::of_job(const Value& checked_job) {
  RenderOptions options;
  FieldReader reader(checked_job);
  fields(options, reader);
  return options;
}

Rect RenderOptions::region() const {
  return crop ? Rect{crop->position.x, crop->position.y, crop->size.width, crop->size.height} : Rect::of(size);
}

LayerSet RenderSettings::layers() const {
  LayerSet set{.groups = wants(RenderPass::kLightGroups) ? 1 + static_cast<int>(light_groups.size()) : 0,
               .has_shadow = wants(RenderPass::kShadowCatcher)};
  for (int layer = 0; layer < kLightLayers; ++layer) set.by_kind |= wants(pass_of(layer));
  return set;
}

Rect ImportedPicture::data_window() const {
  const glm::ivec2 corner = origin.value_or(glm::ivec2(0));
  return {corner.x, corner.y, size.width, size.height};
}

RenderSettings read_render_settings(const Value& stored) { return from_stored<RenderSettings>(stored); }
PostSettings read_post_settings(const Value& stored) { return from_stored<PostSettings>(stored); }
Value stored_settings(const RenderSettings& settings) { return to_stored(settings); }

RenderSettings check_render_settings(const Value& stored) {
  RenderSettings settings =
      read_render_settings(check_declared(kRender, stored.with("terrains", {}).with("terrain_contents", {})));
  FieldReader(stored).optional("terrains", settings.terrains);
  FieldReader(stored).optional("terrain_contents", settings.terrain_contents);
  check_frames(settings.frames, "frames", kMaxFrames);
  if (settings.frames[0].number < 0) throw InputError("frames: they are numbered from 0");
  if (!settings.meter_frames.empty()) check_frames(settings.meter_frames, "meter_frames", kMaxMeterFrames);
  if (!settings.neighbour_frames.empty())
    check_frames(settings.neighbour_frames, "neighbour_frames", size_t{2} * kMaxFrames);
  if (settings.light_groups.size() > kMostLightGroups)
    throw InputError("a scene may have at most {} light groups", kMostLightGroups);
  if (settings.wants(RenderPass::kCryptomatte) && settings.exr && settings.exr->is_lossy())
    throw InputError("exr.compression: dwaa and dwab would spoil Cryptomatte's ids; use zip or piz");
  check_crop(settings, {});
  return settings;
}

PostSettings check_post_settings(const Value& stored) {
  PostSettings settings = read_post_settings(check_declared(kPost, stored));
  const ImportedPicture& image = settings.image;
  const Rect display = image.display_window();
  if (image.origin.has_value() != image.display.has_value() || display.empty() ||
      std::max(display.width, display.height) > kPictureSide.max) {
    throw InputError("image: its origin and display do not make a pair of windows");
  }
  return settings;
}

Value check_settings(const Value& stored) {
  if (!stored.is_object()) throw InputError("a job's settings must be an object");
  return kind_of(stored) == JobKind::kPost ? to_stored(check_post_settings(stored))
                                           : to_stored(check_render_settings(stored));
}

void check_crop(const RenderOptions& options, const CheckContext& context) {
  const Rect region = options.region();
  if (region.right() > options.size.width || region.bottom() > options.size.height) {
    refuse(context, "crop",
           fmt::format("it ends at {} x {}, outside a picture of {} x {}", region.right(), region.bottom(),
                       options.size.width, options.size.height));
  }
}

}  // namespace kiln
