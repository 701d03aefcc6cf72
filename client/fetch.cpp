// `kiln fetch`, and `kiln watch`, which is the same without the files.
#include "client/commands.h"
#include "client/follow.h"
#include "client/receipt.h"
#include "core/error.h"

namespace kiln {
namespace {

// Following waits for ever for a coordinator to come back, which is wrong for one that was never there.
void reach_coordinator(const Session& session) {
  session.patiently([&] { session.connection.list_jobs(INT64_MAX, session.stop); });
}

// By the coordinator's clock, and only to the second.
WorkDate listed_date(const Session& session, int64_t job) {
  const v1::JobPage page = session.connection.list_jobs(job - 1, session.stop);
  if (page.jobs().empty() || page.jobs(0).id() != job) throw Error("job {} has been removed", job);
  return WorkDate::clock::from_time_t(page.jobs(0).submitted());
}

}  // namespace

void watch_command(const JobSession& session, int64_t job) {
  reach_coordinator(session);
  follow_job(session, job, nullptr);
}

void fetch_command(const JobSession& session, int64_t job, const std::vector<std::filesystem::path>& outputs,
                   bool force) {
  reach_coordinator(session);
  follow_job(session, job, [&](const v1::JobSpec& spec) {
    Destination destination = recall_destination(session.home, spec);
    if (!outputs.empty()) destination.paths = outputs;
    if (!destination.submitted) destination.submitted = listed_date(session, job);
    destination.force = force;
    return open_delivery(Value::parse(spec.settings()), destination);
  });
}

}  // namespace kiln
