#include "server/jobs/job_outputs.h"

#include <algorithm>

#include "core/error.h"
#include "scene/frames.h"
#include "wire/messages.h"

namespace kiln {
namespace {

void append(v1::TileList& list, int stage, int tile, std::string_view blob) {
  list.add_stages(stage);
  list.add_indices(tile);
  list.mutable_blobs()->append(blob);
}

// A tile whose blob has been lost has no name in the list until it is made again.
v1::TileList list_tiles(const ScheduledJob& job, int& position, int most) {
  const TaskGraph& graph = job.graph;
  v1::TileList list;
  int start = 0;
  const auto wants = [&](size_t count) {
    return position - start < static_cast<int>(count) && list.stages_size() < most;
  };
  for (int stage = 0; stage < std::ssize(graph.plan().stages); ++stage) {
    if (!graph.is_output(stage)) continue;
    const std::vector<Hash>& given = graph.plan().stages[stage].given_tiles;
    for (; wants(given.size()); ++position) append(list, stage, position - start, given[position - start].bytes());
    start += static_cast<int>(given.size());
  }
  for (const std::vector<int>& tasks = job.tally.finished_outputs(); wants(tasks.size()); ++position) {
    const int task = tasks[position - start];
    const TaskGraph::Place place = graph.place(task);
    append(list, place.stage, place.tile, (graph.is_done(task) ? graph.result(task) : Hash()).bytes());
  }
  return list;
}

}  // namespace

google::protobuf::RepeatedPtrField<v1::Output> describe_outputs(const Plan& plan) {
  google::protobuf::RepeatedPtrField<v1::Output> outputs;
  for (const auto& [id, stage] : plan.outputs) {
    v1::Output& output = *outputs.Add();
    output.set_name(id.name());
    output.set_stage(stage);
    *output.mutable_tiling() = to_message(plan.stages[stage].tiling);
  }
  return outputs;
}

std::vector<int> frames_of(const google::protobuf::RepeatedPtrField<v1::Output>& outputs) {
  std::set<int> frames;
  for (const v1::Output& output : outputs) {
    if (const std::optional<int> frame = frame_of(OutputId::parse(output.name()))) frames.insert(*frame);
  }
  return {frames.begin(), frames.end()};
}

std::vector<int> stages_apart_from(const v1::JobStatus& job,
                                   const google::protobuf::RepeatedPtrField<v1::Output>& outputs,
                                   std::span<const int> frames) {
  const std::vector<int> all = frames_of(outputs);
  std::set<int64_t> wanted;
  for (const int frame : frames) {
    if (std::ranges::binary_search(all, frame)) wanted.insert(frame);
  }
  if (all.empty()) throw InputError("job {} has no frames", job.id());
  if (wanted.empty()) throw InputError("job {} has none of those frames; it has {}", job.id(), describe_frames(all));
  std::set<int> others;
  for (const v1::Output& output : outputs) others.insert(output.stage());
  for (const v1::Output& output : outputs) {
    const OutputId id = OutputId::parse(output.name());
    const int reach = id.kind == OutputKind::kMeter ? kMeterReach : 0;
    if (wanted.lower_bound(id.frame - reach) != wanted.upper_bound(id.frame + reach)) others.erase(output.stage());
  }
  return {others.begin(), others.end()};
}

void leave_out(std::span<const int> stages, v1::JobUpdate& update) {
  if (stages.empty()) return;
  auto& outputs = *update.mutable_outputs();
  const auto is_left_out = [&](const v1::Output& output) { return std::ranges::binary_search(stages, output.stage()); };
  outputs.erase(std::ranges::remove_if(outputs, is_left_out).begin(), outputs.end());
  const v1::TileList all = std::exchange(*update.mutable_tiles(), {});
  for (int entry = 0; const Hash& blob : unpack(all.blobs())) {
    if (!std::ranges::binary_search(stages, all.stages(entry)))
      append(*update.mutable_tiles(), all.stages(entry), all.indices(entry), blob.bytes());
    ++entry;
  }
}

v1::TileList next_tiles(const ScheduledJob& job, int& position) { return list_tiles(job, position, kTilesPerUpdate); }

v1::TileList next_tiles(const v1::TileList& all, int& position) {
  v1::TileList page;
  for (; position < all.stages_size() && page.stages_size() < kTilesPerUpdate; ++position) {
    const std::string_view blob = std::string_view(all.blobs()).substr(position * sizeof(Hash), sizeof(Hash));
    append(page, all.stages(position), all.indices(position), blob);
  }
  return page;
}

google::protobuf::RepeatedPtrField<v1::DraftTile> next_drafts(const ScheduledJob& job, size_t& position) {
  google::protobuf::RepeatedPtrField<v1::DraftTile> tiles;
  for (const std::vector<int>& tasks = job.tally.finished_drafts();
       position < tasks.size() && tiles.size() < kTilesPerUpdate; ++position) {
    const int task = tasks[position];
    const std::optional<Draft>& draft = job.graph.plan().stages[job.graph.place(task).stage].draft;
    if (!draft || !job.graph.is_done(task) || !job.pinned[task]) continue;
    v1::DraftTile& tile = *tiles.Add();
    tile.set_frame(draft->frame);
    tile.set_samples(draft->samples);
    tile.set_x(draft->window.x);
    tile.set_y(draft->window.y);
    tile.mutable_size()->set_width(draft->window.width);
    tile.mutable_size()->set_height(draft->window.height);
    tile.mutable_blob()->assign(job.graph.result(task).bytes());
  }
  return tiles;
}

v1::JobOutcome make_outcome(const ScheduledJob& job) {
  v1::JobOutcome outcome;
  int position = 0;
  *outcome.mutable_outputs() = describe_outputs(job.graph.plan());
  *outcome.mutable_tiles() = list_tiles(job, position, INT32_MAX);
  *outcome.mutable_report() = job.tally.report(job.graph);
  outcome.set_input_blobs(pack(job.graph.input_blobs()));
  return outcome;
}

std::vector<Hash> tiles_apart_from(const v1::JobOutcome& outcome, std::span<const int> stages) {
  const std::set<int> left_out(stages.begin(), stages.end());
  std::vector<Hash> tiles;
  for (int entry = 0; const Hash& blob : unpack(outcome.tiles().blobs())) {
    if (!left_out.contains(outcome.tiles().stages(entry++))) tiles.push_back(blob);
  }
  return tiles;
}

google::protobuf::RepeatedPtrField<v1::Output> unfinished_outputs(const v1::JobOutcome& outcome,
                                                                  std::span<const int> stages) {
  const std::set<int> left_out(stages.begin(), stages.end());
  std::map<int, std::set<int>> finished;
  for (int entry = 0; const Hash& blob : unpack(outcome.tiles().blobs())) {
    if (blob != Hash()) finished[outcome.tiles().stages(entry)].insert(outcome.tiles().indices(entry));
    ++entry;
  }
  google::protobuf::RepeatedPtrField<v1::Output> unfinished;
  for (const v1::Output& output : outcome.outputs()) {
    const bool is_whole = std::ssize(finished[output.stage()]) == from_message(output.tiling()).count();
    if (!is_whole && !left_out.contains(output.stage())) *unfinished.Add() = output;
  }
  return unfinished;
}

}  // namespace kiln
