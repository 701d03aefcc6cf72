#include "editor/node_sampler.h"

#include "core/suggest.h"
#include "editor/preview_cache.h"

namespace kiln {
namespace {

std::vector<std::vector<NodePort>> each_alone(const std::vector<NodePort>& ports) {
  std::vector<std::vector<NodePort>> stages;
  stages.reserve(ports.size());
  for (const NodePort port : ports) stages.push_back({port});
  return stages;
}

}  // namespace

Size reduced_size(const MapGrid& grid, int longest) {
  const int cells = std::max(grid.size.width, grid.size.height) - 1;
  if (cells < longest) return grid.size;
  const auto reduced = [&](int side) {
    return std::max(static_cast<int>(int64_t{side - 1} * (longest - 1) / cells), 1) + 1;
  };
  return {reduced(grid.size.width), reduced(grid.size.height)};
}

NodeSampler::NodeSampler(const EditedJob& job, const PreviewEngine& engine, const Options& options,
                         const std::vector<NodePort>& wanted, std::stop_token stop)
    : bake_(job.bake.value()),
      engine_(engine),
      grid_(bake_.grid.resized(options.size)),
      window_(options.window.value_or(Rect::of(options.size))),
      stages_(plan_, {}),
      planner_(bake_, stages_, each_alone(wanted), options.quality),
      runner_(plan_, engine, *job.imports, std::move(stop)) {}

bool NodeSampler::compute(const std::vector<NodePort>& ports, Clock::time_point deadline) try {
  return runner_.compute(areas_of(ports), deadline);
} catch (const StageError& error) {
  blame(error);
}

bool NodeSampler::has_room_for(const std::vector<NodePort>& ports) {
  // A stage of erosion has four channels, and is read together with a few others.
  constexpr int64_t kBytesPerCell = 8 * sizeof(float);
  return runner_.largest_stage(areas_of(ports)) * kBytesPerCell <= engine_.cache.memory_bytes();
}

Image NodeSampler::read(NodePort port) {
  compute({port});
  return is_list(port) ? runner_.read_lists(area_of(port)) : runner_.read(area_of(port));
}

Hash NodeSampler::name(NodePort port) {
  compute({port});
  return runner_.name(area_of(port));
}

bool NodeSampler::is_list(NodePort port) const {
  return port.result == kLinesResult || bake_.graph[port].signal == Signal::kPoints;
}

PlanRunner::Area NodeSampler::area_of(NodePort port) try {
  if (const auto known = areas_.find(port); known != areas_.end()) return known->second;
  if (!is_list(port)) return areas_[port] = {planner_.stack({port}, grid_.size), window_};
  const int stage = planner_.field(port, grid_.size).stage;
  const Size list = stages_.size_of(stage);
  if (port.result == kLinesResult) return areas_[port] = {stage, Rect::of(list)};
  // The tiles of points divide the map evenly.
  const Reach share{
      .multiply = list.width, .divide = grid_.size.width, .multiply_y = list.height, .divide_y = grid_.size.height};
  return areas_[port] = {stage, share.region(window_.grown(1, 1), list).intersection(Rect::of(list))};
} catch (const InputError& error) {
  throw NodeError(bake_.graph[port].name, error.what());
}

std::vector<PlanRunner::Area> NodeSampler::areas_of(const std::vector<NodePort>& ports) {
  std::vector<PlanRunner::Area> areas;
  areas.reserve(ports.size());
  for (const NodePort port : ports) areas.push_back(area_of(port));
  return areas;
}

// A stage of fused nodes has the label of its last one, but its message names the one that failed.
void NodeSampler::blame(const StageError& error) const {
  const std::string_view cause = error.what();
  std::string blamed;
  size_t earliest = std::string_view::npos;
  for (const int index : bake_.graph.order()) {
    const std::string& name = bake_.graph[{index}].name;
    const size_t mention = cause.find(in_quotes(name));
    if (mention < earliest || (blamed.empty() && planner_.label({index}) == error.label())) blamed = name;
    earliest = std::min(earliest, mention);
  }
  throw NodeError(blamed, cause);
}

}  // namespace kiln
