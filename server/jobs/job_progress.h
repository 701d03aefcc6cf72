#pragma once

#include "server/scheduler/scheduler_state.h"

// How far a scheduled job has got, and how it ends, in the terms of its status.
namespace kiln {

void describe_progress(const ScheduledJob& job, v1::JobStatus& status);
// In rising order.
std::vector<int> failed_frames_of(const ScheduledJob& job);
v1::JobState state_at_end(const ScheduledJob& job);
// Empty if it is done. `failed` also has the frames that failed before a retry which left them out.
std::string describe_ending(const ScheduledJob& job, std::span<const int> failed);

}  // namespace kiln
