#include "server/jobs/job_registry.h"

#include <algorithm>
#include <ctime>
#include <map>

#include "core/farm_errors.h"
#include "core/text.h"
#include "server/jobs/job_outputs.h"
#include "server/jobs/job_progress.h"
#include "server/jobs/job_views.h"
#include "wire/messages.h"

namespace kiln {
namespace {

// A prepared scene, with its acceleration structure, takes about this many times the size of its blobs.
constexpr int kMemoryPerAssetByte = 3;
// Each is written to the table, and no call is answered meanwhile.
constexpr size_t kEndingsAtOnce = 16;

int64_t memory_need(const TaskGraph& graph, const Pins& inputs) {
  int64_t largest = 0;
  const auto size_of = [&](const std::vector<Hash>& assets) {
    int64_t bytes = 0;
    for (const Hash& asset : assets) bytes += inputs.size_of(asset);
    return bytes;
  };
  std::map<const std::vector<Hash>*, int64_t> shared{{nullptr, 0}};
  for (const Stage& stage : graph.plan().stages) {
    const auto [bytes, is_new] = shared.try_emplace(stage.shared_assets.get());
    if (is_new) bytes->second = size_of(*stage.shared_assets);
    largest = std::max(largest, bytes->second + size_of(stage.assets));
  }
  return kMemoryPerAssetByte * largest;
}

bool awaits_fetch(const v1::JobStatus& status) { return status.state() == v1::JOB_STATE_DONE && !status.fetched(); }

}  // namespace

JobRegistry::JobRegistry(JobTable& table, ResultStore& store, Scheduler& scheduler, RegistryOptions options)
    : table_(table),
      store_(store),
      scheduler_(scheduler),
      options_(std::move(options)),
      pins_(scheduler.pins(), store) {
  for (v1::JobStatus& status : table_.statuses()) {
    if (status.owner().empty()) complete_record(status);
    statuses_[status.id()] = status;
    record_bytes_[status.owner()] += record_bytes(status);
    if (status.unannounced()) unannounced_.insert(status.id());
    if (awaits_fetch(status)) pins_.pin_outcome(status, table_.outcome(status.id()));
    if (!has_ended(status.state())) resume(std::move(status));
  }
}

JobRegistry::Planned JobRegistry::plan(const v1::JobSpec& spec) const {
  check_spec(spec);
  const bool is_same_engine = spec.engine() == options_.engine.whole;
  // A program that gives no protocol is known by its engine alone.
  if (spec.protocol() != 0 || !is_same_engine) ProtocolRange().admit(spec.protocol());
  const Value settings = Value::parse(spec.settings());
  try {
    return {make_graph(spec, settings), settings};
  } catch (const InputError& error) {
    if (is_same_engine) throw;
    // The client has checked the job, so the likely cause is something that only its build knows.
    throw InputError("the farm has another build of Kiln, and may need upgrading for this job: {}", error.what());
  }
}

JobId JobRegistry::add(const Caller& caller, const v1::JobSpec& spec, Planned planned) {
  if (const std::optional<JobId> known = table_.find(spec.key())) return *known;
  std::vector<const v1::WorkerProfile*> workers;
  for (const auto& [id, worker] : scheduler_.workers()) workers.push_back(&worker.profile);
  require_kernels(planned.graph.plan(), workers);
  for (const JobId before : spec.after()) {
    if (!statuses_.contains(before)) throw InputError("--after: there is no job {}", before);
  }
  check_room(caller, caller.name, spec, planned.graph);
  v1::JobStatus status;
  describe_spec(spec, describe_outputs(planned.graph.plan()), status);
  status.set_owner(caller.name);
  if (const Value kind = planned.settings["kind"]; kind.is_text()) status.set_kind(printable_line(kind.text()));
  status.set_priority(spec.priority());
  status.set_submitted(std::time(nullptr));
  status.set_engine(options_.engine.whole);
  status.set_id(table_.add(spec, status));
  statuses_[status.id()] = status;
  record_bytes_[status.owner()] += record_bytes(status);
  options_.log.info(
      "job submitted",
      {{"job", status.id()}, {"name", status.name()}, {"tasks", planned.graph.size()}, {"by", caller.name}});
  start(status, spec, std::move(planned));
  return status.id();
}

v1::JobStatus JobRegistry::status(JobId id) const {
  const auto stored = statuses_.find(id);
  if (stored == statuses_.end()) throw InputError("there is no job {}", id);
  v1::JobStatus status = stored->second;
  status.set_partly_fetched(!status.delivered().empty());
  status.clear_delivered();
  status.clear_left_out();
  status.clear_revision();
  const auto live = scheduler_.jobs().find(id);
  if (live == scheduler_.jobs().end()) return status;
  const ScheduledJob& job = live->second;
  describe_progress(job, status);
  status.set_note(obstacle(job));
  status.set_state(state_of(status));
  if (status.state() != v1::JOB_STATE_RUNNING || !scheduler_.is_moving(job)) status.clear_seconds_left();
  return status;
}

v1::JobState JobRegistry::state_of(const v1::JobStatus& stored) const {
  if (stored.state() != v1::JOB_STATE_QUEUED) return stored.state();
  const auto live = scheduler_.jobs().find(stored.id());
  if (live == scheduler_.jobs().end() || !live->second.has_begun()) return stored.state();
  return obstacle(live->second).empty() ? v1::JOB_STATE_RUNNING : v1::JOB_STATE_WAITING;
}

std::string JobRegistry::obstacle(const ScheduledJob& job) const {
  if (std::string trouble = options_.store_trouble(); !trouble.empty()) return trouble;
  if (job.terms.after.empty()) return scheduler_.obstacle(job);
  for (const JobId id : job.terms.after) {
    const v1::JobState state = statuses_.at(id).state();
    if (!has_ended(state)) continue;
    return fmt::format("waiting for job {0}, which {1}: `kiln retry {0}` starts it again", id,
                       state == v1::JOB_STATE_FAILED ? "failed" : "was cancelled");
  }
  return fmt::format("waiting for job {} to finish", *job.terms.after.begin());
}

v1::JobOutline JobRegistry::outline(JobId id) {
  if (const auto live = scheduler_.jobs().find(id); live != scheduler_.jobs().end()) return make_outline(live->second);
  if (!statuses_.contains(id)) throw InputError("there is no job {}", id);
  std::optional<v1::JobOutline> kept = table_.outline(id);
  return kept ? *std::move(kept) : make_outline(table_.outcome(id));
}

v1::TileSheet JobRegistry::sheet(JobId id, int stage) {
  if (const auto live = scheduler_.jobs().find(id); live != scheduler_.jobs().end()) {
    return make_sheet(live->second, stage);
  }
  if (!statuses_.contains(id)) throw InputError("there is no job {}", id);
  std::optional<v1::TileSheet> kept = table_.sheet(id, stage);
  return kept ? *std::move(kept) : make_sheet(table_.outcome(id), stage);
}

std::vector<JobId> JobRegistry::settle() {
  std::vector<JobId> ended;
  for (const auto& [id, job] : scheduler_.jobs()) {
    const bool has_started = job.has_begun() && statuses_.at(id).started() == 0;
    if (has_started || (job.terms.exact && job.terms.cpu_class != statuses_.at(id).cpu_class())) {
      v1::JobStatus changed = statuses_.at(id);
      changed.set_cpu_class(job.terms.cpu_class);
      if (has_started) changed.set_started(std::time(nullptr));
      save(changed);
    }
    if (job.ended() && ended.size() < kEndingsAtOnce) ended.push_back(id);
  }
  for (const JobId id : ended) end(id, state_at_end(scheduler_.jobs().at(id)));
  return ended;
}

void JobRegistry::mark_announced(const v1::JobStatus& announced) {
  if (!unannounced_.contains(announced.id())) return;
  v1::JobStatus stored = statuses_.at(announced.id());
  if (stored.starts() != announced.starts()) return;
  stored.clear_unannounced();
  save(stored);
  unannounced_.erase(announced.id());
}

bool JobRegistry::is_of_failed_job(const Hash& blob) {
  if (failed_blobs_) return failed_blobs_->contains(blob);
  std::unordered_set<Hash> blobs;
  for (const auto& [id, status] : statuses_) {
    if (status.state() != v1::JOB_STATE_FAILED) continue;
    const v1::JobOutcome outcome = table_.outcome(id);
    std::ranges::copy(unpack(outcome.input_blobs()), std::inserter(blobs, blobs.end()));
    std::ranges::copy(tiles_apart_from(outcome, as_span(status.delivered())), std::inserter(blobs, blobs.end()));
  }
  return failed_blobs_.emplace(std::move(blobs)).contains(blob);
}

TaskGraph JobRegistry::make_graph(const v1::JobSpec& spec, const Value& settings) const {
  // The store may have been a newer coordinator's.
  if (spec.protocol() > kProtocol) {
    throw Error("it was submitted with protocol {}; upgrade the coordinator and its workers", spec.protocol());
  }
  return {options_.planner(settings, spec.tile()), options_.engine};
}

JobRegistry::Planned JobRegistry::plan_again(const v1::JobSpec& spec, const v1::JobStatus& status) const {
  const Value settings = revised(Value::parse(spec.settings()), status.revision());
  return {make_graph(spec, settings), settings};
}

void JobRegistry::complete_record(v1::JobStatus& status) {
  const v1::JobOutcome outcome = table_.outcome(status.id());
  describe_spec(table_.spec(status.id()), outcome.outputs(), status);
  status.set_owner(Caller::of_farm().name);
  if (status.state() == v1::JOB_STATE_DONE) status.set_frames_done(status.frame_count());
  for (const v1::JobOutline outline = table_.outline(status.id()).value_or(v1::JobOutline());
       const v1::StageSummary& stage : outline.stages()) {
    status.set_core_seconds(status.core_seconds() + stage.seconds());
  }
  try {
    if (has_ended(status.state())) table_.update(status);
  } catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch): the next start fills it in again.
  }
}

