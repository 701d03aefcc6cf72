#include "server/workers/worker_sessions.h"

#include <algorithm>
#include <ctime>

#include "core/farm_errors.h"
#include "core/text.h"
#include "wire/limits.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr size_t kLetterBytes = size_t{4} << 20;
constexpr int kAbsentKernels = 64;
// A worker also holds the tasks whose results are waiting to be stored.
constexpr int kMostHeld = 16 * limits::kWorkerSlots;
constexpr size_t kMostLost = 1000;
constexpr double kLongestTaskSeconds = 1e7;

double sane_seconds(double seconds) { return seconds > 0 ? std::min(seconds, kLongestTaskSeconds) : 0; }

Lease lease_of(const v1::TaskRef& task) { return {{task.job(), task.task()}, Hash::from_bytes(task.name())}; }

void describe(const Lease& lease, v1::TaskRef& task) {
  task.set_job(lease.id.job);
  task.set_task(lease.id.task);
  task.mutable_name()->assign(lease.name.bytes());
}

void describe(const Plan& plan, const Stage& stage, v1::StageSpec& spec) {
  spec.set_kernel(stage.kernel);
  spec.set_parameters(stage.parameters.dump());
  spec.set_assets(pack(stage.assets));
  if (stage.shared_assets) spec.mutable_assets()->append(pack(*stage.shared_assets));
  *spec.mutable_tiling() = to_message(stage.tiling);
  for (const auto& [index, reach] : stage.inputs) {
    v1::StageSource& source = *spec.add_sources();
    *source.mutable_tiling() = to_message(plan.stages[index].tiling);
    source.set_halo_x(reach.halo_x);
    source.set_halo_y(reach.halo_y);
    source.set_multiply(reach.multiply);
    source.set_divide(reach.divide);
    source.set_whole(reach.whole);
    source.set_multiply_y(reach.multiply_y);
    source.set_divide_y(reach.divide_y);
    source.set_stacked(reach.stacked);
    if (reach.transform) source.mutable_transform()->Add(reach.transform->begin(), reach.transform->end());
  }
}

std::string_view state_of(const Scheduler& scheduler, const ScheduledWorker& worker) {
  if (worker.drained && worker.leases.empty()) return "drained";
  if (worker.drained || worker.draining) return "draining";
  if (!worker.away.empty()) return "away";
  if (!worker.trouble.empty()) return "stalled";
  if (scheduler.is_set_aside(worker)) return "set aside";
  return worker.leases.empty() ? "idle" : "busy";
}

std::string as_note(const std::string& text) {
  return text.empty() ? "" : printable_line(text.substr(0, limits::kNameBytes));
}

}  // namespace

v1::WorkerStatus worker_status(const Scheduler& scheduler, WorkerId id) {
  const auto found = scheduler.workers().find(id);
  if (found == scheduler.workers().end()) throw InputError("there is no worker {}", id);
  const ScheduledWorker& worker = found->second;
  v1::WorkerStatus status;
  status.set_id(id);
  *status.mutable_profile() = worker.profile;
  // Whoever knows a run can take its place.
  status.mutable_profile()->clear_run();
  status.set_state(std::string(state_of(scheduler, worker)));
  status.set_note(worker.away.empty() ? worker.trouble : worker.away);
  status.set_leases(static_cast<int>(worker.leases.size()));
  status.set_completed(worker.completed);
  status.set_failed(worker.failed);
  return status;
}

void check_hello(const v1::Hello& hello, const std::string& engine) {
  const v1::WorkerProfile& profile = hello.profile();
  const auto is_name = [](const std::string& text) {
    return !text.empty() && text.size() <= limits::kNameBytes && printable_line(text) == text;
  };
  const bool valid =
      is_name(profile.name()) && is_name(profile.run()) && is_name(profile.engine()) && is_name(profile.cpu_class()) &&
      (hello.crash().empty() || is_name(hello.crash())) && (hello.identity().empty() || is_name(hello.identity())) &&
      profile.absent_kernels_size() <= kAbsentKernels && std::ranges::all_of(profile.absent_kernels(), is_name) &&
      profile.tags_size() <= limits::kTags && std::ranges::all_of(profile.tags(), is_name) && profile.memory() >= 0 &&
      profile.threads() >= 1 && profile.threads() <= limits::kWorkerThreads && profile.slots() >= 1 &&
      profile.slots() <= limits::kWorkerSlots && hello.held_size() <= kMostHeld;
  if (!valid) throw Error("the worker's description of itself is incomplete, or past a limit");
  if (profile.engine() != engine) {
    throw Error("the coordinator has engine version {}, but this worker has {}; use the same Kiln on both", engine,
                profile.engine());
  }
}

