#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/commands.h"
#include "wire/messages.h"

namespace kiln {
namespace {

// A long list would push the other columns off the screen. --json has it whole.
std::string shortened(const std::string& frames) {
  constexpr size_t kLongest = 20;
  return frames.size() <= kLongest ? frames : frames.substr(0, frames.rfind(',', kLongest)) + ",...";
}

std::vector<std::string> row_of(const v1::JobStatus& job) {
  const int64_t until = job.ended() != 0 ? job.ended() : std::time(nullptr);
  return {std::to_string(job.id()),
          job.name(),
          job.owner(),
          std::string(state_name(job.state())),
          std::to_string(job.priority()),
          shortened(job.frames()),
          fmt::format("{}%", static_cast<int>(100 * job.progress())),
          job.seconds_left() > 0 ? describe_seconds(job.seconds_left()) : "",
          describe_date(job.submitted()),
          job.started() != 0 ? describe_seconds(static_cast<double>(std::max<int64_t>(until - job.started(), 0))) : "",
          fmt::format("{:.2f}", job.core_seconds() / 3600),
          fmt::format("{}", fmt::join(job.outputs(), " ")),
          job.note()};
}

}  // namespace

void jobs_command(const Session& session, v1::JobFilter filter, bool mine) {
  const bool is_filtered = mine || filter.ByteSizeLong() > 0;
  if (mine) session.patiently([&] { filter.set_owner(session.connection.who_am_i(session.stop).name()); });
  std::vector<Value> list;
  std::vector<std::vector<std::string>> rows{{"ID", "NAME", "OWNER", "STATE", "PRIORITY", "FRAMES", "DONE", "LEFT",
                                              "SUBMITTED", "TIME", "CORE-HOURS", "OUTPUTS", "NOTE"}};
  for (const v1::JobStatus& job : session.all_jobs(filter)) {
    if (session.console.json) {
      list.push_back(to_json(job));
    } else {
      rows.push_back(row_of(job));
    }
  }
  if (session.console.json) {
    Console::print_json(Value::list(list));
    return;
  }
  if (rows.size() == 1) {
    session.console.remark(is_filtered ? "No job matches." : "No jobs. Submit one with `kiln render JOB --farm FILE`.");
    return;
  }
  Console::print_table(rows);
}

}  // namespace kiln
