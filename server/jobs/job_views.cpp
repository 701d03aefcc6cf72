#include "server/jobs/job_views.h"

#include <algorithm>

#include "core/output_id.h"
#include "core/text.h"
#include "wire/messages.h"

namespace kiln {
namespace {

void add_output(v1::JobOutline& outline, const OutputId& id, int stage) {
  if (id.kind == OutputKind::kMeter) {
    (*outline.mutable_meters())[id.frame] = stage;
  } else if (id.kind == OutputKind::kPicture || id.kind == OutputKind::kPreview) {
    v1::View& view = *outline.add_views();
    view.set_frame(id.frame);
    view.set_final_stage(stage);
    view.set_draft_stage(stage);
  }
}

// By frame, from the roughest.
std::map<int64_t, std::vector<int>> draft_stages(const Plan& plan) {
  std::map<int64_t, std::vector<int>> stages;
  for (int stage = 0; stage < std::ssize(plan.stages); ++stage) {
    if (const std::optional<Draft>& draft = plan.stages[stage].draft) stages[draft->frame].push_back(stage);
  }
  return stages;
}

// A post job's effects take the picture as their first input.
int source_stage(const Plan& plan, int picture) {
  int stage = picture;
  while (!plan.stages[stage].inputs.empty()) stage = plan.stages[stage].inputs[0].stage;
  return plan.stages[stage].tiling.grid == plan.stages[picture].tiling.grid ? stage : picture;
}

// The draft is the level of samples that is being traced, or else the last.
void choose_drafts(const ScheduledJob& job, std::span<const int> stages, v1::View& view) {
  const auto is_under_way = [&](int stage) {
    return job.graph.plan().stages[stage].draft.value_or(Draft()).samples > 0 && !job.graph.is_complete(stage);
  };
  const auto current = std::min(std::ranges::find_if(stages, is_under_way), stages.end() - 1);
  view.set_draft_stage(*current);
  // The level before it is whole, and hides any others.
  if (current != stages.begin()) view.add_earlier_stages(current[-1]);
}

// The first range that a bake measures is the ground's, and its reductions lead back to the heights.
std::optional<int> height_stage(const Plan& plan) {
  const auto range =
      std::ranges::find_if(plan.outputs, [](const PlanOutput& output) { return output.id.kind == OutputKind::kRange; });
  if (range == plan.outputs.end()) return std::nullopt;
  const auto kernel_of = [&](int stage) -> const std::string& { return plan.stages[stage].kernel; };
  int stage = range->stage;
  while (kernel_of(stage) == kernel_of(range->stage) && !plan.stages[stage].inputs.empty()) {
    stage = plan.stages[stage].inputs[0].stage;
  }
  return stage == range->stage ? std::nullopt : std::optional(stage);
}

void add_to_summaries(v1::JobOutline& outline, std::map<std::string, int>& places, const v1::StageSummary& stage) {
  const auto [place, is_new] = places.try_emplace(stage.label(), outline.stages_size());
  if (is_new) outline.add_stages()->set_label(printable_line(stage.label()));
  v1::StageSummary& sum = *outline.mutable_stages(place->second);
  sum.set_tasks(sum.tasks() + stage.tasks());
  sum.set_ran(sum.ran() + stage.ran());
  sum.set_cached(sum.cached() + stage.cached());
  sum.set_seconds(sum.seconds() + stage.seconds());
}

void describe_view(const ScheduledJob& job, std::optional<int> heights, std::vector<int> stages, v1::View& view) {
  const Plan& plan = job.graph.plan();
  if (const auto failed = job.failed_frames.find(static_cast<int>(view.frame())); failed != job.failed_frames.end())
    view.set_failure(job.partial_failures[failed->second].reason);
  view.set_draft_is_heights(heights.has_value());
  if (heights || stages.empty()) stages = {heights ? *heights : source_stage(plan, view.final_stage())};
  choose_drafts(job, stages, view);
  if (stages.back() != view.final_stage()) stages.push_back(view.final_stage());
  for (const int stage : stages) {
    const int tiles = plan.stages[stage].tiling.count();
    const Tally::StageTally& tally = job.tally.stage(stage);
    view.set_tiles(view.tiles() + tiles);
    view.set_finished_tiles(view.finished_tiles() + tiles - job.graph.stage_size(stage) + tally.ran + tally.cached);
  }
}

void describe_failure(const TaskGraph& graph, int task, v1::FailedTile& failed) {
  const TaskGraph::Place place = graph.place(task);
  const Stage& stage = graph.plan().stages[place.stage];
  failed.set_stage(place.stage);
  failed.set_label(printable_line(stage.label));
  *failed.mutable_tiling() = to_message(stage.tiling);
  failed.set_index(place.tile);
}

}  // namespace

v1::JobOutline make_outline(const ScheduledJob& job) {
  const Plan& plan = job.graph.plan();
  v1::JobOutline outline;
  for (const auto& [id, stage] : plan.outputs) add_output(outline, id, stage);
  const std::optional<int> heights = height_stage(plan);
  std::map<int64_t, std::vector<int>> drafts = draft_stages(plan);
  for (v1::View& view : *outline.mutable_views()) describe_view(job, heights, std::move(drafts[view.frame()]), view);

  std::map<std::string, int> places;
  v1::StageSummary summary;
  for (int stage = 0; stage < std::ssize(plan.stages); ++stage) {
    if (job.graph.stage_size(stage) == 0) continue;
    const Tally::StageTally& tally = job.tally.stage(stage);
    summary.set_label(plan.stages[stage].label);
    summary.set_tasks(job.graph.stage_size(stage));
    summary.set_ran(tally.ran);
    summary.set_cached(tally.cached);
    summary.set_seconds(tally.stored_seconds);
    add_to_summaries(outline, places, summary);
  }
  if (const auto* failure = job.first_failure())
    describe_failure(job.graph, failure->task, *outline.mutable_failed_tile());
  return outline;
}

v1::TileSheet make_sheet(const ScheduledJob& job, int stage) {
  const TaskGraph& graph = job.graph;
  v1::TileSheet sheet;
  *sheet.mutable_tiling() = to_message(graph.plan().stages.at(stage).tiling);
  sheet.set_blobs(pack(graph.plan().stages[stage].given_tiles));
  std::map<std::string_view, int> numbers;
  for (int tile = 0; tile < graph.stage_size(stage); ++tile) {
    const int task = graph.first_task(stage) + tile;
    if (job.holders.contains(task) && job.may_run()) sheet.add_leased(tile);
    const bool done = graph.is_done(task);
    sheet.mutable_blobs()->append((done ? graph.result(task) : Hash()).bytes());
    sheet.add_seconds(done ? job.tally.seconds_of(task) : 0);
    if (!done) {
      sheet.add_made_by(-1);
      continue;
    }
    const std::string& worker = job.tally.maker_of(task).worker;
    const auto [number, is_new] = numbers.try_emplace(worker, sheet.workers_size());
    if (is_new) sheet.add_workers(worker);
    sheet.add_made_by(number->second);
  }
  return sheet;
}

JobViews::JobViews(const ScheduledJob& job) : outline(make_outline(job)) {
  for (const auto& [frame, stage] : outline.meters()) sheets.try_emplace(stage);
  for (v1::View& view : *outline.mutable_views()) {
    if (view.finished_tiles() == view.tiles()) view.clear_earlier_stages();
    sheets.insert({{view.draft_stage(), {}}, {view.final_stage(), {}}});
    for (const int stage : view.earlier_stages()) sheets.try_emplace(stage);
  }
  for (auto& [stage, sheet] : sheets) {
    sheet = make_sheet(job, stage);
    sheet.clear_leased();
  }
}

v1::JobOutline make_outline(const v1::JobOutcome& outcome) {
  v1::JobOutline outline;
  std::map<int, int> tiles;
  std::map<int, int> finished;
  for (const v1::Output& output : outcome.outputs()) {
    add_output(outline, OutputId::parse(output.name()), output.stage());
    tiles[output.stage()] = from_message(output.tiling()).count();
  }
  for (const int stage : outcome.tiles().stages()) ++finished[stage];
  for (v1::View& view : *outline.mutable_views()) {
    view.set_tiles(tiles[view.final_stage()]);
    view.set_finished_tiles(std::min(finished[view.final_stage()], view.tiles()));
  }
  std::map<std::string, int> places;
  for (const v1::StageReport& stage : outcome.report().stages()) {
    v1::StageSummary summary;
    summary.set_label(stage.label());
    summary.set_tasks(stage.tasks());
    summary.set_ran(stage.ran());
    summary.set_cached(stage.cached());
    add_to_summaries(outline, places, summary);
  }
  return outline;
}

v1::TileSheet make_sheet(const v1::JobOutcome& outcome, int stage) {
  v1::TileSheet sheet;
  const auto output = std::ranges::find(outcome.outputs(), stage, &v1::Output::stage);
  if (output == outcome.outputs().end()) return sheet;
  *sheet.mutable_tiling() = output->tiling();
  std::vector<Hash> tiles(from_message(output->tiling()).count());
  for (int entry = 0; const Hash& blob : unpack(outcome.tiles().blobs())) {
    if (outcome.tiles().stages(entry) == stage) tiles.at(outcome.tiles().indices(entry)) = blob;
    ++entry;
  }
  sheet.set_blobs(pack(tiles));
  return sheet;
}

}  // namespace kiln
