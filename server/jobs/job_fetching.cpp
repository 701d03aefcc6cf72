// The part of JobRegistry that clients watch and fetch jobs through.
#include <algorithm>

#include "core/farm_errors.h"
#include "server/jobs/job_outputs.h"
#include "server/jobs/job_registry.h"
#include "wire/messages.h"

namespace kiln {

v1::JobUpdate JobRegistry::update(const v1::WatchRequest& request, WatchCursor& cursor) {
  if (request.with_tiles() && request.protocol() != 0) ProtocolRange().admit(request.protocol());
  const JobId id = request.job();
  v1::JobUpdate update;
  *update.mutable_status() = status(id);
  if (cursor.starts != update.status().starts()) {
    const bool is_first = cursor.starts < 0;
    cursor = {.starts = update.status().starts()};
    if (request.with_tiles()) {
      cursor.ended = is_first && update.status().partly_fetched() && request.has_so_far() &&
                     request.so_far().engine() != update.status().engine();
      if (!cursor.ended) attach(request, cursor);
      introduce(id, update);
      update.set_fetcher(cursor.fetcher);
      if (cursor.ended) return update;
    }
  }

  if (const auto live = scheduler_.jobs().find(id); live != scheduler_.jobs().end()) {
    const ScheduledJob& job = live->second;
    // Until its stages are checked, the list may name evicted tiles.
    if (request.with_tiles() && job.unchecked.empty()) *update.mutable_tiles() = next_tiles(job, cursor.tiles);
    update.set_wanted_blobs(pack(std::vector(job.wanted.begin(), job.wanted.end())));
    return update;
  }
  const v1::JobOutcome outcome = table_.outcome(id);
  if (request.with_tiles()) *update.mutable_tiles() = next_tiles(outcome.tiles(), cursor.tiles);
  cursor.ended = update.tiles().stages_size() < kTilesPerUpdate;
  if (cursor.ended) *update.mutable_report() = outcome.report();
  return update;
}

void JobRegistry::attach(const v1::WatchRequest& request, WatchCursor& cursor) {
  const JobId id = request.job();
  const v1::JobStatus& stored = statuses_.at(id);
  const auto finished = [&] {
    return request.so_far().engine() == stored.engine() ? as_span(request.so_far().finished()) : std::span<const int>();
  };
  if (stored.state() == v1::JOB_STATE_DONE &&
      (incomplete_.contains(id) || std::ranges::count(tiles_apart_from(table_.outcome(id), finished()), Hash()) > 0)) {
    restart(id);
    cursor.starts = stored.starts();
  }
  if (!scheduler_.jobs().contains(id)) return;
  cursor.fetcher = scheduler_.attach(id, finished());
  record_deliveries(id);
}

void JobRegistry::introduce(JobId id, v1::JobUpdate& update) {
  *update.mutable_status() = status(id);
  *update.mutable_spec() = table_.spec(id);
  const auto live = scheduler_.jobs().find(id);
  *update.mutable_outputs() =
      live != scheduler_.jobs().end() ? describe_outputs(live->second.graph.plan()) : table_.outcome(id).outputs();
  for (v1::Output& output : *update.mutable_outputs()) output.set_engine(update.status().engine());
}

// A job that has ended keeps what it has until it is marked as fetched.
void JobRegistry::acknowledge(JobId id, const v1::Acknowledgement& news) {
  if (!scheduler_.jobs().contains(id) || news.engine() != engine_.whole) return;
  scheduler_.acknowledge(id, news.fetcher(), as_span(news.finished()), news.awaited());
  record_deliveries(id);
}

void JobRegistry::record_deliveries(JobId id) {
  const std::set<int>& delivered = scheduler_.jobs().at(id).delivered;
  v1::JobStatus& stored = statuses_.at(id);
  if (stored.delivered_size() == std::ssize(delivered)) return;
  stored.mutable_delivered()->Assign(delivered.begin(), delivered.end());
  try {
    table_.update(stored);
  } catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch): fetching is what makes room, so it must go on.
  }
}

void JobRegistry::note_loss(JobId id, const Hash& lost) {
  const auto stored = statuses_.find(id);
  if (stored == statuses_.end() || stored->second.state() != v1::JOB_STATE_DONE || incomplete_.contains(id)) return;
  if (std::ranges::count(unpack(table_.outcome(id).tiles().blobs()), lost) > 0) incomplete_.insert(id);
}

}  // namespace kiln
