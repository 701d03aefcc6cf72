#include "scene/settings.h"

#include "core/check.h"
#include "core/error.h"
#include "core/hash.h"
#include "scene/frames.h"
#include "scene/options.h"

namespace kiln {
namespace {

constexpr auto kFrameParameters = std::to_array<Parameter>({
    {.name = "number", .type = Type::kInteger, .required = true, .range = {-kMeterReach, kLastFrame + kMeterReach}},
    {.name = "scene", .type = Type::kImage, .required = true},
    {.name = "assets", .type = Type::kImage, .count = Count::kList},
});
constexpr Declaration kFrame{.name = "frame", .parameters = kFrameParameters};

// In settings, kImage stands for the name of any blob.
constexpr auto kImported = std::to_array<Parameter>({
    {.name = "frames", .type = Type::kObject, .count = Count::kList, .required = true, .object = &kFrame},
    {.name = "assets", .type = Type::kImage, .count = Count::kList, .required = true},
    {.name = "meter_frames", .type = Type::kObject, .count = Count::kList, .object = &kFrame},
    {.name = "environment_map", .type = Type::kImage},
    {.name = "material_types", .type = Type::kText, .count = Count::kList, .required = true},
    options::flag("animated", ""),
});

constexpr auto kRenderParameters = options::join(options::kRenderOptions, kImported);
constexpr auto kPostParameters =
    options::join(options::kPostOptions,
                  std::array{Parameter{.name = "image", .type = Type::kObject, .required = true, .object = &kPicture}});
constexpr Declaration kRender{.name = "render", .parameters = kRenderParameters};
constexpr Declaration kPost{.name = "post", .parameters = kPostParameters};

void check_frames(const Value& checked, std::string_view key, size_t limit) {
  const std::vector<Value> frames = checked[key].items();
  if (frames.empty() || frames.size() > limit) throw InputError("{}: there must be 1 to {}", key, limit);
  for (size_t i = 1; i < frames.size(); ++i) {
    if (frames[i]["number"].integer() <= frames[i - 1]["number"].integer())
      throw InputError("{}: they must be in order", key);
  }
}

}  // namespace

const Declaration& render_settings_declaration() { return kRender; }
const Declaration& post_settings_declaration() { return kPost; }

void check_crop(const Value& checked, const CheckContext& context) {
  if (!checked.has("crop")) return;
  const glm::vec2 end = checked["crop"]["position"].vec2() + checked["crop"]["size"].vec2();
  const glm::vec2 size = checked["size"].vec2();
  if (end.x > size.x || end.y > size.y) {
    refuse(context, "crop",
           fmt::format("it ends at {} x {}, outside a picture of {} x {}", end.x, end.y, size.x, size.y));
  }
}

Value check_settings(const Value& settings) {
  if (!settings.is_object()) throw InputError("a job's settings must be an object");
  const CheckContext context{.import_file = [](const Parameter& parameter, const std::string& name) {
    return Value(parameter.type == Type::kImage ? Hash::from_hex(name).hex() : name);
  }};
  if (settings["kind"] == "post") return check_object(post_settings_declaration(), settings, context);

  const Value terrains = settings["terrains"];
  if (!terrains.is_null() && !terrains.is_list()) throw InputError("terrains: expected a list");
  const Value checked = check_object(render_settings_declaration(), settings.with("terrains", {}), context);
  check_frames(checked, "frames", kMaxFrames);
  if (checked["frames"].items()[0]["number"].integer() < 0) throw InputError("frames: they are numbered from 0");
  if (checked.has("meter_frames")) check_frames(checked, "meter_frames", kMaxMeterFrames);
  check_crop(checked, context);
  return checked.with("terrains", terrains);
}

}  // namespace kiln
