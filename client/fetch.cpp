// `kiln fetch`, and `kiln watch`, which is the same without the files.
#include "client/commands.h"
#include "client/follow.h"
#include "client/receipt.h"

namespace kiln {
namespace {

// Following waits for ever for a coordinator to come back, which is wrong for one that was never there.
// The status is empty if there is no such job, which following then reports.
v1::JobStatus look_up(const Session& session, int64_t job) {
  v1::JobPage page;
  session.patiently([&] { page = session.connection.list_jobs(std::max<int64_t>(job, 1) - 1, session.stop); });
  return page.jobs().empty() || page.jobs(0).id() != job ? v1::JobStatus() : page.jobs(0);
}

// The coordinator notes only the second, so the id orders the jobs within it.
WorkDate listed_date(const v1::JobStatus& status) {
  return WorkDate::clock::from_time_t(status.submitted()) + std::chrono::nanoseconds(status.id());
}

}  // namespace

void watch_command(const JobSession& session, int64_t job) {
  look_up(session, job);
  follow_job(session, job, nullptr);
}

void fetch_command(const JobSession& session, int64_t job, const std::vector<std::filesystem::path>& outputs,
                   bool force) {
  const v1::JobStatus status = look_up(session, job);
  const auto open = [&](const v1::JobSpec& spec) {
    Destination destination = recall_destination(session.home, spec);
    if (!outputs.empty()) destination.paths = outputs;
    if (!destination.submitted) destination.submitted = listed_date(status);
    destination.force = force;
    return open_delivery(Value::parse(spec.settings()), destination);
  };
  follow_job(session, job, open, /*is_repeat=*/status.fetched() && outputs.empty());
}

}  // namespace kiln
