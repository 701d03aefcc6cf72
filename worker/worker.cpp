#include "worker/worker.h"

#include <malloc.h>
#include <unistd.h>

#include "core/farm_errors.h"
#include "core/text.h"
#include "wire/machine.h"

namespace kiln {
namespace {

constexpr std::chrono::minutes kRestAfter{1};
// Memory that has been freed is kept for the next task, but not for this long.
constexpr std::chrono::seconds kTrimAfter{2};
// How long a draining worker waits for a coordinator to take its results.
constexpr std::chrono::seconds kDrainPatience{10};

WorkerOptions completed(WorkerOptions options) {
  v1::WorkerProfile& profile = *options.hello.mutable_profile();
  if (profile.name().empty()) profile.set_name(printable_line(fmt::format("{}:{}", host_name(), getpid())));
  if (profile.run().empty()) profile.set_run(random_hex(16));
  // For each thread a task runs and another waits, while two more are in transit.
  if (profile.slots() == 0) profile.set_slots(2 * profile.threads() + 2);
  return options;
}

}  // namespace

Worker::Worker(Connection& connection, FarmBlobs& blobs, WorkerOptions options)
    : connection_(connection),
      blobs_(blobs),
      options_(completed(std::move(options))),
      runner_(blobs, options_.run_kernel, options_.hello.profile().threads(), options_.log),
      table_(options_.hello.profile().slots(), [this](LeasedTask& task) { return runner_.run(task); }) {}

void Worker::run(const std::stop_token& stop) {
  Backoff backoff;
  int denials = 0;
  std::optional<Clock::time_point> cut_off_since;
  do {
    std::string reason;
    try {
      converse(stop);
    } catch (const Interrupted&) {
      return;
    } catch (const Unavailable& error) {
      reason = error.what();
    } catch (const AccessDenied& error) {
      if (++denials == Connection::kDenialLimit) throw;
      reason = error.what();
    }
    if (is_finished()) return;
    if (std::exchange(joined_, false) || !cut_off_since) {
      // In one process this happens only after being suspended, and mends itself at once.
      if (!connection_.in_process()) options_.log.warn("not connected, and will keep trying", {{"reason", reason}});
      cut_off_since = Clock::now();
      backoff = {};
      denials = 0;
    }
    if (draining_ && Clock::now() - *cut_off_since > kDrainPatience) return;
  } while (backoff.wait(stop));
}

void Worker::drain() {
  options_.log.info("draining");
  draining_ = true;
  table_.drain();
}

void Worker::converse(const std::stop_token& stop) {
  check_away();
  const std::unique_ptr<WorkCall> call = connection_.work(stop);
  v1::WorkerNews greeting;
  greeting.set_away(away_);
  *greeting.mutable_hello() = options_.hello;
  table_.list_held(*greeting.mutable_hello());
  if (call->write(greeting)) {
    const std::jthread sender([&](const std::stop_token& ended) { send_news(*call, ended); });
    for (v1::Orders orders; call->read(orders);) {
      if (!std::exchange(joined_, true)) {
        const v1::WorkerProfile& profile = options_.hello.profile();
        options_.log.info("joined the farm", {{"name", profile.name()}, {"threads", profile.threads()}});
        blobs_.note_bucket(orders.has_bucket());
        options_.hello.clear_crash();
        options_.hello.clear_after_clean_exit();
      }
      table_.obey(orders);
    }
  }
  call->finish();
  throw Unavailable("the coordinator closed the connection");
}

void Worker::send_news(WorkCall& call, const std::stop_token& stop) {
  while (!is_finished()) {
    v1::WorkerNews news = table_.next_news(stop);
    news.set_trouble(blobs_.trouble());
    if (stop.stop_requested() || !call.write(news)) return;
    check_away();
  }
  // The coordinator answers by hanging up. Without this it would list the worker as lost.
  v1::WorkerNews farewell;
  farewell.set_leaving(true);
  if (call.write(farewell)) sleep_unless_stopped(limits::kHeartbeat, stop);
  call.cancel();
}

void Worker::check_away() {
  const std::string reason = options_.away();
  if (reason == std::exchange(away_, reason)) return;
  table_.set_away(reason);
  if (reason.empty()) {
    options_.log.info("taking tasks again");
  } else {
    options_.log.info("giving way", {{"reason", reason}});
  }
}

bool Worker::is_finished() {
  const Clock::duration idle = table_.idle_time();
  // A machine's owner should not wait a minute for its memory.
  const bool should_rest = idle > kRestAfter || (!away_.empty() && !table_.is_running());
  if (should_rest && !rested_) {
    runner_.rest();
    options_.rest();
    trimmed_ = {};
  }
  if (idle > kTrimAfter && trimmed_ < Clock::now() - idle) {
    malloc_trim(0);
    trimmed_ = Clock::now();
  }
  rested_ = should_rest;
  if (idle == Clock::duration::zero()) return false;
  return draining_ ||
         (options_.exit_when_idle && idle > std::max<Seconds>(*options_.exit_when_idle, limits::kHeartbeat));
}

}  // namespace kiln