void WorkerSessions::receive(WorkerEvent event, ClaimedResults& claimed) {
  if (event.link && event.news) greet(event.stream, std::move(event.link), event.news->hello());
  const auto known = workers_by_stream_.find(event.stream);
  if (known == workers_by_stream_.end() || !scheduler_.workers().contains(known->second)) return;
  const WorkerId id = known->second;
  try {
    if (event.news) {
      for (const v1::TaskRef& held : event.news->hello().held()) scheduler_.adopt(id, lease_of(held));
      scheduler_.hear_from(id, event.news->draining(), as_note(event.news->away()), as_note(event.news->trouble()));
      for (v1::Result& result : *event.news->mutable_results()) take_result(id, result, claimed);
      for (const v1::Pulse& pulse : event.news->pulses())
        scheduler_.pulse(id, lease_of(pulse.task()), pulse.checkpoints());
      if (event.news->results().empty()) write_stored(id, sessions_.at(id));
      if (!event.news->leaving()) return;
    }
  } catch (const Error& error) {
    log_.warn("a worker's message was not accepted", {{"worker", id}, {"reason", error.what()}});
  }
  log_.info("worker left", {{"worker", id}, {"name", sessions_.at(id).profile.name()}});
  if (!event.news || !event.news->leaving()) note_lost(id, "it was killed, or its connection broke");
  close(id);
}

void WorkerSessions::note_lost(WorkerId id, const char* cause) {
  if (lost_.size() == kMostLost) {
    lost_.erase(std::ranges::min_element(lost_, {}, [](const auto& entry) { return entry.second.lost(); }));
  }
  v1::WorkerStatus& status = lost_[id];
  if (scheduler_.workers().contains(id)) status = worker_status(scheduler_, id);
  status.set_id(id);
  *status.mutable_profile() = sessions_.at(id).profile;
  status.mutable_profile()->clear_run();
  status.set_state("lost");
  status.set_note(cause);
  status.set_lost(std::time(nullptr));
  status.clear_leases();
}

v1::WorkerStatus WorkerSessions::forget(WorkerId id) {
  const auto forgotten = lost_.extract(id);
  if (!forgotten) throw InputError("worker {} is not among the lost", id);
  return forgotten.mapped();
}

void WorkerSessions::close(WorkerId id) {
  if (const auto session = sessions_.extract(id)) {
    workers_by_stream_.erase(session.mapped().stream);
    session.mapped().link->close();
  }
  scheduler_.disconnect(id);
}

void WorkerSessions::greet(int64_t stream, std::shared_ptr<WorkerLink> link, const v1::Hello& hello) {
  const v1::WorkerProfile& profile = hello.profile();
  if (!hello.crash().empty()) scheduler_.report_crash(hello.crashed_run(), hello.crash());
  const KnownWorker& known = roster_.admit(hello, [&](WorkerId other) { return scheduler_.workers().contains(other); });
  const WorkerId id = known.id;
  // Orders for its last stream must not go to this one.
  write_orders();
  close(id);
  sessions_[id] = {.stream = stream, .link = std::move(link), .profile = profile};
  lost_.erase(id);
  workers_by_stream_[stream] = id;
  log_.info(
      "worker joined",
      {{"worker", id}, {"name", profile.name()}, {"cpu_class", profile.cpu_class()}, {"threads", profile.threads()}});
  scheduler_.connect(id, profile);
  scheduler_.set_drained(id, known.drained);
  if (!hello.crash().empty()) {
    log_.warn("worker restarted after a crash", {{"worker", id}, {"name", profile.name()}, {"cause", hello.crash()}});
    scheduler_.note_failure(id, fmt::format("restarted after a crash ({})", hello.crash()));
  }
  // An empty message tells the worker that it is in.
  mail_.emplace_back(sessions_[id].link, v1::Orders());
}

