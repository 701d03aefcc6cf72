#include "server/jobs/reviser.h"

#include <algorithm>
#include <bit>

#include "scene/settings.h"
#include "scene/stored.h"

namespace kiln {
namespace {

// A stopped worker loses its tasks, so one that might take this long is cut to about a third of that.
constexpr double kLongestTaskSeconds = 6;
constexpr int kMostSlowdown = 128;
// Tasks differ, so the slowest is taken to be at least this many times the mean.
constexpr double kSpreadOfTasks = 3;
// Less than this tells more of the machine's other work than of the scene.
constexpr double kTellingSeconds = 0.5;
constexpr double kShortestPaceSeconds = 0.2;
// A draft's paths do not split, and a frame's take about this many times as long.
constexpr double kSplittingFactor = 1.5;
// Guides and mattes take fewer samples once the job does. This is the cost of a cell with sixteen.
constexpr double kCameraPassCost = 800;
constexpr double kNanosecond = 1e-9;

double cost_of(const Stage& stage) { return stage.cell_cost * static_cast<double>(stage.tiling.grid.area()); }
double cost_of_task(const Stage& stage) {
  return stage.cell_cost * static_cast<double>(stage.tiling.rect(0).size().area());
}
int samples_of(const Stage& level) { return level.draft.value_or(Draft()).samples; }

}  // namespace

Value revised(Value settings, const std::string& revision) {
  if (revision.empty()) return settings;
  const Value keys = Value::parse(revision);
  for (const auto& [key, value] : keys.entries()) settings = settings.with(key, value);
  return keys.has("samples") ? settings.with("time_limit", {}) : settings;
}

Reviser::Reviser(const Plan& plan, const Value& settings, bool has_chosen_tile, std::vector<Shortcut> shortcuts,
                 double earlier_seconds)
    : shortcuts_(std::move(shortcuts)), has_chosen_tile_(has_chosen_tile), earlier_seconds_(earlier_seconds) {
  const auto is_picture = [](const PlanOutput& output) { return output.id.kind == OutputKind::kPicture; };
  const auto first = std::ranges::find_if(plan.outputs, is_picture);
  if (kind_of(settings) != JobKind::kRender || first == plan.outputs.end()) return;
  FieldReader reader(settings);
  reader.optional("slowdown", slowdown_);
  reader.optional("time_limit", time_limit_);
  frames_ = static_cast<int>(std::ranges::count_if(plan.outputs, is_picture));
  picture_ = first->stage;
  for (int index = 0; index <= picture_; ++index) {
    const Stage& stage = plan.stages[index];
    if (stage.draft && stage.draft->frame == first->id.frame) {
      if (stage.draft->samples == 0) draft_ = index;
      if (stage.draft->samples > 0) levels_.push_back(index);
    }
    if (stage.label == "trace") {
      traces_.push_back(index);
      cost_of_sample_ += cost_of(stage);
    } else if (!levels_.empty()) {
      finishing_cost_ += cost_of(stage) * (stage.assets.empty() ? 1 : std::min(kCameraPassCost / stage.cell_cost, 1.0));
    }
  }
  if (!levels_.empty()) cost_of_sample_ /= samples_of(plan.stages[levels_.back()]);
}

bool Reviser::is_finished(const ScheduledJob& job) const { return levels_.empty() || job.graph.is_complete(picture_); }

std::optional<Value> Reviser::review(const ScheduledJob& job, int threads, const IsStored& is_stored) {
  if (job.awaits_class() || !job.terms.after.empty()) return std::nullopt;
  if (!shortcuts_.empty()) return take_shortcut(job.graph.plan(), is_stored);
  if (is_finished(job) || !job.tally.has_run()) return std::nullopt;
  std::optional<Value> keys = time_limit_ ? fit_time(job, threads) : std::nullopt;
  if (!keys) keys = shorten_tasks(job);
  // A client that has written a frame knows it by its stages' numbers.
  const auto is_out = [&](const PlanOutput& output) {
    return output.id.kind == OutputKind::kPicture && job.graph.is_complete(output.stage);
  };
  if (!keys || std::ranges::none_of(job.graph.plan().outputs, is_out)) return keys;
  levels_.clear();
  return std::nullopt;
}

std::optional<Value> Reviser::take_shortcut(const Plan& plan, const IsStored& is_stored) {
  const std::vector<Shortcut> shortcuts = std::exchange(shortcuts_, {});
  const auto found = std::ranges::find_if(shortcuts, is_stored, &Shortcut::stage);
  if (found == shortcuts.end() || levels_.empty()) return std::nullopt;
  // The plan may start from there as it is.
  const Stage& first = plan.stages[levels_.front()];
  const bool is_planned = !draft_ && samples_of(first) == found->settings["traced_samples"].integer() &&
                          first.tiling.tile == found->stage.tiling.tile;
  return is_planned ? std::nullopt : std::optional(found->settings);
}

size_t Reviser::count_complete(const ScheduledJob& job) const {
  return std::ranges::find_if_not(levels_, [&](int stage) { return job.graph.is_complete(stage); }) - levels_.begin();
}

Value Reviser::from_level(const Plan& plan, size_t complete) const {
  if (complete == 0) return Value::object();
  const Stage& level = plan.stages[levels_[complete - 1]];
  return to_stored(Revision{samples_of(level), level.tiling.tile.width});
}

std::optional<Value> Reviser::shorten_tasks(const ScheduledJob& job) const {
  if (has_chosen_tile_ || slowdown_ >= kMostSlowdown) return std::nullopt;
  const Plan& plan = job.graph.plan();
  double seconds_for_cost = 0;
  double dearest = 0;
  const auto measure = [&](int index) {
    const Tally::StageTally& tally = job.tally.stage(index);
    if (tally.seconds >= kTellingSeconds)
      seconds_for_cost = std::max(seconds_for_cost, kSpreadOfTasks * tally.seconds / tally.timed_cost);
    if (tally.slowest >= 2 * kTellingSeconds)
      seconds_for_cost = std::max(seconds_for_cost, tally.slowest / cost_of_task(plan.stages[index]));
  };
  if (draft_) measure(*draft_);
  for (const int index : traces_) {
    measure(index);
    if (!job.graph.is_complete(index)) dearest = std::max(dearest, cost_of_task(plan.stages[index]));
  }
  const double excess = seconds_for_cost * dearest / kLongestTaskSeconds;
  if (excess <= 1) return std::nullopt;
  const auto factor =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<double>(3 * excess, kMostSlowdown))));
  // Other frames would have to start with the first one's tiles.
  return from_level(plan, frames_ == 1 ? count_complete(job) : 0)
      .with("slowdown", std::min(slowdown_ * factor, kMostSlowdown));
}

