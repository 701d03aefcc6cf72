// The part of JobRegistry that plans renders again, when their revisers say so.
#include <ranges>

#include "core/error.h"
#include "server/jobs/job_registry.h"

namespace kiln {

void JobRegistry::start_reviser(const v1::JobStatus& status, const v1::JobSpec& spec, const Value& settings,
                                TaskGraph& graph) {
  std::vector<Shortcut> shortcuts = graph.take_shortcuts();
  // A job that has run has the samples that it found then.
  if (status.starts() > 0 || status.started() != 0 || !status.delivered().empty()) shortcuts.clear();
  const auto earlier = revisers_.extract(status.id());
  const auto live = scheduler_.jobs().find(status.id());
  const double spent = earlier && live != scheduler_.jobs().end() ? earlier.mapped().spent_seconds(live->second) : 0;
  if (status.remaking()) return;
  revisers_.try_emplace(status.id(), graph.plan(), settings, spec.tile() > 0, std::move(shortcuts), spent);
  if (settings.has("time_limit") && settings["samples"].is_number())
    statuses_.at(status.id()).set_samples(static_cast<int>(settings["samples"].integer()));
}

bool JobRegistry::is_stored(const Stage& stage, std::string_view cpu_class) {
  // The last tile is the likeliest to be missing.
  return std::ranges::all_of(std::views::iota(0, stage.tiling.count()) | std::views::reverse, [&](int tile) {
    const auto result = store_.find_result(name_by_identity(stage, tile, options_.engine, cpu_class));
    return result && store_.blobs().size(result->blob);
  });
}

bool JobRegistry::revise_jobs() {
  std::erase_if(revisers_, [&](const auto& entry) { return !scheduler_.jobs().contains(entry.first); });
  if (revisers_.empty()) return false;
  int threads = 0;
  for (const auto& [id, worker] : scheduler_.workers()) threads += worker.takes_work() ? worker.profile.threads() : 0;
  std::vector<std::pair<JobId, Value>> revisions;
  for (auto entry = revisers_.begin(); entry != revisers_.end();) {
    const ScheduledJob& job = scheduler_.jobs().at(entry->first);
    const auto has_stage = [&](const Stage& stage) { return is_stored(stage, job.terms.cpu_class); };
    const std::optional<Value> keys = job.ended() ? std::nullopt : entry->second.review(job, threads, has_stage);
    if (keys) revisions.emplace_back(entry->first, *keys);
    entry = !keys && entry->second.is_finished(job) ? revisers_.erase(entry) : std::next(entry);
  }
  for (const auto& [id, keys] : revisions) revise(id, keys);
  return !revisions.empty();
}

void JobRegistry::revise(JobId id, const Value& keys) {
  const v1::JobSpec spec = table_.spec(id);
  v1::JobStatus status = statuses_.at(id);
  Value revision = status.revision().empty() ? Value::object() : Value::parse(status.revision());
  for (const auto& [key, value] : keys.entries()) revision = revision.with(key, value);
  status.set_revision(revision.dump());
  if (keys.has("samples")) status.set_samples(static_cast<int>(keys["samples"].integer()));
  status.set_starts(status.starts() + 1);
  status.set_cpu_class(scheduler_.jobs().at(id).terms.cpu_class);
  status.clear_delivered();
  std::optional<Planned> planned;
  try {
    planned = plan_again(spec, status);
  } catch (const InputError&) {
    // Smaller tasks would be too many, so it goes on as it is.
    revisers_.erase(id);
    return;
  }
  save(status);
  options_.log.info("job revised", {{"job", id}, {"revision", status.revision()}});
  start(status, spec, std::move(*planned));
}

}  // namespace kiln
