#include "plan/plan.h"

#include "core/error.h"
#include "scene/settings.h"

namespace kiln {

Plan make_plan(const Value& settings, const PlanOptions& options) {
  if (options.tile < 0) throw InputError("a tile's side cannot be negative");
  const std::optional<JobKind> kind = kind_of(settings);
  if (!kind) throw InputError(R"(a job's settings must be an object whose "kind" is "render", "post" or "terrain")");
  if (kind == JobKind::kTerrain) return plan_terrain(settings, options);
  if (kind == JobKind::kPost) return plan_post(check_post_settings(settings), options);
  return plan_render(check_render_settings(settings), options);
}

}  // namespace kiln
