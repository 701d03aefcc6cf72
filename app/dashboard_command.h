#pragma once

#include "app/command_line.h"
#include "client/session.h"

namespace kiln {

// `kiln dashboard`. On the coordinator's machine it gives a link to the coordinator's own --http port. Elsewhere it
// serves the dashboard itself, until stopped, and relays the browser's calls over the farm's TLS.
void dashboard_command(const Session& session, const std::filesystem::path& join_file, const Arguments& arguments);

}  // namespace kiln
