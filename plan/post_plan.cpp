#include "core/check.h"
#include "core/error.h"
#include "core/output_id.h"
#include "plan/plan.h"
#include "scene/settings.h"
#include "shaders/effect.h"
#include "shaders/families.h"

namespace kiln {
namespace {

constexpr size_t kMaxEffects = 64;

Stage imported_picture(const ImportedPicture& image) {
  Stage stage{.label = "image", .tiling = {image.size, {image.tile, image.tile}}, .given_tiles = image.tiles};
  if (std::ssize(stage.given_tiles) != stage.tiling.count()) throw InputError("image: its tiles do not cover its size");
  return stage;
}

// In the picture's cells.
Rect frame_of(const ImportedPicture& image) {
  const Rect data = image.data_window();
  const Rect display = image.display_window();
  return {display.x - data.x, display.y - data.y, display.width, display.height};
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

Plan plan_post(const PostSettings& settings, const PlanOptions& options) {
  Plan plan;
  const int imported = plan.add(imported_picture(settings.image));
  const int picture = plan_effects(plan, imported, settings.effects, {}, options, frame_of(settings.image));
  plan.outputs.push_back({{OutputKind::kPicture, PostSettings::kFrame}, picture});
  return plan;
}

}  // namespace kiln
