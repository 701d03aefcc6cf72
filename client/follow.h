#pragma once

#include "client/collector.h"

namespace kiln {

struct FollowOptions {
  // Whether this repeats an earlier delivery.
  bool is_repeat = false;
  // If any are given, following ends once these are finished.
  std::vector<int> frames;
  // No one is at a terminal: an interruption is not explained, and a job that ends undone is returned.
  bool is_unattended = false;
  // For a delivery that wants them.
  bool with_drafts = false;
};

// Shows a job's progress until it ends, through any loss of the coordinator, and then reports it. Writes its outputs
// too, if given a way to open their delivery. Throws unless the job is done.
// It also throws if a file that no later job wrote stands in the way, unless this repeats an earlier delivery.
v1::JobStatus follow_job(const JobSession& session, int64_t job, const Collector::OpenDelivery& open_delivery,
                         const FollowOptions& options = {});

}  // namespace kiln
