// `kiln fetch --follow`: fetches every job that is not fetched yet, as it runs.
#include <algorithm>
#include <future>
#include <map>

#include "client/fetch.h"
#include "client/follow.h"
#include "client/receipt.h"
#include "core/farm_errors.h"
#include "core/text.h"
#include "storage/files.h"
#include "wire/messages.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// Each may hold a frame in memory, and a video's encoder.
constexpr size_t kJobsAtOnce = 16;
// For jobs that have ended, so that none waits behind long ones.
constexpr size_t kSparePlaces = 4;
constexpr std::chrono::milliseconds kListingPeriod{500};
// The wait after a failure doubles, up to the second of these.
constexpr std::chrono::seconds kFirstRetry{5};
constexpr std::chrono::seconds kLongestRetry{600};

// Neither a link nor ".." can lead out of the folder, and hidden folders are not for pictures.
bool is_within(const fs::path& path, const fs::path& folder) {
  std::error_code error;
  // Resolving stops at whatever is absent, but a writer would make that and go on.
  for (fs::path walked; const fs::path& part : path) {
    walked /= part;
    if (!fs::exists(walked, error) && (part == ".." || fs::is_symlink(walked, error))) return false;
  }
  const fs::path relative = fs::weakly_canonical(path, error).lexically_relative(folder);
  return !error && !relative.empty() && path.is_absolute() && path.native().find('\0') == std::string::npos &&
         std::ranges::none_of(relative, [](const fs::path& part) { return part.native().starts_with('.'); });
}

// Writing to a link replaces what it leads to. The path is a bake's folder, or the pattern of some frames.
bool stays_within(const fs::path& path, const fs::path& folder) {
  if (!is_within(path, folder)) return false;
  const auto leads_out = [&](const fs::directory_entry& entry) {
    return entry.is_symlink() && (!entry.exists() || !is_within(entry.path(), folder));
  };
  std::error_code absent;
  if (fs::is_directory(path, absent)) return std::ranges::none_of(fs::recursive_directory_iterator(path), leads_out);
  return std::ranges::none_of(
      fs::directory_iterator(path.parent_path(), absent), [&](const fs::directory_entry& entry) {
        const bool may_be_output =
            path.has_extension() ? entry.path().extension() == path.extension() : entry.path() == path;
        return may_be_output && leads_out(entry);
      });
}

