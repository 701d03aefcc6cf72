#include <fmt/core.h>

#include "client/commands.h"
#include "wire/messages.h"

namespace kiln {

void control_command(const Session& session, const v1::ControlRequest& request) {
  const int64_t job = request.job();
  const v1::ControlRequest::Action action = request.action();
  v1::JobStatus status;
  session.patiently([&] { status = session.connection.control(request, session.stop); });
  const std::string state(action == v1::ControlRequest::ACTION_REMOVE ? "removed" : state_name(status.state()));
  if (session.console.json) {
    Console::print_json(to_json(status).with("state", state));
    return;
  }
  if (session.console.quiet) return;
  Console::print(action == v1::ControlRequest::ACTION_SET_PRIORITY
                     ? fmt::format("Job {} has priority {}.", job, status.priority())
                     : fmt::format("Job {} is {}.", job, state));
}

}  // namespace kiln
