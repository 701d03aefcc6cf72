#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "job/job.h"
#include "job/job_file.h"
#include "job/staging/staging.h"

namespace kiln {

extern const Declaration kBlenderDeclaration;

struct JobBlender {
  static JobBlender from_stored(const Value& checked);

  std::optional<std::string> view_layer;
  bool compositor = true;
  bool scripts = false;
  bool ignore_problems = false;
};

// The job that a user wrote for a .blend, over the one that was exported from it.
Value over_exported_job(const Value& written, const Value& exported);
// Whether the job leaves the point of view to the file.
bool uses_own_camera(const Value& written);

// Checks and stages a job as it might have been written. Given a sequence, it stages just that one's frame.
using StageWritten = std::function<RenderSettings(const Value& written, FrameSequence* sequence)>;

// For a job whose scene is a .blend. One Blender exports its frames, and each is staged while the next is exported.
// It sets `compositor` as in Job. `exported` is as in JobRequest.
RenderSettings stage_blend_job(const JobFile& file, ImportLog& log, const std::stop_token& stop,
                               const ExportedFrames& exported, const StageWritten& stage, std::string& compositor);

}  // namespace kiln
