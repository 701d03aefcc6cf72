#pragma once

#include <functional>
#include <optional>

#include "core/stage.h"
#include "core/value.h"

namespace kiln {

struct PostSettings;
struct RenderSettings;

struct PlanOptions {
  // Cells along a tile's side, or zero to let each stage choose. It never changes a result.
  int tile = 0;
};

// Turns a job's settings into stages. It reads no blob, and gives the same plan every time, so the client and the
// coordinator each call it. It does not trust the settings: it throws InputError if they are wrong or past a limit.
Plan make_plan(const Value& settings, const PlanOptions& options);

// The plan of a render's checked settings. It delivers each frame's picture and passes, and the meters.
Plan plan_render(const RenderSettings& settings, const PlanOptions& options);

// Adds a stage with `factor` times the picture's cells along each side, and returns its index. Its channels describe
// what the camera sees through each cell's centre: depth in metres along the view axis (0 where it sees nothing), the
// world-space normal's x, y and z, and the object's number (0 for nothing). Empty when the job has no scene.
using AddSurfaces = std::function<int(int factor)>;

// Adds the stages of a checked list of effects after the premultiplied linear RGBA stage `picture`. Returns the last
// stage, which is RGBA too. If the picture is a part of a frame, `frame` is the whole of that, in the picture's cells.
int plan_effects(Plan& plan, int picture, const Value& effects, const AddSurfaces& add_surfaces,
                 const PlanOptions& options, const std::optional<Rect>& frame = {});

// The plan of a post job's checked settings.
Plan plan_post(const PostSettings& settings, const PlanOptions& options);

Plan plan_terrain(const Value& settings, const PlanOptions& options);

}  // namespace kiln
