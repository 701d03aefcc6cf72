#include "server/jobs/job_pins.h"

#include "server/jobs/job_outputs.h"
#include "wire/messages.h"

namespace kiln {

void JobPins::pin_outcome(const v1::JobStatus& status, const v1::JobOutcome& outcome) {
  replace(status.id(), {unpack(outcome.input_blobs()), tiles_apart_from(outcome, as_span(status.delivered()))});
}

void JobPins::release(JobId id) {
  const auto job = jobs_.extract(id);
  if (!job) return;
  for (const Hash& blob : job.mapped().tiles) pins_.results.remove(blob);
  for (const Hash& blob : job.mapped().inputs) {
    pins_.inputs.remove(blob);
    // This counts as a use. Tiles can be made again from the inputs, so those should be evicted last.
    if (!pins_.inputs.contains(blob)) store_.blobs().size(blob);
  }
}

void JobPins::replace(JobId id, Blobs blobs) {
  add(pins_.inputs, blobs.inputs);
  add(pins_.results, blobs.tiles);
  release(id);
  jobs_[id] = std::move(blobs);
}

void JobPins::add(Pins& pins, std::span<const Hash> blobs) {
  for (const Hash& blob : blobs) pins.add(blob, pins.contains(blob) ? 0 : store_.blobs().size(blob).value_or(0));
}

}  // namespace kiln
