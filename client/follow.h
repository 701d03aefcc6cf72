#pragma once

#include "client/collector.h"

namespace kiln {

// Shows a job's progress until it ends, through any loss of the coordinator, and then reports it. Writes its outputs
// too, if given a way to open their delivery. Throws unless the job is done.
// It also throws if a file that no later job wrote stands in the way, unless this repeats an earlier delivery.
void follow_job(const JobSession& session, int64_t job, const Collector::OpenDelivery& open_delivery,
                bool is_repeat = false);

}  // namespace kiln
