#include "editor/plan_runner.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <ctime>
#include <ranges>

#include "core/farm_errors.h"
#include "editor/preview_cache.h"
#include "server/scheduler/task_graph.h"
#include "shaders/kernels.h"

namespace kiln {
namespace {

Seconds expected_time(const Stage& stage, int tile) {
  return Seconds(1e-9 * stage.cell_cost * static_cast<double>(stage.tiling.rect(tile).size().area()));
}

// It stays the same while a node's parameters or its input change.
std::string kind_of_work(const Stage& stage, int tile) {
  return fmt::format("{} {} {} {} {}", stage.kernel, stage.label, stage.tiling.grid.area(), tile,
                     stage.parameters["details"].dump());
}

// Unlike the clock, it does not count the time that other programs take.
Seconds thread_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

PreviewCache::Keep keeping(const Stage& stage, int tile) {
  constexpr Seconds kWorthAFile{0.03};
  return expected_time(stage, tile) < kWorthAFile ? PreviewCache::Keep::kInMemory : PreviewCache::Keep::kOnDiskToo;
}

std::vector<int> tiles_read(const Plan& plan, const Stage& stage, int tile, const StageInput& input) {
  const Tiling& source = plan.stages[input.stage].tiling;
  return source.covering(input.reach.region(stage.tiling.rect(tile), source.grid));
}

}  // namespace

bool PlanRunner::compute(std::span<const Area> areas, Clock::time_point deadline) {
  const TilesByStage missing = missing_tiles(areas);
  // The stages of one wave read only those of earlier waves.
  std::map<int, size_t> wave_of;
  std::vector<std::vector<int>> waves;
  for (const int stage : std::views::keys(missing)) {
    size_t wave = 0;
    for (const StageInput& input : plan_.stages[stage].inputs) {
      if (const auto found = wave_of.find(input.stage); found != wave_of.end())
        wave = std::max(wave, found->second + 1);
    }
    wave_of[stage] = wave;
    waves.resize(std::max(waves.size(), wave + 1));
    waves[wave].push_back(stage);
  }

  for (const std::vector<int>& wave : waves) {
    if (stop_.stop_requested()) throw Interrupted();
    std::vector<Task> tasks;
    Seconds expected{};
    for (const int index : wave) {
      const Stage& stage = plan_.stages[index];
      for (const Task& task : name_tasks(index, missing.at(index))) {
        if (failures_.contains(task.name)) std::rethrow_exception(failures_[task.name]);
        if (const std::optional<Hash> known = engine_.cache.find_result(task.name, keeping(stage, task.tile))) {
          results_[{index, task.tile}] = {task.name, *known};
          continue;
        }
        tasks.push_back(task);
        expected += engine_.cache.find_time(kind_of_work(stage, task.tile)).value_or(expected_time(stage, task.tile));
      }
    }
    if (!tasks.empty() && Clock::now() + std::chrono::duration_cast<Clock::duration>(expected) > deadline) return false;
    run_all(tasks);
  }
  return true;
}

int64_t PlanRunner::largest_stage(std::span<const Area> areas) const {
  int64_t largest = 0;
  for (const auto& [stage, tiles] : missing_tiles(areas)) {
    int64_t cells = 0;
    for (const int tile : tiles) cells += plan_.stages[stage].tiling.rect(tile).size().area();
    largest = std::max(largest, cells);
  }
  return largest;
}

Image PlanRunner::read(const Area& area) {
  return plan_.stages[area.stage].tiling.assemble(area.cells, [&](int tile) { return load(area.stage, tile); });
}

Image PlanRunner::read_lists(const Area& area) {
  return plan_.stages[area.stage].tiling.stack(area.cells, [&](int tile) { return load(area.stage, tile); });
}

Hash PlanRunner::name(const Area& area) const {
  std::string names;
  for (const int tile : plan_.stages[area.stage].tiling.covering(area.cells))
    names += name_of(area.stage, tile).bytes();
  return Hash::of(names);
}

PlanRunner::TilesByStage PlanRunner::missing_tiles(std::span<const Area> areas) const {
  TilesByStage missing;
  const auto want = [&](int stage, const std::vector<int>& tiles) {
    if (!plan_.stages[stage].given_tiles.empty()) return;
    for (const int tile : tiles) {
      if (!results_.contains({stage, tile})) missing[stage].insert(tile);
    }
  };
  for (const Area& area : areas) want(area.stage, plan_.stages[area.stage].tiling.covering(area.cells));
  // A stage reads only earlier ones, which this adds ahead of itself.
  for (auto entry = missing.end(); entry != missing.begin();) {
    const Stage& stage = plan_.stages[(--entry)->first];
    for (const int tile : entry->second) {
      for (const StageInput& input : stage.inputs) want(input.stage, tiles_read(plan_, stage, tile, input));
    }
  }
  return missing;
}

// The scheduler names them, from a plan of this one stage whose inputs are given.
std::vector<PlanRunner::Task> PlanRunner::name_tasks(int stage, const std::set<int>& tiles) const {
  Plan alone;
  Stage last = plan_.stages[stage];
  for (StageInput& input : last.inputs) {
    Stage source{.tiling = plan_.stages[input.stage].tiling};
    source.given_tiles.resize(source.tiling.count());
    for (const int tile : tiles) {
      for (const int read : tiles_read(plan_, last, tile, input)) source.given_tiles[read] = name_of(input.stage, read);
    }
    input.stage = alone.add(std::move(source));
  }
  alone.add(std::move(last));
  const TaskGraph graph(std::move(alone), engine_.version);
  std::vector<Task> tasks;
  tasks.reserve(tiles.size());
  for (const int tile : tiles) tasks.push_back({stage, tile, graph.name(tile, "")});
  return tasks;
}

void PlanRunner::run_all(const std::vector<Task>& tasks) {
  std::vector<Hash> tiles(tasks.size());
  // An exception that reached TBB would cut short the loops inside other tasks, whose tiles would then be cached.
  std::vector<std::exception_ptr> errors(tasks.size());
  tbb::parallel_for(size_t{0}, tasks.size(), [&](size_t index) {
    const auto& [stage, tile, name] = tasks[index];
    try {
      const Seconds start = thread_time();
      const Blob result = tbb::this_task_arena::isolate([&] { return run(stage, tile); });
      engine_.cache.note_time(kind_of_work(plan_.stages[stage], tile), thread_time() - start);
      tiles[index] = engine_.cache.add(name, result, keeping(plan_.stages[stage], tile));
    } catch (...) {
      errors[index] = std::current_exception();
    }
  });
  std::exception_ptr first_error;
  for (size_t index = 0; const Task& task : tasks) {
    if (errors[index]) {
      failures_[task.name] = errors[index];
      if (!first_error) first_error = errors[index];
    } else {
      results_[{task.stage, task.tile}] = {task.name, tiles[index]};
    }
    ++index;
  }
  if (first_error) std::rethrow_exception(first_error);
}

Blob PlanRunner::run(int index, int tile) {
  const auto checkpoint = [&] {
    if (stop_.stop_requested()) throw Interrupted();
  };
  checkpoint();
  const Stage& stage = plan_.stages[index];
  const Rect cells = stage.tiling.rect(tile);
  std::vector<Image> inputs;
  inputs.reserve(stage.inputs.size());
  for (const StageInput& input : stage.inputs) {
    inputs.push_back(
        input.reach.read(cells, plan_.stages[input.stage].tiling, [&](int each) { return load(input.stage, each); }));
  }
  try {
    return std::make_shared<const std::string>(
        run_terrain_kernel(stage.kernel, {stage.parameters, stage.tiling.grid, cells, inputs, imports_, checkpoint})
            .encode());
  } catch (const InputError& error) {
    throw StageError(stage.label, error.what());
  }
}

Blob PlanRunner::load(int stage, int tile) {
  if (!plan_.stages[stage].given_tiles.empty()) return imports_.get(name_of(stage, tile));
  const Result& result = results_.at({stage, tile});
  const PreviewCache::Keep keep = keeping(plan_.stages[stage], tile);
  if (Blob kept = engine_.cache.find_tile(result.tile, keep)) return kept;
  Blob again = run(stage, tile);
  engine_.cache.add(result.task, again, keep);
  return again;
}

const Hash& PlanRunner::name_of(int stage, int tile) const {
  const std::vector<Hash>& given = plan_.stages[stage].given_tiles;
  return given.empty() ? results_.at({stage, tile}).tile : given[tile];
}

}  // namespace kiln
