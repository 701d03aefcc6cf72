#pragma once

#include "job/blend_job.h"
#include "job/staging/camera.h"
#include "job/staging/environment.h"
#include "job/staging/fog.h"
#include "job/staging/lights.h"
#include "job/staging/objects.h"
#include "job/staging/subdivision.h"

namespace kiln {

// What users write.
const Declaration& render_job_declaration();
const Declaration& post_job_declaration();
// Those two, and terrain jobs.
std::vector<const Declaration*> job_family();

// Written as a number or "auto".
struct LightScale {
  static LightScale from_stored(const Value& checked) {
    return {checked.is_number() ? std::optional(checked.precise_number()) : std::nullopt};
  }

  std::optional<double> chosen;
};

// Written as true, false or "shadow".
struct JobFloor {
  static JobFloor from_stored(const Value& checked) { return {checked != false, checked == "shadow"}; }

  bool is_laid = false;
  bool only_shadow = false;
};

// All that staging knows of a job. It has paths for its files and tickets for its pictures.
struct CheckedRenderJob : ModelChoices {
  // `written` is the job as the user gave it, which tells a default from a choice.
  static CheckedRenderJob read(const Value& checked, const Value& written);

  // Whether it asks for frames, and not for a still.
  bool is_animated() const { return frames || turntable; }
  bool has_shadow_in_alpha() const { return options.transparent && floor && floor->only_shadow; }

  RenderOptions options;
  std::optional<std::string> scene;
  std::optional<JobBlender> blender;
  std::vector<JobObject> objects;
  // Checked materials by name. It lacks those without a type, which are checked against each material that they change.
  Value materials;
  std::vector<JobLight> lights;
  LightScale light_scale;
  std::optional<JobCamera> camera;
  std::optional<JobSubdivision> subdivision;
  std::optional<JobEnvironment> environment;
  std::optional<JobFog> fog;
  std::optional<JobFloor> floor;
  std::optional<std::string> frames;
  std::optional<int> turntable;
  std::optional<double> shutter;
  std::optional<JobMotionBlur> motion_blur;

  Value written_materials;
  bool has_chosen_size = false;
  bool has_chosen_samples = false;
  // There is no job file, so nobody has arranged the picture.
  bool is_bare_model = false;
};

}  // namespace kiln
