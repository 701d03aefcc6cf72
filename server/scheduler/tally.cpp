#include "server/scheduler/tally.h"

#include <algorithm>

#include "core/text.h"

namespace kiln {
namespace {

// A pixel of four floats.
constexpr double kUsualCellBytes = 16;

double cost_of(const TaskGraph& graph, int task) {
  return graph.plan().stages[graph.place(task).stage].cell_cost * static_cast<double>(graph.cells_of(task));
}

}  // namespace

Tally::Tally(const TaskGraph& graph)
    : stages_(graph.plan().stages.size()), makers_(graph.size()), seconds_(graph.size()), cached_(graph.size()) {
  for (int index = 0; index < std::ssize(stages_); ++index) {
    const Stage& stage = graph.plan().stages[index];
    const int64_t cells = stage.given_tiles.empty() ? stage.tiling.grid.area() : 0;
    total_cost_ += stage.cell_cost * static_cast<double>(cells);
    (graph.is_output(index) ? output_cells_ : intermediate_cells_) += cells;
    if (!graph.is_output(index)) largest_intermediate_ = std::max(largest_intermediate_, cells);
  }
}

void Tally::add(const TaskGraph& graph, int task, const StoredResult& result, bool cached) {
  const auto [number, is_new] = maker_numbers_.try_emplace(result.maker, maker_numbers_.size());
  if (is_new) known_makers_.push_back(result.maker);
  makers_[task] = number->second;
  seconds_[task] = static_cast<float>(result.seconds);
  tasks_by_maker_.resize(maker_numbers_.size());
  cached_[task] = cached;
  count(graph, task, 1);
  if (const int stage = graph.place(task).stage; graph.is_output(stage)) {
    finished_outputs_.push_back(task);
  } else if (graph.plan().stages[stage].draft) {
    finished_drafts_.push_back(task);
  }
}

void Tally::remove(const TaskGraph& graph, int task) { count(graph, task, -1); }

void Tally::count(const TaskGraph& graph, int task, int change) {
  const int index = graph.place(task).stage;
  (graph.is_output(index) ? output_cells_ : intermediate_cells_) -= change * graph.cells_of(task);
  StageTally& stage = stages_[index];
  (cached_[task] ? stage.cached : stage.ran) += change;
  if (!cached_[task]) {
    ran_ += change;
    stage.stored_seconds += static_cast<double>(change) * seconds_[task];
  }
  tasks_by_maker_[makers_[task]] += change;
  done_cost_ += change * cost_of(graph, task);
}

void Tally::time_task(const TaskGraph& graph, int task, double seconds) {
  StageTally& stage = stages_[graph.place(task).stage];
  ++stage.timed;
  stage.seconds += seconds;
  stage.slowest = std::max(stage.slowest, seconds);
  stage.timed_cost += cost_of(graph, task);
  timed_cost_ += cost_of(graph, task);
}

void Tally::abandon(const TaskGraph& graph, int task) { abandoned_cost_ += cost_of(graph, task); }

void Tally::weigh_task(const TaskGraph& graph, int task, int64_t bytes) {
  weighed_bytes_ += bytes;
  weighed_cells_ += graph.cells_of(task);
}

double Tally::bytes_per_cell() const {
  return weighed_cells_ == 0 ? kUsualCellBytes
                             : static_cast<double>(weighed_bytes_) / static_cast<double>(weighed_cells_);
}

// Of the intermediate stages, usually one is being read while the next is made.
double Tally::bytes_to_come() const {
  return bytes_per_cell() *
         static_cast<double>(output_cells_ + std::min(intermediate_cells_, 2 * largest_intermediate_));
}

double Tally::mean_seconds(int stage) const { return stages_[stage].seconds / std::max(stages_[stage].timed, 1); }

void Tally::describe(v1::JobStatus& status) const {
  int cached = 0;
  double seconds = 0;
  for (const StageTally& stage : stages_) {
    cached += stage.cached;
    seconds += stage.stored_seconds;
  }
  status.set_core_seconds(std::max(seconds, 0.0));
  status.set_tasks(static_cast<int>(makers_.size()));
  status.set_ran(ran_);
  status.set_cached(cached);
  const double progress = ran_ + cached == status.tasks() ? 1 : done_cost_ / std::max(total_cost_, 1e-9);
  status.set_progress(std::clamp(progress, 0.0, 1.0));
  const double cost_left = std::max(total_cost_ * (1 - status.progress()) - abandoned_cost_, 0.0);
  status.set_seconds_left(timed_cost_ > 0 ? busy_seconds_ * cost_left / timed_cost_ : 0);
}

v1::JobReport Tally::report(const TaskGraph& graph) const {
  v1::JobReport report;
  for (int index = 0; index < std::ssize(stages_); ++index) {
    if (graph.stage_size(index) == 0) continue;
    v1::StageReport& stage = *report.add_stages();
    stage.set_label(printable_line(graph.plan().stages[index].label));
    stage.set_kernel(graph.plan().stages[index].kernel);
    stage.set_tasks(graph.stage_size(index));
    stage.set_ran(stages_[index].ran);
    stage.set_cached(stages_[index].cached);
  }
  for (const auto& [maker, number] : maker_numbers_) {
    if (tasks_by_maker_[number] == 0) continue;
    v1::MakerReport& entry = *report.add_makers();
    entry.set_worker(maker.worker);
    entry.set_cpu_class(maker.cpu_class);
    entry.set_tasks(tasks_by_maker_[number]);
  }
  return report;
}

}  // namespace kiln