void WorkerSessions::take_result(WorkerId id, v1::Result& result, ClaimedResults& claimed) {
  const Lease lease = lease_of(result.task());
  if (!scheduler_.holds(id, lease)) return;
  const auto fail = [&](v1::Fault fault, const std::string& reason) {
    if (fault == v1::FAULT_ERROR) {
      log_.warn("task failed", {{"job", lease.id.job}, {"task", lease.id.task}, {"worker", id}, {"reason", reason}});
    }
    scheduler_.fail(id, lease, fault, reason);
  };
  if (result.fault() != v1::FAULT_NONE) {
    fail(result.fault(), printable(result.message().substr(0, limits::kNoteBytes)));
    return;
  }

  const Hash blob = Hash::from_bytes(result.blob());
  std::string& content = *result.mutable_content();
  const int64_t bytes = content.empty() ? store_.blobs().size(blob).value_or(0) : std::ssize(content);
  const bool whole = content.empty() ? bytes > 0 : content.size() <= limits::kInlineBytes && Hash::of(content) == blob;
  if (!whole) {
    fail(v1::FAULT_ERROR, "its result did not arrive whole");
    return;
  }

  const double seconds = sane_seconds(result.seconds());
  scheduler_.claim(id, lease, sane_seconds(seconds - result.own_setup_seconds()), sane_seconds(result.setup_seconds()));
  time_task_(seconds);
  const v1::WorkerProfile& profile = scheduler_.workers().at(id).profile;
  claimed.bytes += std::ssize(content);
  claimed.results.push_back(
      {lease.name, {blob, {profile.name(), profile.cpu_class()}, lease.id.job, seconds, bytes}, std::move(content)});
  claimed.leases.emplace_back(id, lease);
}

void WorkerSessions::write_orders() {
  for (const Order& order : scheduler_.take_orders()) {
    const auto found = sessions_.find(order.worker);
    if (found == sessions_.end()) continue;
    Session& session = found->second;
    if (order.kind == Order::Kind::kDismiss) {
      log_.warn("worker lost", {{"worker", order.worker}, {"name", session.profile.name()}});
      note_lost(order.worker, "it fell silent: its machine is frozen, off or cut off");
      close(order.worker);
      continue;
    }
    if (order.is_stored) session.stored.push_back(order.lease);
    const auto worker = scheduler_.workers().find(order.worker);
    if (order.is_stored && worker != scheduler_.workers().end() && !worker->second.leases.empty()) continue;
    write_stored(order.worker, session);
    if (order.is_stored) continue;
    if (order.kind == Order::Kind::kLease) write_lease(session, order.lease);
    if (order.kind == Order::Kind::kRelease) describe(order.lease, *next_order(session).mutable_release());
  }
}

std::vector<std::pair<std::shared_ptr<WorkerLink>, v1::Orders>> WorkerSessions::take_mail() {
  for (const WorkerId id : std::exchange(addressees_, {})) {
    if (const auto session = sessions_.find(id); session != sessions_.end()) session->second.letter.reset();
  }
  return std::exchange(mail_, {});
}

void WorkerSessions::write_stored(WorkerId id, Session& session) {
  if (!session.letter) addressees_.push_back(id);
  for (const Lease& lease : session.stored) describe(lease, *next_order(session).mutable_release());
  session.stored.clear();
}

void WorkerSessions::write_lease(Session& session, const Lease& lease) {
  const ScheduledJob& job = scheduler_.jobs().at(lease.id.job);
  const TaskGraph& graph = job.graph;
  const TaskGraph::Place place = graph.place(lease.id.task);
  v1::Lease& message = *next_order(session).mutable_lease();
  describe(lease, *message.mutable_task());
  message.set_tile(place.tile);
  for (std::string& blobs : graph.inputs(lease.id.task)) message.add_inputs(std::move(blobs));

  const std::pair stage(job.plan_number, place.stage);
  auto known = std::ranges::find(session.stage_places, stage);
  if (known == session.stage_places.end()) {
    if (session.next_place == std::ssize(session.stage_places)) session.stage_places.emplace_back();
    known = session.stage_places.begin() + session.next_place;
    session.next_place = (session.next_place + 1) % limits::kStagePlaces;
    *known = stage;
    describe(graph.plan(), graph.plan().stages[place.stage], *message.mutable_stage());
  }
  message.set_stage_place(static_cast<int>(known - session.stage_places.begin()));
  session.letter_bytes += message.ByteSizeLong();
}

v1::Order& WorkerSessions::next_order(Session& session) {
  if (!session.letter || session.letter_bytes > kLetterBytes) {
    session.letter = mail_.size();
    session.letter_bytes = 0;
    mail_.emplace_back(session.link, v1::Orders());
  }
  return *mail_[*session.letter].second.add_orders();
}

}  // namespace kiln
