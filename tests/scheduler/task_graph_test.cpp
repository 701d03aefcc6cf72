#include "server/scheduler/task_graph.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "core/error.h"
#include "server/scheduler/demand.h"
#include "tests/support/toy_job.h"

namespace kiln {
namespace {

Plan two_stages(Tiling source, Tiling reader, Reach reach) {
  return {{{.kernel = "a", .tiling = source}, {.kernel = "b", .tiling = reader, .inputs = {{0, reach}}}}};
}

// Finishes every task, giving each the same result, and returns the last one's name.
Hash last_name(const Plan& plan, const char* engine = "one", const char* result = "tile", const char* cpu_class = "") {
  TaskGraph graph(plan, {engine});
  for (int task = 0; task < graph.size() - 1; ++task) graph.finish(task, Hash::of(result));
  return graph.name(graph.size() - 1, cpu_class);
}

TEST(TaskGraph, ATaskIsReadyExactlyWhenTheTilesThatItReadsAreDone) {
  EXPECT_TRUE(rc::check([] {
    const auto pick = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); };
    const Tiling source{{pick(1, 40), pick(1, 40)}, {pick(3, 12), pick(3, 12)}};
    const int shrink = pick(1, 4);
    const Tiling reader{{ceil_divide(source.grid.width, shrink), ceil_divide(source.grid.height, shrink)},
                        {pick(2, 9), pick(2, 9)}};
    const Reach reach{.halo_x = pick(0, 9), .halo_y = pick(0, 9), .multiply = shrink, .whole = pick(0, 5) == 0};
    TaskGraph graph(two_stages(source, reader, reach), {});

    std::vector<int> unfinished;
    for (int task = 0; task < source.count(); ++task) {
      RC_ASSERT(graph.take(task));
      unfinished.push_back(task);
    }
    std::set<int> released;
    while (!unfinished.empty()) {
      const auto next = unfinished.begin() + pick(0, static_cast<int>(unfinished.size()) - 1);
      graph.finish(*next, Hash::of("tile"));
      unfinished.erase(next);
      for (; graph.first_ready(); graph.take(*released.insert(graph.first_ready().value_or(0)).first)) {
      }
      for (int tile = 0; tile < reader.count(); ++tile) {
        const Rect region = reach.region(reader.rect(tile), source.grid);
        const auto is_read = [&](int other) { return !source.rect(other).intersection(region).empty(); };
        RC_ASSERT(released.contains(source.count() + tile) == std::ranges::none_of(unfinished, is_read));
      }
    }
  }));
}

TEST(TaskGraph, ANameHasTheVersionOfItsOwnFamilyOfKernelsAlone) {
  const auto name = [](const char* kernel, const EngineVersion& engine) {
    return TaskGraph({{{.kernel = kernel, .tiling = {{1, 1}, {1, 1}}}}}, engine).name(0, "");
  };
  const EngineVersion before{"one", {{"render.", "a"}, {"terrain.", "b"}}};
  const EngineVersion after{"two", {{"render.", "a"}, {"terrain.", "c"}}};
  EXPECT_EQ(name("render.trace", before), name("render.trace", after));
  EXPECT_NE(name("terrain.erode", before), name("terrain.erode", after));
  EXPECT_NE(name("other.kernel", before), name("other.kernel", after));
}

TEST(TaskGraph, ARenderOfATerrainIsNamedByTheTerrainsKernelsToo) {
  const auto name = [](const Value& identity, const EngineVersion& engine) {
    return TaskGraph({{{.kernel = "render.trace", .tiling = {{1, 1}, {1, 1}}, .identity = identity}}}, engine)
        .name(0, "");
  };
  const EngineVersion before{"one", {{"render.", "a"}, {"terrain.", "b"}}};
  const EngineVersion after{"two", {{"render.", "a"}, {"terrain.", "c"}}};
  const Value model = Value::object({{"scene", "a"}});
  EXPECT_EQ(name(model, before), name(model, after));
  EXPECT_NE(name(model.with("reads_other_kernels", true), before),
            name(model.with("reads_other_kernels", true), after));
}

TEST(TaskGraph, ANameChangesWithAllThatCanChangeTheResult) {
  const Tiling tiling{{32, 32}, {16, 16}};
  const Plan plan = two_stages(tiling, tiling, Reach::halo(1));
  const auto changed = [&](const std::function<void(Stage&)>& change) {
    Plan copy = plan;
    change(copy.stages[1]);
    return last_name(copy);
  };
  const std::set<Hash> names{
      last_name(plan),
      last_name(plan, "two"),
      last_name(plan, "one", "another tile"),
      last_name(plan, "one", "tile", "avx2"),
      changed([](Stage& stage) { stage.kernel = "c"; }),
      changed([](Stage& stage) { stage.parameters = 1; }),
      changed([](Stage& stage) { stage.tiling.tile.width = 17; }),
      changed([](Stage& stage) { stage.inputs[0].reach.halo_y = 2; }),
  };
  EXPECT_EQ(names.size(), 8);
  EXPECT_EQ(last_name(plan), changed([](Stage& stage) { stage.label = "frame 2"; }));
  EXPECT_EQ(last_name(plan), changed([](Stage& stage) { stage.cell_cost = 9; }));
}

TEST(TaskGraph, GivenTilesAreInputsAndNotTasks) {
  const Tiling tiling{{32, 16}, {16, 16}};
  Plan plan = two_stages(tiling, tiling, {});
  plan.stages[0].given_tiles = {Hash::of("left"), Hash::of("right")};
  TaskGraph graph(plan, {});
  EXPECT_EQ(graph.size(), 2);
  EXPECT_EQ(graph.first_ready(), 0);
  EXPECT_EQ(graph.inputs(1), std::vector{std::string(Hash::of("right").bytes())});
  EXPECT_EQ(graph.input_blobs().size(), 2);
}

TEST(Demand, AStageIsNeededUntilItsReadersAreDoneAndAnOutputUntilItsClaimsEnd) {
  const Tiling one{{1, 1}, {1, 1}};
  Plan plan = two_stages(one, one, {});
  plan.outputs = {{.stage = 1}};
  TaskGraph graph(plan, {});
  Demand demand(graph);
  for (const int task : {0, 1}) {
    graph.finish(task, Hash::of(std::to_string(task)));
    demand.update(graph, task);
    EXPECT_EQ(demand.needs(0), task == 0);
    EXPECT_TRUE(demand.needs(1));
  }
  graph.undo(1);
  demand.update(graph, 1);
  EXPECT_TRUE(demand.needs(0));
  demand.claim(graph, 1, -1);
  EXPECT_FALSE(demand.needs(0) || demand.needs(1));
}

TEST(TaskGraph, APlanPastALimitIsRefused) {
  const Tiling fine{{1000, 1000}, {1, 1}};
  EXPECT_THROW(TaskGraph(two_stages(fine, fine, Reach::everything()), {}), InputError);
  EXPECT_THROW(TaskGraph(two_stages(fine, fine, Reach::halo(100)), {}), InputError);
  EXPECT_THROW(TaskGraph(plan_toy_job(Value::object({{"width", 1 << 20}, {"height", 1 << 20}}), 1), {}), InputError);
}

}  // namespace
}  // namespace kiln
