#include <fmt/core.h>

#include "client/commands.h"
#include "client/job_json.h"
#include "wire/messages.h"

namespace kiln {

void control_command(const Session& session, int64_t job, v1::ControlRequest::Action action, int priority) {
  v1::ControlRequest request;
  request.set_job(job);
  request.set_action(action);
  request.set_priority(priority);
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