void JobRegistry::resume(v1::JobStatus status) {
  try {
    const v1::JobSpec spec = table_.spec(status.id());
    Planned planned = plan_again(spec, status);
    take_over(status);
    const std::vector<int> frames = frames_of(describe_outputs(planned.graph.plan()));
    status.set_frames(describe_frames(frames));
    status.set_frame_count(static_cast<int>(frames.size()));
    statuses_[status.id()] = status;
    start(status, spec, std::move(planned));
    options_.log.info("job resumed", {{"job", status.id()}});
  } catch (const Error& error) {
    // Left as it is in the table, so that the Kiln that took the job can still finish it.
    status.set_state(v1::JOB_STATE_FAILED);
    status.set_note(printable(fmt::format("this coordinator cannot plan the job: {}", error.what())));
    options_.log.warn("job not resumed", {{"job", status.id()}, {"reason", status.note()}});
    statuses_[status.id()] = std::move(status);
  }
}

void JobRegistry::restart(const Caller& caller, JobId id, std::span<const int> left_out) {
  const v1::JobSpec spec = table_.spec(id);
  v1::JobStatus status = statuses_.at(id);
  Planned planned = plan_again(spec, status);
  check_room(caller, status.owner(), spec, planned.graph);
  status.set_remaking(status.state() == v1::JOB_STATE_DONE);
  if (!status.remaking()) status.clear_ended();
  status.mutable_left_out()->Assign(left_out.begin(), left_out.end());
  status.set_state(v1::JOB_STATE_QUEUED);
  status.set_starts(status.starts() + 1);
  status.clear_note();
  status.clear_bad_input();
  status.clear_unannounced();
  take_over(status);
  if (status.fetched()) {
    for (const PlanOutput& output : planned.graph.plan().outputs) status.add_delivered(output.stage);
  }
  status.clear_fetched();
  save(status);
  unannounced_.erase(id);
  incomplete_.erase(id);
  failed_blobs_.reset();
  start(status, spec, std::move(planned));
  options_.log.info("job started again", {{"job", id}});
}

