#include "server/announcer.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/farm_errors.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr std::chrono::milliseconds kPeriod{200};
constexpr std::chrono::seconds kCommandLimit{60};
constexpr std::chrono::seconds kWebhookPatience{10};
constexpr std::chrono::seconds kFirstRetry{1};
constexpr std::chrono::seconds kLongestRetry{300};
// News that is older than this is given up.
constexpr std::chrono::seconds kNewsLife{std::chrono::hours(24)};

// Chat services show "text", and would take a name such as "<!channel>" for markup.
std::string describe_news(const v1::JobStatus& job) {
  const std::string ending = job.state() == v1::JOB_STATE_DONE ? "is done" : "failed: " + job.note();
  std::string text;
  for (const char letter : fmt::format("Job {} ({}, by {}) {}", job.id(), job.name(), job.owner(), ending)) {
    const std::map<char, const char*> entities{{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}};
    text += entities.contains(letter) ? entities.at(letter) : std::string(1, letter);
  }
  return to_json(job).with("text", text).dump();
}

// It gets a process group of its own, so that all of it can be ended, and none of the coordinator's descriptors or
// secrets.
pid_t spawn(std::string command, std::vector<std::string> variables, int input) {
  std::vector<char*> environment;
  environment.reserve(variables.size());
  for (std::string& variable : variables) environment.push_back(variable.data());
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto begins = [&](std::string_view prefix) { return std::string_view(*entry).starts_with(prefix); };
    if (!begins("KILN_JOB_") && !begins("KILN_WEBHOOK=") && !begins("AWS_")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> words{shell.data(), flag.data(), command.data(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawn(&child, words[0], &actions, &attributes, words.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("it cannot be started: {}", std::generic_category().message(failure));
  return child;
}

// What people typed reaches the command only as variables and input, and so is never read as part of it.
void run_command(const std::string& command, const v1::JobStatus& job, const std::stop_token& stop) {
  const std::string news = describe_news(job) + '\n';
  const int input = memfd_create("job", MFD_CLOEXEC);
  const AtExit close_input([&] { close(input); });
  if (pwrite(input, news.data(), news.size(), 0) != std::ssize(news)) throw Error("there is no memory for its input");
  const pid_t child =
      spawn(command,
            {fmt::format("KILN_JOB_ID={}", job.id()), "KILN_JOB_NAME=" + job.name(), "KILN_JOB_OWNER=" + job.owner(),
             fmt::format("KILN_JOB_STATE={}", state_name(job.state())), "KILN_JOB_NOTE=" + job.note()},
            input);
  const Clock::time_point deadline = Clock::now() + kCommandLimit;
  int status = 0;
  for (Backoff backoff; waitpid(child, &status, WNOHANG) == 0;) {
    if (backoff.wait(stop) && Clock::now() < deadline) continue;
    kill(-child, SIGKILL);
    waitpid(child, &status, 0);
    if (stop.stop_requested()) throw Interrupted();
    throw Error("it was ended after {} s", kCommandLimit.count());
  }
  if (status != 0)
    throw Error("it ended with status {}", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace

Announcer::Announcer(Coordinator& coordinator, AnnouncerOptions options)
    : coordinator_(coordinator), options_(std::move(options)) {
  const std::string& url = options_.webhook;
  if (!url.empty() && !url.starts_with("https://") && !url.starts_with("http://"))
    throw InputError("--webhook must begin with https:// or http://");
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (sleep_unless_stopped(kPeriod, stop)) {
      try {
        announce_all(stop);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is stopping, or the disk is full.
      }
    }
  });
}

// A webhook that is down keeps no command waiting.
void Announcer::announce_all(const std::stop_token& stop) {
  const std::vector<v1::JobStatus> jobs = coordinator_.unannounced();
  for (const v1::JobStatus& job : jobs) {
    if (options_.command.empty() || (commanded_.contains(job.id()) && commanded_[job.id()] == job.starts())) continue;
    try {
      run_command(options_.command, job, stop);
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      coordinator_.log().warn("the command for a job's end failed", {{"job", job.id()}, {"reason", error.what()}});
    }
    commanded_[job.id()] = job.starts();
  }
  for (const v1::JobStatus& job : jobs) {
    if (Clock::now() < next_call_) return;
    const bool is_stale = std::time(nullptr) - job.ended() > kNewsLife.count();
    if (options_.webhook.empty() || call_webhook(job, stop) || is_stale) {
      retry_wait_ = {};
      coordinator_.mark_announced(job);
      commanded_.erase(job.id());
    } else {
      retry_wait_ = std::clamp<Clock::duration>(2 * retry_wait_, kFirstRetry, kLongestRetry);
      next_call_ = Clock::now() + retry_wait_;
    }
  }
}

bool Announcer::call_webhook(const v1::JobStatus& job, const std::stop_token& stop) {
  constexpr int kSlowDown = 429;
  constexpr int kFirstServerError = 500;
  std::string reason;
  bool is_final = false;
  try {
    const HttpAnswer answer = http_.send({.method = "POST",
                                          .url = options_.webhook,
                                          .headers = {"Content-Type: application/json"},
                                          .body = BlobStream(std::make_shared<const std::string>(describe_news(job))),
                                          .most_bytes = 0,
                                          .patience = kWebhookPatience,
                                          .stop = stop});
    if (answer.is_success()) return true;
    reason = fmt::format("it answers with status {}", answer.status);
    is_final = answer.status < kFirstServerError && answer.status != kSlowDown;
  } catch (const Unavailable& error) {
    reason = error.what();
  }
  coordinator_.log().warn(is_final ? "the webhook refused a job's news" : "the webhook failed, and will be tried again",
                          {{"job", job.id()}, {"reason", reason}});
  return is_final;
}

}  // namespace kiln
