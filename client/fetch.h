#pragma once

#include "client/collector.h"
#include "client/commands.h"

namespace kiln {

// Opens the files of a farm's job, for `kiln fetch` with or without --follow.
std::unique_ptr<Delivery> open_fetched(const JobSession& session, const v1::JobStatus& status, const v1::JobSpec& spec,
                                       Destination destination, const FetchRequest& request);

}  // namespace kiln