// Another engine may give other tiles, and may number the stages differently.
void JobRegistry::take_over(v1::JobStatus& status) const {
  if (status.engine() != options_.engine.whole) status.clear_delivered();
  status.set_engine(options_.engine.whole);
}

void JobRegistry::start(const v1::JobStatus& status, const v1::JobSpec& spec, Planned planned) {
  TaskGraph& graph = planned.graph;
  start_reviser(status, spec, planned.settings, graph);
  // It may be running by an earlier plan.
  scheduler_.remove_job(status.id());
  pins_.pin_inputs(status.id(), graph.input_blobs());
  JobTerms terms{.priority = status.priority(),
                 .paused = status.state() == v1::JOB_STATE_PAUSED,
                 .exact = spec.exact(),
                 .cpu_class = status.cpu_class(),
                 .memory = memory_need(graph, scheduler_.pins().inputs),
                 .owner = status.owner(),
                 .needs = {status.needs().begin(), status.needs().end()},
                 .left_out = {status.left_out().begin(), status.left_out().end()},
                 .plan_bytes = plan_bytes(spec, graph)};
  for (const JobId id : status.after()) {
    const auto before = statuses_.find(id);
    if (before != statuses_.end() && before->second.state() != v1::JOB_STATE_DONE && !before->second.remaking())
      terms.after.insert(id);
  }
  for (const Hash& blob : graph.input_blobs()) terms.input_bytes += scheduler_.pins().inputs.size_of(blob);
  scheduler_.add_job(status.id(), std::move(graph), std::move(terms));
  scheduler_.acknowledge(status.id(), 0, as_span(status.delivered()), 0);
}

