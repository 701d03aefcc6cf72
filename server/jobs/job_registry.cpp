#include "server/jobs/job_registry.h"

#include <algorithm>
#include <ctime>
#include <map>

#include "core/farm_errors.h"
#include "core/text.h"
#include "server/jobs/job_outputs.h"
#include "server/jobs/job_views.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

// A prepared scene, with its acceleration structure, takes about this many times the size of its blobs.
constexpr int kMemoryPerAssetByte = 3;
// Each is written to the table, and no call is answered meanwhile.
constexpr size_t kEndingsAtOnce = 16;

void check_priority(int priority) {
  if (priority < -limits::kPriority || priority > limits::kPriority) {
    throw InputError("a priority must be from -{0} to {0}", limits::kPriority);
  }
}

void check_spec(const v1::JobSpec& spec) {
  const auto too_long = [](const std::string& text) { return text.size() > limits::kNameBytes; };
  if (spec.key().empty() || too_long(spec.key()))
    throw InputError("a job needs a key of 1 to {} bytes", limits::kNameBytes);
  if (too_long(spec.name()) || std::ranges::any_of(spec.files(), too_long)) {
    throw InputError("a name may have at most {} bytes", limits::kNameBytes);
  }
  if (spec.files_size() > limits::kFilesPerJob)
    throw InputError("-o may be given at most {} times", limits::kFilesPerJob);
  if (spec.settings().size() > limits::kSettingsBytes) {
    throw InputError("a job's settings may take at most {} MiB", limits::kSettingsBytes >> 20);
  }
  if (spec.tile() < 0 || spec.tile() > limits::kTileSide)
    throw InputError("--tile may be at most {}", limits::kTileSide);
  check_priority(spec.priority());
}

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

void require_kernels(const Plan& plan, const std::vector<const v1::WorkerProfile*>& workers) {
  if (workers.empty()) return;
  for (const std::string& kernel : workers.front()->absent_kernels()) {
    const auto lacks = [&](const auto* worker) { return std::ranges::count(worker->absent_kernels(), kernel) > 0; };
    if (std::ranges::count(plan.stages, kernel, &Stage::kernel) == 0 || !std::ranges::all_of(workers, lacks)) continue;
    throw InputError(
        "the job needs {}, whose library no worker was built with; install micromamba, mamba or conda and run "
        "scripts/build again",
        kernel);
  }
}

JobRegistry::JobRegistry(JobTable& table, ResultStore& store, Scheduler& scheduler, Planner planner,
                         EngineVersion engine, Log log)
    : table_(table),
      scheduler_(scheduler),
      planner_(std::move(planner)),
      engine_(std::move(engine)),
      log_(std::move(log)),
      pins_(scheduler.pins(), store) {
  for (v1::JobStatus& status : table_.statuses()) {
    statuses_[status.id()] = status;
    if (awaits_fetch(status)) pins_.pin_outcome(status, table_.outcome(status.id()));
    if (!has_ended(status.state())) resume(std::move(status));
  }
}

JobRegistry::Planned JobRegistry::plan(const v1::JobSpec& spec) const {
  check_spec(spec);
  const bool is_same_engine = spec.engine() == engine_.whole;
  // A program that gives no protocol is known by its engine alone.
  if (spec.protocol() != 0 || !is_same_engine) ProtocolRange().admit(spec.protocol());
  const Value settings = Value::parse(spec.settings());
  try {
    return {make_graph(spec, settings), settings["kind"].is_text() ? printable_line(settings["kind"].text()) : ""};
  } catch (const InputError& error) {
    if (is_same_engine) throw;
    // The client has checked the job, so the likely cause is something that only its build knows.
    throw InputError("the farm has another build of Kiln, and may need upgrading for this job: {}", error.what());
  }
}

JobId JobRegistry::add(const v1::JobSpec& spec, Planned planned) {
  if (const std::optional<JobId> known = table_.find(spec.key())) return *known;
  std::vector<const v1::WorkerProfile*> workers;
  for (const auto& [id, worker] : scheduler_.workers()) workers.push_back(&worker.profile);
  require_kernels(planned.graph.plan(), workers);
  int64_t tasks = planned.graph.size();
  for (const auto& [id, job] : scheduler_.jobs()) tasks += job.graph.size();
  if (tasks > limits::kLiveTasks || scheduler_.jobs().size() >= limits::kLiveJobs) {
    throw Error("the farm is full: it takes at most {} unfinished jobs, with {} tasks", limits::kLiveJobs,
                limits::kLiveTasks);
  }
  v1::JobStatus status;
  status.set_name(printable_line(spec.name()));
  status.set_kind(planned.kind);
  status.set_priority(spec.priority());
  status.set_submitted(std::time(nullptr));
  status.set_engine(engine_.whole);
  status.set_id(table_.add(spec, status));
  statuses_[status.id()] = status;
  log_.info("job submitted", {{"job", status.id()}, {"name", status.name()}, {"tasks", planned.graph.size()}});
  start(status, std::move(planned.graph), spec.exact());
  return status.id();
}

