// The part of JobRegistry that clients watch and fetch jobs through.
#include <algorithm>

#include "core/farm_errors.h"
#include "server/jobs/job_outputs.h"
#include "server/jobs/job_progress.h"
#include "server/jobs/job_registry.h"
#include "wire/messages.h"

namespace kiln {
namespace {

void update_live(const ScheduledJob& job, const v1::WatchRequest& request, WatchCursor& cursor, v1::JobUpdate& update) {
  update.set_wanted_blobs(pack(std::vector(job.wanted.begin(), job.wanted.end())));
  // Until its stages are checked, the list may name evicted tiles.
  if (!job.unchecked.empty()) return;
  if (request.with_tiles()) *update.mutable_tiles() = next_tiles(job, cursor.tiles);
  if (request.with_drafts()) *update.mutable_drafts() = next_drafts(job, cursor.drafts);
  if (cursor.unwanted.empty() || update.tiles().stages_size() == kTilesPerUpdate) return;
  bool has_failed = false;
  for (const PlanOutput& output : job.graph.plan().outputs) {
    if (std::ranges::binary_search(cursor.unwanted, output.stage)) continue;
    if (job.demand.is_abandoned(output.stage)) {
      has_failed = true;
    } else if (!job.graph.is_complete(output.stage)) {
      return;
    }
  }
  cursor.ended = true;
  *update.mutable_report() = job.tally.report(job.graph);
  update.mutable_status()->set_state(has_failed ? v1::JOB_STATE_FAILED : v1::JOB_STATE_DONE);
  update.mutable_status()->set_note(has_failed ? describe_ending(job, failed_frames_of(job)) : "");
}

}  // namespace

v1::JobUpdate JobRegistry::update(const Caller& caller, const v1::WatchRequest& request, WatchCursor& cursor) {
  if (request.with_tiles() || request.with_spec() || request.with_drafts())
    caller.require(Role::kArtist, "fetch a job's files");
  if (request.with_tiles() && request.protocol() != 0) ProtocolRange().admit(request.protocol());
  const JobId id = request.job();
  v1::JobUpdate update;
  *update.mutable_status() = status(id);
  if (cursor.starts != update.status().starts()) {
    const bool is_first = cursor.starts < 0;
    cursor = {.starts = update.status().starts()};
    if (!request.frames().empty())
      cursor.unwanted = stages_apart_from(update.status(), outputs_of(id), as_span(request.frames()));
    if (request.with_tiles()) {
      cursor.ended = is_first && update.status().partly_fetched() && request.has_so_far() &&
                     request.so_far().engine() != update.status().engine();
      if (!cursor.ended) attach(caller, request, cursor);
      introduce(id, update);
      update.set_fetcher(cursor.fetcher);
    } else if (request.with_spec()) {
      introduce(id, update);
    }
  }
  if (const auto live = scheduler_.jobs().find(id); !cursor.ended && live != scheduler_.jobs().end()) {
    update_live(live->second, request, cursor, update);
  } else if (!cursor.ended) {
    update_ended(request, cursor, update);
  }
  leave_out(cursor.unwanted, update);
  update.mutable_status()->set_read_only(!caller.may_manage(update.status().owner()));
  return update;
}

void JobRegistry::update_ended(const v1::WatchRequest& request, WatchCursor& cursor, v1::JobUpdate& update) {
  const v1::JobOutcome outcome = table_.outcome(request.job());
  if (request.with_tiles()) *update.mutable_tiles() = next_tiles(outcome.tiles(), cursor.tiles);
  cursor.ended = update.tiles().stages_size() < kTilesPerUpdate;
  if (cursor.ended) *update.mutable_report() = outcome.report();
  if (!cursor.unwanted.empty() && !incomplete_.contains(request.job()) &&
      unfinished_outputs(outcome, cursor.unwanted).empty()) {
    update.mutable_status()->set_state(v1::JOB_STATE_DONE);
  }
}

// Someone else's job is only read: what they fetch is still kept for its owner, and nothing is made again for them.
void JobRegistry::attach(const Caller& caller, const v1::WatchRequest& request, WatchCursor& cursor) {
  const JobId id = request.job();
  const v1::JobStatus& stored = statuses_.at(id);
  const bool may_manage = caller.may_manage(stored.owner());
  const auto finished = [&] {
    return request.so_far().engine() == stored.engine() ? as_span(request.so_far().finished()) : std::span<const int>();
  };
  std::vector<int> skipped = cursor.unwanted;
  std::ranges::copy(finished(), std::back_inserter(skipped));
  if (stored.state() == v1::JOB_STATE_DONE &&
      (incomplete_.contains(id) || std::ranges::count(tiles_apart_from(table_.outcome(id), skipped), Hash()) > 0)) {
    if (!may_manage) {
      throw Forbidden("some of job {} has been evicted, and only {} or an admin may have it made again", id,
                      stored.owner());
    }
    restart(caller, id);
    cursor.starts = stored.starts();
    // Another engine may number the stages differently.
    if (!request.frames().empty())
      cursor.unwanted = stages_apart_from(stored, outputs_of(id), as_span(request.frames()));
  }
  if (!scheduler_.jobs().contains(id) || !may_manage) return;
  cursor.fetcher = scheduler_.attach(id, finished(), cursor.unwanted);
  record_deliveries(id);
}

google::protobuf::RepeatedPtrField<v1::Output> JobRegistry::outputs_of(JobId id) {
  const auto live = scheduler_.jobs().find(id);
  return live != scheduler_.jobs().end() ? describe_outputs(live->second.graph.plan()) : table_.outcome(id).outputs();
}

void JobRegistry::introduce(JobId id, v1::JobUpdate& update) {
  *update.mutable_status() = status(id);
  v1::JobSpec& spec = *update.mutable_spec() = table_.spec(id);
  // Files say how many samples they have. The rest of a revision is no business of a client's.
  if (const int samples = statuses_.at(id).samples(); samples > 0 && !statuses_.at(id).revision().empty())
    spec.set_settings(Value::parse(spec.settings()).with("samples", samples).dump());
  *update.mutable_outputs() = outputs_of(id);
  for (v1::Output& output : *update.mutable_outputs()) output.set_engine(update.status().engine());
}

// A job that has ended keeps what it has until it is marked as fetched.
void JobRegistry::acknowledge(JobId id, const v1::Acknowledgement& news) {
  if (!scheduler_.jobs().contains(id) || news.engine() != options_.engine.whole) return;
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
  if (stored == statuses_.end() || !has_ended(stored->second.state()) || incomplete_.contains(id)) return;
  if (std::ranges::count(unpack(table_.outcome(id).tiles().blobs()), lost) > 0) incomplete_.insert(id);
}

}  // namespace kiln
