#pragma once

#include "render/render_context.h"

namespace kiln::KILN_ISA {

// A job that is carried on must guide its first samples as it did before. So a sample's pilot pass goes by its number,
// and not by how many the job has. Later samples of a small frame get a longer one.
struct PilotEpoch {
  // The pilot pass is that of a frame of this many samples, and serves those before `end`.
  int samples, end;
};
PilotEpoch pilot_epoch(int sample, int job_samples, bool adaptive);
// Frames that differ only in their samples have the same pilot pass, if it has the same paths and both split.
int64_t pilot_paths(Size frame, int samples);

// Traces a few paths over the whole frame, to learn the guiding cache. What it learns is the same on any number of
// threads.
void run_pilot_pass(RenderContext& context, int samples);

}  // namespace kiln::KILN_ISA
