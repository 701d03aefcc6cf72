#include "plan/post_plan.h"

#include "core/check.h"
#include "core/error.h"
#include "scene/picture_setting.h"
#include "shaders/effect.h"
#include "shaders/families.h"

namespace kiln {
namespace {

constexpr size_t kMaxEffects = 64;

Stage imported_picture(const Value& image) {
  const glm::ivec2 size(image["size"].vec2());
  const auto tile = static_cast<int>(image["tile"].integer());
  Stage stage{.label = "image", .tiling = {{size.x, size.y}, {tile, tile}}};
  for (const Value& name : image["tiles"].items()) stage.given_tiles.push_back(Hash::from_hex(name.text()));
  if (std::ssize(stage.given_tiles) != stage.tiling.count()) throw InputError("image: its tiles do not cover its size");
  return stage;
}

std::optional<Rect> frame_of(const Value& image) {
  if (!image.has("display") && !image.has("origin")) return std::nullopt;
  std::vector<int64_t> numbers;
  for (const char* key : {"origin", "display"}) {
    for (const Value& number : image[key].items()) numbers.push_back(number.integer());
  }
  if (numbers.size() != 6 || !image.has("origin") || std::min(numbers[4], numbers[5]) < 1 ||
      std::max(numbers[4], numbers[5]) > static_cast<int64_t>(kPictureSide.max)) {
    throw InputError("image: its origin and display do not make a pair of windows");
  }
  return Rect{static_cast<int>(numbers[2] - numbers[0]), static_cast<int>(numbers[3] - numbers[1]),
              static_cast<int>(numbers[4]), static_cast<int>(numbers[5])};
}

}  // namespace

int plan_effects(Plan& plan, int picture, const Value& effects, const AddSurfaces& add_surfaces,
                 const PlanOptions& options, const std::optional<Rect>& frame) {
  if (!effects.is_null() && !effects.is_list()) throw InputError("post: must be a list of effects");
  const std::vector<Value> items = effects.items();
  if (items.size() > kMaxEffects) throw InputError("post: {} effects, but the limit is {}", items.size(), kMaxEffects);
  for (size_t index = 0; index < items.size(); ++index) {
    const Value parameters = check_variant(effect_family, items[index], {}, place_of("post", index));
    const EffectType& type = effect_named(parameters["type"].text());
    EffectPlanner planner(plan, type.declaration.name, options.tile, add_surfaces,
                          frame.value_or(Rect::of(plan.stages.at(picture).tiling.grid)));
    picture = type.plan(planner, picture, parameters);
  }
  return picture;
}

Plan plan_post(const Value& settings, const PlanOptions& options) {
  Plan plan;
  const Value image = check_object(kPicture, settings["image"], {}, "image");
  const int picture = plan.add(imported_picture(image));
  plan.outputs.push_back({"1", plan_effects(plan, picture, settings["post"], {}, options, frame_of(image))});
  return plan;
}

}  // namespace kiln
