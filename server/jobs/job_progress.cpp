#include "server/jobs/job_progress.h"

#include <fmt/core.h>

#include <ranges>

#include "wire/messages.h"

namespace kiln {
namespace {

std::string count_frames(std::span<const int> frames) {
  return fmt::format("frame{} {}", frames.size() == 1 ? "" : "s", describe_frames(frames));
}

}  // namespace

std::string describe_ending(const ScheduledJob& job, std::span<const int> failed) {
  if (job.failure) return job.failure->reason;
  if (const ScheduledJob::Failure* failure = job.first_failure()) {
    if (job.failed_frames.empty()) return "a frame that meters the exposure failed: " + failure->reason;
    const auto& [frame, index] = *job.failed_frames.begin();
    return fmt::format("{} failed{}: {}", count_frames(failed),
                       failed.size() > 1 ? fmt::format("; in frame {}", frame) : "",
                       job.partial_failures[index].reason);
  }
  if (!failed.empty()) return count_frames(failed) + " failed before the last retry, and can still be retried";
  return job.terms.left_out.empty() ? "" : "the retry left out " + count_frames(job.terms.left_out);
}

v1::JobState state_at_end(const ScheduledJob& job) {
  if (job.first_failure() != nullptr) return v1::JOB_STATE_FAILED;
  return job.terms.left_out.empty() ? v1::JOB_STATE_DONE : v1::JOB_STATE_CANCELLED;
}

std::vector<int> failed_frames_of(const ScheduledJob& job) {
  const auto frames = job.failed_frames | std::views::keys;
  return {frames.begin(), frames.end()};
}

void describe_progress(const ScheduledJob& job, v1::JobStatus& status) {
  job.tally.describe(status);
  status.set_frames_done(job.frames.count_complete(job.graph));
  status.set_failed_frames(describe_frames(failed_frames_of(job)));
}

}  // namespace kiln
