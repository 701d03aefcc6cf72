#pragma once

#include "app/command_line.h"
#include "client/session.h"

namespace kiln {

// `kiln dashboard`. On the coordinator's machine it gives a link to the coordinator's own --http port. Elsewhere it
// serves the dashboard itself, as a gateway, until stopped.
void dashboard_command(const Session& session, const Arguments& arguments, const std::string& engine);

}  // namespace kiln
