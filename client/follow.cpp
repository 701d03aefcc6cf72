#include "client/follow.h"

#include <algorithm>

#include "client/job_json.h"
#include "client/progress.h"
#include "core/farm_errors.h"
#include "core/text.h"
#include "wire/messages.h"
#include "wire/versions.h"

namespace kiln {
namespace {

void supply(const JobSession& session, const v1::JobUpdate& update, bool required) {
  try {
    if (!update.wanted_blobs().empty()) session.upload(unpack(update.wanted_blobs()));
  } catch (const MissingBlob&) {
    if (required)
      throw Error("an input was damaged or evicted from the store, and this machine has no copy; submit the job again");
  }
}

void stream_status(const JobSession& session, const v1::JobStatus& status) {
  if (session.console.stream && !has_ended(status.state())) Console::print_json(to_json(status));
}

// The coordinator now knows of a lost tile, and makes it again, unless the job is someone else's.
void expect_remaking(int64_t job, bool is_read_only) {
  if (is_read_only) throw Error("some of job {} is gone, and only its owner or an admin may have it made again", job);
}

v1::JobUpdate await_end(const JobSession& session, int64_t job, const FollowOptions& options,
                        std::optional<Collector>& collector) {
  v1::WatchRequest request;
  request.set_job(job);
  request.set_protocol(kProtocol);
  request.mutable_frames()->Assign(options.frames.begin(), options.frames.end());
  request.set_with_tiles(collector.has_value());
  request.set_with_drafts(options.with_drafts);
  Progress progress(session.console);
  Backoff backoff;
  int denials = 0;
  bool is_read_only = false;
  v1::JobUpdate last;
  const auto receive = [&](const v1::JobUpdate& update) {
    is_read_only = update.status().read_only();
    progress.show(update.status());
    stream_status(session, update.status());
    supply(session, update, collector.has_value());
    if (collector) collector->take(update);
    if (update.has_report()) last = update;
    backoff = {};
    denials = 0;
  };
  while (!last.has_report()) {
    if (collector) *request.mutable_so_far() = collector->so_far();
    try {
      session.connection.watch(request, receive, session.stop);
    } catch (const MissingBlob&) {
      expect_remaking(job, is_read_only);
    } catch (const DiskFull& error) {
      if (session.connection.in_process()) throw;
      progress.show_obstacle(fmt::format("paused: {}", error.what()));
    } catch (const Unavailable&) {
      progress.show_obstacle("waiting for the coordinator to come back");
    } catch (const AccessDenied&) {
      if (++denials == Connection::kDenialLimit) throw;
    }
    if (!last.has_report() && !backoff.wait(session.stop)) throw Interrupted();
  }
  return last;
}

using Paths = std::vector<std::filesystem::path>;

Value to_list(const Paths& files) {
  std::vector<Value> names;
  names.reserve(files.size());
  for (const std::filesystem::path& file : files) names.emplace_back(file.string());
  return Value::list(names);
}

void report(const Console& console, const v1::JobUpdate& last, const Paths& files, const Paths& kept, double seconds) {
  const v1::JobStatus& status = last.status();
  if (console.json) {
    Console::print_json(to_json(status, last.report())
                            .with("files", to_list(files))
                            .with("kept", to_list(kept))
                            .with("seconds", seconds));
  } else if (status.state() == v1::JOB_STATE_DONE && !console.quiet) {
    for (const std::filesystem::path& file : files) Console::print("Wrote " + printable_line(file.string()));
    const std::string samples =
        status.samples() == 0 ? ""
                              : fmt::format(", with {} sample{}", status.samples(), status.samples() == 1 ? "" : "s");
    console.remark(fmt::format("Done in {}{}. Tasks: {} ran, {} from the cache.", describe_seconds(seconds), samples,
                               status.ran(), status.cached()));
  }
}

// Until this succeeds the coordinator only keeps the results for longer.
void mark_fetched(const JobSession& session, int64_t job) {
  try {
    session.patiently([&] { session.connection.control(job, v1::ControlRequest::ACTION_MARK_FETCHED, session.stop); });
  } catch (const Error& error) {
    Console::warn(fmt::format("job {} is not marked as fetched: {}", job, error.what()));
  }
}

[[noreturn]] void throw_ending(const v1::JobStatus& status, bool on_farm) {
  const int64_t job = status.id();
  if (status.state() == v1::JOB_STATE_CANCELLED)
    throw Error("job {} was cancelled{}{}", job, status.note().empty() ? "" : ": ", status.note());
  const bool is_partial = !status.failed_frames().empty();
  const std::string subject = on_farm ? fmt::format("job {}{}", job, is_partial ? "" : " failed") : status.name();
  if (status.bad_input()) throw InputError("{}: {}", subject, status.note());
  throw Error("{}: {}", subject, status.note());
}

}  // namespace

v1::JobStatus follow_job(const JobSession& session, int64_t job, const Collector::OpenDelivery& open_delivery,
                         const FollowOptions& options) {
  const bool on_farm = !session.connection.in_process();
  std::optional<Collector> collector;
  if (open_delivery) collector.emplace(session, job, open_delivery);
  v1::JobUpdate last;
  try {
    last = await_end(session, job, options, collector);
  } catch (const Interrupted&) {
    if (session.console.stream || options.is_unattended) throw;
    Console::error(on_farm ? fmt::format("job {0} goes on: reattach with `kiln fetch {0}` or `kiln watch {0}`, or stop "
                                         "it with `kiln cancel {0}`",
                                         job)
                           : "interrupted; run the same command to carry on from here");
    throw;
  }
  const v1::JobStatus& status = last.status();
  const bool done = status.state() == v1::JOB_STATE_DONE;
  const Paths kept = collector ? collector->kept() : Paths();
  // An edit cannot be told from an old picture that was touched or copied, so a script must not take it for the result.
  const auto is_changed = [](const std::filesystem::path& file) { return !recorded_origin(file).submitted; };
  const bool is_blocked = !options.is_repeat && std::ranges::any_of(kept, is_changed);
  const bool has_all = done && collector && !is_blocked && options.frames.empty();
  if (has_all && on_farm && !status.read_only()) mark_fetched(session, job);
  report(session.console, last, collector ? collector->files() : Paths(), kept,
         Seconds(Clock::now() - session.began).count());
  if (collector) std::ranges::for_each(collector->warnings(), Console::warn);
  const std::string remedy = on_farm ? fmt::format("`kiln fetch {} --force`", job) : "running it again";
  for (const std::filesystem::path& file : kept) {
    Console::warn(fmt::format("kept {}, which {}; {} overwrites it", printable_line(file.string()),
                              is_changed(file) ? "changed after this job was submitted" : "is newer than this job",
                              remedy));
  }
  if (done && is_blocked) throw Error("not all of this job's files were written");
  if (done || options.is_unattended) return status;
  throw_ending(status, on_farm);
}

}  // namespace kiln
