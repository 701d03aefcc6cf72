#include "server/scheduler/demand.h"

namespace kiln {

Demand::Demand(const TaskGraph& graph)
    : claims_(graph.plan().stages.size()), reading_(claims_.size()), abandoned_(claims_.size()) {
  for (auto stage = static_cast<int>(claims_.size()) - 1; stage >= 0; --stage) {
    if (graph.is_output(stage) || claims_[stage] == 0) ++claims_[stage];
    reading_[stage] = !graph.is_complete(stage);
    if (!reading_[stage]) continue;
    for (const StageInput& input : graph.plan().stages[stage].inputs) ++claims_[input.stage];
  }
}

void Demand::claim(const TaskGraph& graph, int stage, int change) {
  const bool was_needed = needs(stage);
  claims_[stage] += change;
  if (needs(stage) == was_needed) return;
  changes_.push_back(stage);
  update(graph, stage);
}

void Demand::abandon(const TaskGraph& graph, int stage) {
  abandoned_[stage] = true;
  changes_.push_back(stage);
  update(graph, stage);
}

void Demand::update(const TaskGraph& graph, int stage) {
  const bool reading = needs(stage) && !graph.is_complete(stage);
  if (reading == reading_[stage]) return;
  reading_[stage] = reading;
  for (const StageInput& input : graph.plan().stages[stage].inputs) claim(graph, input.stage, reading ? 1 : -1);
}

}  // namespace kiln