v1::JobStatus JobRegistry::status(JobId id) const {
  const auto stored = statuses_.find(id);
  if (stored == statuses_.end()) throw InputError("there is no job {}", id);
  v1::JobStatus status = stored->second;
  status.set_partly_fetched(!status.delivered().empty());
  status.clear_delivered();
  const auto live = scheduler_.jobs().find(id);
  if (live == scheduler_.jobs().end()) return status;
  const ScheduledJob& job = live->second;
  job.tally.describe(status);
  status.set_note(scheduler_.obstacle(job));
  status.set_state(state_of(status));
  return status;
}

v1::JobState JobRegistry::state_of(const v1::JobStatus& stored) const {
  if (stored.state() != v1::JOB_STATE_QUEUED) return stored.state();
  const auto live = scheduler_.jobs().find(stored.id());
  if (live == scheduler_.jobs().end()) return stored.state();
  const ScheduledJob& job = live->second;
  const bool has_begun = !job.holders.empty() || !job.committing.empty() || job.tally.has_run();
  return has_begun ? v1::JOB_STATE_RUNNING : v1::JOB_STATE_QUEUED;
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

void JobRegistry::control(const v1::ControlRequest& request) {
  using Request = v1::ControlRequest;
  const JobId id = request.job();
  const Request::Action action = request.action();
  const v1::JobState state = status(id).state();
  v1::JobStatus stored = statuses_.at(id);
  const auto require = [&](bool allowed, const char* change) {
    if (allowed) return;
    throw Error("job {} {} {}, so it cannot be {}", id, state == v1::JOB_STATE_FAILED ? "has" : "is", state_name(state),
                change);
  };
  switch (action) {
    case Request::ACTION_PAUSE:
    case Request::ACTION_RESUME:
      require(!has_ended(state), action == Request::ACTION_PAUSE ? "paused" : "resumed");
      stored.set_state(action == Request::ACTION_PAUSE ? v1::JOB_STATE_PAUSED : v1::JOB_STATE_QUEUED);
      save(stored);
      scheduler_.set_paused(id, action == Request::ACTION_PAUSE);
      return;
    case Request::ACTION_CANCEL:
      if (state == v1::JOB_STATE_CANCELLED) return;
      require(!has_ended(state), "cancelled");
      end(id, v1::JOB_STATE_CANCELLED);
      return;
    case Request::ACTION_RETRY:
      require(state != v1::JOB_STATE_DONE, "retried");
      if (has_ended(state)) restart(id);
      return;
    case Request::ACTION_REMOVE:
      table_.remove(id);
      statuses_.erase(id);
      failed_blobs_.reset();
      incomplete_.erase(id);
      pins_.release(id);
      log_.info("job removed", {{"job", id}});
      scheduler_.remove_job(id);
      return;
    case Request::ACTION_SET_PRIORITY:
      check_priority(request.priority());
      require(!has_ended(state), "given a priority");
      stored.set_priority(request.priority());
      save(stored);
      scheduler_.set_priority(id, request.priority());
      return;
    case Request::ACTION_MARK_FETCHED:
      // Another client may have started it again.
      if (state != v1::JOB_STATE_DONE) return;
      stored.set_fetched(true);
      stored.clear_delivered();
      save(stored);
      pins_.release(id);
      return;
    case Request::ACTION_ACKNOWLEDGE:
      acknowledge(id, request.acknowledgement());
      return;
    default:
      throw InputError("this coordinator does not know that action");
  }
}

v1::JobPage JobRegistry::page(JobId after) const {
  v1::JobPage page;
  auto entry = statuses_.upper_bound(after);
  for (; entry != statuses_.end() && page.jobs_size() < limits::kPageEntries; ++entry) {
    *page.add_jobs() = status(entry->first);
  }
  return page;
}

std::vector<JobId> JobRegistry::settle() {
  std::vector<JobId> ended;
  for (const auto& [id, job] : scheduler_.jobs()) {
    if (job.terms.exact && job.terms.cpu_class != statuses_.at(id).cpu_class()) {
      v1::JobStatus pinned = statuses_.at(id);
      pinned.set_cpu_class(job.terms.cpu_class);
      save(pinned);
    }
    if (job.ended() && ended.size() < kEndingsAtOnce) ended.push_back(id);
  }
  for (const JobId id : ended) end(id, scheduler_.jobs().at(id).failure ? v1::JOB_STATE_FAILED : v1::JOB_STATE_DONE);
  return ended;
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
  return {planner_(settings, spec.tile()), engine_};
}

void JobRegistry::resume(v1::JobStatus status) {
  try {
    const v1::JobSpec spec = table_.spec(status.id());
    TaskGraph graph = make_graph(spec, Value::parse(spec.settings()));
    take_over(status);
    statuses_[status.id()] = status;
    start(status, std::move(graph), spec.exact());
    log_.info("job resumed", {{"job", status.id()}});
  } catch (const Error& error) {
    // Left as it is in the table, so that the Kiln that took the job can still finish it.
    status.set_state(v1::JOB_STATE_FAILED);
    status.set_note(printable(fmt::format("this coordinator cannot plan the job: {}", error.what())));
    log_.warn("job not resumed", {{"job", status.id()}, {"reason", status.note()}});
    statuses_[status.id()] = std::move(status);
  }
}

void JobRegistry::restart(JobId id) {
  const v1::JobSpec spec = table_.spec(id);
  TaskGraph graph = make_graph(spec, Value::parse(spec.settings()));
  v1::JobStatus status = statuses_.at(id);
  status.set_state(v1::JOB_STATE_QUEUED);
  status.set_starts(status.starts() + 1);
  status.clear_note();
  status.clear_bad_input();
  take_over(status);
  if (status.fetched()) {
    for (const PlanOutput& output : graph.plan().outputs) status.add_delivered(output.stage);
  }
  status.clear_fetched();
  save(status);
  incomplete_.erase(id);
  failed_blobs_.reset();
  start(status, std::move(graph), spec.exact());
  log_.info("job started again", {{"job", id}});
}

// Another engine may give other tiles, and may number the stages differently.
void JobRegistry::take_over(v1::JobStatus& status) const {
  if (status.engine() != engine_.whole) status.clear_delivered();
  status.set_engine(engine_.whole);
}

void JobRegistry::start(const v1::JobStatus& status, TaskGraph graph, bool exact) {
  pins_.pin_inputs(status.id(), graph.input_blobs());
  JobTerms terms{.priority = status.priority(),
                 .paused = status.state() == v1::JOB_STATE_PAUSED,
                 .exact = exact,
                 .cpu_class = status.cpu_class(),
                 .memory = memory_need(graph, scheduler_.pins().inputs)};
  for (const Hash& blob : graph.input_blobs()) terms.input_bytes += scheduler_.pins().inputs.size_of(blob);
  scheduler_.add_job(status.id(), std::move(graph), std::move(terms));
  scheduler_.acknowledge(status.id(), 0, as_span(status.delivered()), 0);
}

void JobRegistry::end(JobId id, v1::JobState state) {
  const ScheduledJob& job = scheduler_.jobs().at(id);
  v1::JobStatus status = statuses_.at(id);
  job.tally.describe(status);
  status.set_state(state);
  status.clear_seconds_left();
  if (job.failure) {
    status.set_note(job.failure->reason);
    status.set_bad_input(job.failure->bad_input);
  }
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
  const v1::JobOutcome outcome = make_outcome(job);
  table_.end(status, outcome, &views);
  statuses_[id] = status;
  if (awaits_fetch(status)) {
    pins_.pin_outcome(status, outcome);
  } else {
    pins_.release(id);
  }
  scheduler_.remove_job(id);
  if (state == v1::JOB_STATE_FAILED) {
    failed_blobs_.reset();
    log_.warn("job failed", {{"job", id}, {"reason", status.note()}});
  } else {
    log_.info(fmt::format("job {}", state_name(state)),
              {{"job", id}, {"ran", status.ran()}, {"cached", status.cached()}});
  }
}

void JobRegistry::save(const v1::JobStatus& status) {
  table_.update(status);
  statuses_[status.id()] = status;
}

}  // namespace kiln