void JobRegistry::end(JobId id, v1::JobState state, std::string note) {
  const ScheduledJob& job = scheduler_.jobs().at(id);
  v1::JobStatus status = statuses_.at(id);
  describe_progress(job, status);
  std::vector<int> failed = failed_frames_of(job);
  if (!job.terms.left_out.empty()) {
    std::ranges::set_intersection(table_.outcome(id).failed_frames(), job.terms.left_out, std::back_inserter(failed));
    std::ranges::sort(failed);
    if (job.ended() && !failed.empty()) state = v1::JOB_STATE_FAILED;
  }
  status.set_failed_frames(describe_frames(failed));
  status.set_state(state);
  status.clear_seconds_left();
  if (note.empty() && job.ended()) note = describe_ending(job, failed);
  status.set_note(std::move(note));
  status.set_bad_input(job.first_failure() != nullptr && job.first_failure()->bad_input);
  if (!status.remaking()) status.set_ended(std::time(nullptr));
  if (status.started() == 0 && job.ended()) status.set_started(status.ended());
  status.set_unannounced(options_.announces && !status.streamed() && state != v1::JOB_STATE_CANCELLED &&
                         !status.remaking());
  status.clear_remaking();
  // What an attached client still lacks is kept for it, even if another has had it.
  const auto is_delivered = [&](int stage) { return !job.demand.needs(stage); };
  status.clear_delivered();
  for (const int stage : job.delivered) {
    if (is_delivered(stage)) status.add_delivered(stage);
  }
  const std::vector<PlanOutput>& outputs = job.graph.plan().outputs;
  status.set_fetched(state == v1::JOB_STATE_DONE && std::ranges::all_of(outputs, is_delivered, &PlanOutput::stage));
  if (status.fetched()) status.clear_delivered();
  const JobViews views(job);
  v1::JobOutcome outcome = make_outcome(job);
  outcome.mutable_failed_frames()->Assign(failed.begin(), failed.end());
  table_.end(status, outcome, &views);
  statuses_[id] = status;
  if (status.unannounced()) unannounced_.insert(id);
  if (awaits_fetch(status)) {
    pins_.pin_outcome(status, outcome);
  } else {
    pins_.release(id);
  }
  scheduler_.remove_job(id);
  if (state == v1::JOB_STATE_DONE) scheduler_.note_done(id);
  if (state == v1::JOB_STATE_FAILED) {
    failed_blobs_.reset();
    options_.log.warn("job failed", {{"job", id}, {"reason", status.note()}});
  } else {
    options_.log.info(fmt::format("job {}", state_name(state)),
                      {{"job", id}, {"ran", status.ran()}, {"cached", status.cached()}});
  }
}

void JobRegistry::save(const v1::JobStatus& status) {
  table_.update(status);
  statuses_[status.id()] = status;
}

}  // namespace kiln