// A level covers the whole frame, so the pace over whole ones is not swayed by the sky that comes first.
void Reviser::measure_pace(const ScheduledJob& job, bool is_at_level) {
  Progress now{spent_seconds(job)};
  for (const int index : traces_) now.cost += job.tally.stage(index).timed_cost;
  if (!mark_ && now.cost > 0) mark_ = now;
  if (!mark_ || now.seconds - mark_->seconds < kShortestPaceSeconds || now.cost == mark_->cost) return;
  pace_ = (now.cost - mark_->cost) / (now.seconds - mark_->seconds);
  if (is_at_level) mark_ = now;
}

// Fewer samples than the first level has must be traced from the start.
std::optional<int> Reviser::samples_before_first_level(const ScheduledJob& job, double seconds_left, int threads) {
  const Stage& level = job.graph.plan().stages[levels_.front()];
  double sample_seconds = 0;
  double level_seconds = 0;
  if (draft_ && job.graph.is_complete(*draft_) && job.tally.stage(*draft_).timed > 0 && !mark_) {
    const Tally::StageTally& draft = job.tally.stage(*draft_);
    sample_seconds = draft.seconds / draft.timed_cost * cost_of_sample_ / std::max(threads, 1);
    level_seconds = kSplittingFactor * sample_seconds * samples_of(level);
  } else if (pace_) {
    sample_seconds = cost_of_sample_ / *pace_;
    level_seconds = (cost_of(level) - job.tally.stage(levels_.front()).timed_cost) / *pace_ / kSplittingFactor;
  }
  if (level_seconds <= std::max(seconds_left, sample_seconds) || samples_of(level) == 1) return std::nullopt;
  return static_cast<int>(std::clamp<double>(seconds_left / sample_seconds, 1, samples_of(level) - 1));
}

// Every frame gets the samples that the first can take in its share of the time.
std::optional<Value> Reviser::fit_time(const ScheduledJob& job, int threads) {
  const Plan& plan = job.graph.plan();
  const double spent = spent_seconds(job);
  if (!began_) began_ = spent;
  const double finishing = finishing_cost_ * kNanosecond / std::max(threads, 1);
  const double left = (time_limit_.value_or(0) - *began_) / frames_ - finishing - (spent - *began_);
  const size_t complete = count_complete(job);
  const bool is_at_level = std::exchange(levels_seen_, complete) < complete;
  measure_pace(job, is_at_level);
  if (complete == levels_.size()) return std::nullopt;
  // A frame that has failed says nothing of the others, and they must not take all the samples that were planned.
  if (job.demand.is_abandoned(picture_)) return Value::object({{"samples", samples_of(plan.stages[levels_.front()])}});
  if (complete == 0) {
    const std::optional<int> samples = samples_before_first_level(job, left, threads);
    return samples ? std::optional(Value::object({{"samples", *samples}})) : std::nullopt;
  }
  if (left > 0 && !(is_at_level && pace_)) return std::nullopt;
  const int traced = samples_of(plan.stages[levels_[complete - 1]]);
  const double affordable = traced + std::max(left, 0.0) * pace_.value_or(0) / cost_of_sample_;
  if (affordable >= samples_of(plan.stages[levels_[complete]])) return std::nullopt;
  return from_level(plan, complete).with("samples", static_cast<int>(affordable));
}

}  // namespace kiln
