// The part of JobRegistry that decides what people may do to jobs, and does it.
#include <algorithm>

#include "core/error.h"
#include "server/jobs/job_outputs.h"
#include "server/jobs/job_registry.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

// One artist's jobs may have this fraction of the farm's limits, and of what an admin's may have of the memory.
constexpr int kArtistsInFarm = 4;

}  // namespace

void JobRegistry::check_room(const Caller& caller, const std::string& owner, const v1::JobSpec& spec,
                             const TaskGraph& graph) const {
  int64_t tasks = graph.size();
  int64_t own_tasks = graph.size();
  size_t own_jobs = 0;
  int64_t own_bytes = record_bytes_.contains(owner) ? record_bytes_.at(owner) : 0;
  for (const auto& [id, job] : scheduler_.jobs()) {
    tasks += job.graph.size();
    if (job.terms.owner != owner) continue;
    ++own_jobs;
    own_tasks += job.graph.size();
    own_bytes += job.terms.plan_bytes;
  }
  if (tasks > limits::kLiveTasks || scheduler_.jobs().size() >= limits::kLiveJobs) {
    throw Error("the farm is full: it takes at most {} unfinished jobs, with {} tasks", limits::kLiveJobs,
                limits::kLiveTasks);
  }
  const int parts = caller.role == Role::kAdmin ? 1 : kArtistsInFarm;
  // One job is let in whatever its size, since it has been planned already.
  if (own_jobs > 0) own_bytes += plan_bytes(spec, graph);
  if (own_tasks > limits::kLiveTasks / parts || own_jobs >= limits::kLiveJobs / parts ||
      own_bytes > options_.memory / 2 / parts) {
    throw Error("{}'s jobs take as much of the coordinator as one person's may; let some finish, or remove some",
                owner);
  }
}

void JobRegistry::control(const Caller& caller, const v1::ControlRequest& request) {
  using Request = v1::ControlRequest;
  const JobId id = request.job();
  const Request::Action action = request.action();
  const v1::JobState state = status(id).state();
  v1::JobStatus stored = statuses_.at(id);
  if (!caller.may_manage(stored.owner())) {
    throw Forbidden("job {0} is {1}'s, and only {1} or an admin may change it", id, stored.owner());
  }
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
      require(has_ended(state) || request.frames().empty(), "retried in part until it has ended");
      if (has_ended(state)) retry(caller, request);
      return;
    case Request::ACTION_REMOVE:
      remove(id);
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

void JobRegistry::retry(const Caller& caller, const v1::ControlRequest& request) {
  const JobId id = request.job();
  std::vector<int> left_out;
  if (!request.frames().empty()) {
    const v1::JobOutcome outcome = table_.outcome(id);
    const v1::JobStatus& stored = statuses_.at(id);
    // For its check that the job has some of them.
    stages_apart_from(stored, outcome.outputs(), as_span(request.frames()));
    const std::set<int> wanted(request.frames().begin(), request.frames().end());
    left_out = frames_of(unfinished_outputs(outcome, as_span(stored.delivered())));
    std::erase_if(left_out, [&](int frame) { return wanted.contains(frame); });
  }
  restart(caller, id, left_out);
}

// The jobs that waited for it could never start. A retry starts them without it.
void JobRegistry::remove(JobId id) {
  std::vector<JobId> waiting;
  for (const auto& [other, job] : scheduler_.jobs()) {
    if (job.terms.after.contains(id)) waiting.push_back(other);
  }
  for (const JobId other : waiting)
    end(other, v1::JOB_STATE_CANCELLED, fmt::format("job {}, which it waited for, was removed", id));
  table_.remove(id);
  record_bytes_[statuses_.at(id).owner()] -= record_bytes(statuses_.at(id));
  statuses_.erase(id);
  unannounced_.erase(id);
  failed_blobs_.reset();
  incomplete_.erase(id);
  pins_.release(id);
  scheduler_.remove_job(id);
}

}  // namespace kiln
