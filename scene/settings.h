#pragma once

#include "core/check.h"

namespace kiln {

// What render and post jobs become: Job::settings.
const Declaration& render_settings_declaration();
const Declaration& post_settings_declaration();

// Checks the settings of a render or post job that came from elsewhere, with the limits that load_job() applies.
// It fills in defaults, and leaves what load_job() returns as it is. Throws InputError.
//
// A render has its job's options, and in place of its scene:
//   "frames"           [{"number": 1, "scene": the name of a Scene blob}, ...], in order
//   "meter_frames"     the same, for the frames on which an animation's exposure is metered, if it adapts
//   "assets"           the names of the meshes and bitmaps that all those scenes use; a frame lists any others in
//                      its own "assets"
//   "environment_map"  which of them is the environment's, if any
//   "material_types"   the types in use
//   "animated"         whether the job asked for frames or a turntable
//   "terrains"         the settings of a terrain job for each TerrainObject, if any; they are not checked here
Value check_settings(const Value& settings);

// Refuses a job, or settings, whose crop reaches outside the picture.
void check_crop(const Value& checked, const CheckContext& context);

}  // namespace kiln