std::string folder_name(const v1::JobStatus& job) {
  constexpr size_t kLongest = 100;
  std::string name = job.name() == job.file() ? fs::path(job.name()).stem().string() : job.name();
  std::ranges::replace_if(
      name, [](char letter) { return std::string_view(R"(/\:*?"<>|#)").find(letter) != std::string_view::npos; }, '_');
  return name.size() > kLongest ? std::to_string(job.id()) : fmt::format("{}-{}", job.id(), name);
}

// Lower comes first.
int urgency(const v1::JobStatus& job) {
  if (job.note().starts_with("waiting for `kiln fetch")) return 0;
  // Jobs that take turns keep their places, since a video cannot be resumed.
  if (job.state() == v1::JOB_STATE_RUNNING || job.state() == v1::JOB_STATE_WAITING) return 1;
  return job.state() == v1::JOB_STATE_QUEUED ? 2 : 3;
}

class Courier {
 public:
  Courier(const JobSession& session, const fs::path& folder, Log log)
      : session_(session),
        folder_(fs::canonical(folder.empty() ? "." : folder)),
        takes_paths_(!folder.empty()),
        log_(std::move(log)) {}
  ~Courier() {
    for (auto& [id, errand] : errands_) errand.stop.request_stop();
  }
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;

  void look() {
    for (auto entry = errands_.begin(); entry != errands_.end();)
      entry = settle(entry->first, entry->second) ? errands_.erase(entry) : std::next(entry);
    v1::JobFilter filter;
    filter.set_unfetched(true);
    std::vector<v1::JobStatus> jobs = session_.all_jobs(filter);
    std::erase_if(jobs, [&](const v1::JobStatus& job) { return !errands_.contains(job.id()) && !is_due(job); });
    std::ranges::stable_sort(jobs, {},
                             [&](const auto& job) { return std::pair(urgency(job), !errands_.contains(job.id())); });
    for (size_t place = 0; const v1::JobStatus& job : jobs) {
      const auto errand = errands_.find(job.id());
      if (has_ended(job.state())) {
        if (errand == errands_.end() && errands_.size() < kJobsAtOnce + kSparePlaces) begin(job);
      } else if (++place > kJobsAtOnce) {
        if (errand != errands_.end()) errand->second.stop.request_stop();
      } else if (errand == errands_.end() && errands_.size() < kJobsAtOnce) {
        begin(job);
      }
    }
  }

 private:
  struct Errand {
    std::stop_source stop;
    std::future<void> outcome;
  };
  struct Setback {
    Clock::duration wait = kFirstRetry / 2;
    Clock::time_point until;
  };

  // The coordinator notes only a job that is done as fetched, so this file stands for the others. A retry has another.
  fs::path mark_of(const v1::JobStatus& job) const {
    return session_.home.data / "delivered" / fmt::format("{}-{}-{}", job.id(), job.submitted(), job.starts());
  }

  bool is_due(const v1::JobStatus& job) const {
    if (job.streamed() || job.read_only()) return false;
    // Someone is fetching it again, perhaps to another place.
    if (job.remaking() && job.partly_fetched()) return false;
    if (has_ended(job.state()) && job.state() != v1::JOB_STATE_DONE && job.frames_done() == 0) return false;
    const auto setback = setbacks_.find(job.id());
    return (setback == setbacks_.end() || Clock::now() >= setback->second.until) && !fs::exists(mark_of(job));
  }

  Destination place(const v1::JobStatus& job, const v1::JobSpec& spec) const {
    Destination destination = recall_destination(session_.home, spec);
    if (!destination.paths.empty() && has_receipt(session_.home, spec)) return destination;
    const auto is_allowed = [&](const std::string& path) { return stays_within(path, folder_); };
    if (takes_paths_ && !spec.paths().empty() && std::ranges::all_of(spec.paths(), is_allowed)) {
      destination.paths.assign(spec.paths().begin(), spec.paths().end());
      return destination;
    }
    const fs::path own = folder_ / folder_name(job);
    if (!stays_within(own, folder_)) throw Error("{} has a link that leads out of {}", own.string(), folder_.string());
    fs::create_directories(own);
    for (fs::path& path : destination.paths) path = own / path;
    destination.job_name = own / destination.job_name;
    return destination;
  }

  void begin(const v1::JobStatus& job) {
    log_.info("following", {{"job", job.id()}, {"name", job.name()}, {"owner", job.owner()}});
    Errand& errand = errands_[job.id()];
    errand.outcome =
        std::async(std::launch::async, [this, job, stop = errand.stop.get_token()] { deliver(job, stop); });
  }

  void deliver(const v1::JobStatus& job, const std::stop_token& stop) const {
    const Session silent{session_.connection, {.quiet = true}, stop};
    const JobSession session{silent, session_.blobs, session_.home};
    std::string where;
    const auto open = [&](const v1::JobSpec& spec) {
      Destination destination = place(job, spec);
      where = destination.paths.empty() ? destination.job_name : destination.paths.front().string();
      return open_fetched(session, job, spec, std::move(destination), {});
    };
    const v1::JobStatus ended = follow_job(session, job.id(), open, {.is_repeat = true, .is_unattended = true});
    log_.info("delivered",
              {{"job", job.id()}, {"state", std::string(state_name(ended.state()))}, {"to", printable_line(where)}});
    if (ended.state() == v1::JOB_STATE_DONE) return;
    create_private_folder(mark_of(job).parent_path(), Durability::kCache);
    write_private_file(mark_of(ended), "", Durability::kCache);
  }

  // Returns whether the errand is over.
  bool settle(int64_t job, Errand& errand) {
    if (errand.outcome.wait_for(Seconds()) != std::future_status::ready) return false;
    try {
      errand.outcome.get();
      setbacks_.erase(job);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): it made way for a job that is moving.
    } catch (const std::exception& error) {
      Setback& setback = setbacks_[job];
      setback.wait = std::min<Clock::duration>(2 * setback.wait, kLongestRetry);
      setback.until = Clock::now() + setback.wait;
      log_.warn("not delivered, and will be tried again", {{"job", job}, {"reason", error.what()}});
    }
    return true;
  }

  const JobSession& session_;
  fs::path folder_;
  // Whether a job's own paths count, where they lie within the folder.
  bool takes_paths_;
  Log log_;
  std::map<int64_t, Setback> setbacks_;
  std::map<int64_t, Errand> errands_;
};

}  // namespace

void deliver_command(const JobSession& session, const fs::path& folder, const Log& log) {
  if (!folder.empty()) fs::create_directories(folder);
  Courier courier(session, folder, log);
  bool is_connected = false;
  bool has_warned = false;
  int denials = 0;
  do {
    try {
      if (!is_connected && session.connection.who_am_i(session.stop).role() == "viewer")
        throw Error("a viewer cannot fetch jobs; use an artist's join file, or an admin's for everyone's jobs");
      if (!std::exchange(is_connected, true)) log.info("following the farm's jobs");
      courier.look();
      has_warned = false;
      denials = 0;
    } catch (const Unavailable& error) {
      if (!std::exchange(has_warned, true)) log.warn("not connected, and will keep trying", {{"reason", error.what()}});
      is_connected = false;
    } catch (const AccessDenied&) {
      if (++denials == Connection::kDenialLimit) throw;
    }
  } while (sleep_unless_stopped(kListingPeriod, session.stop));
  throw Interrupted();
}

}  // namespace kiln
