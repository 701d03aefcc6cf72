#include "client/session.h"

#include <algorithm>
#include <future>

#include "core/farm_errors.h"
#include "core/waiting.h"
#include "storage/s3_store.h"

namespace kiln {
namespace {

constexpr std::chrono::seconds kPatience{8};

}  // namespace

void Session::patiently(const std::function<void()>& call) const {
  Clock::time_point deadline = Clock::time_point::max();
  bool warned = false;
  for (Backoff backoff;;) {
    try {
      call();
      return;
    } catch (const DiskFull& error) {
      const char* where = dynamic_cast<const BucketTrouble*>(&error) != nullptr ? "" : "on the coordinator, ";
      if (!std::exchange(warned, true)) Console::warn(fmt::format("paused: {}{}", where, error.what()));
      deadline = Clock::time_point::max();
    } catch (const Unavailable&) {
      deadline = std::min(deadline, Clock::now() + kPatience);
      if (Clock::now() > deadline) throw;
    }
    if (!backoff.wait(stop)) throw Interrupted();
  }
}

std::vector<v1::JobStatus> Session::all_jobs(const v1::JobFilter& filter) const {
  for (std::vector<v1::JobStatus> jobs;;) {
    v1::JobPage page;
    patiently([&] { page = connection.list_jobs(jobs.empty() ? 0 : jobs.back().id(), stop, filter); });
    if (page.jobs().empty()) return jobs;
    std::ranges::move(*page.mutable_jobs(), std::back_inserter(jobs));
  }
}

void JobSession::upload(std::span<const Hash> names) const {
  const auto read = [&](const Hash& name) {
    Blob blob = blobs.find_here(name);
    if (!blob) throw MissingBlob(name);
    return blob;
  };
  // The coordinator syncs each blob before it takes a stream's next, so several streams keep its disk busy.
  constexpr size_t kStreams = 4;
  const size_t streams = std::min(kStreams, names.size());
  std::vector<std::future<void>> uploads;
  uploads.reserve(streams);
  for (size_t stream = 0; stream < streams; ++stream) {
    const size_t first = names.size() * stream / streams;
    const std::span<const Hash> share = names.subspan(first, names.size() * (stream + 1) / streams - first);
    uploads.push_back(std::async(std::launch::async, [&, share] { connection.upload(share, read, stop); }));
  }
  for (std::future<void>& upload : uploads) upload.get();
}

}  // namespace kiln
