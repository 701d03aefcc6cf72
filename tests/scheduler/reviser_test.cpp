// Runs real plans of renders on a farm of one imagined worker, whose paths take a known time.
#include "server/jobs/reviser.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <set>

#include "plan/plan.h"
#include "server/scheduler/scheduler.h"

namespace kiln {
namespace {

struct SimulatedRender {
  SimulatedRender(const std::string& keys, double seconds_for_path) {
    const std::string blob = Hash::of("scene").hex();
    settings = Value::parse(fmt::format(
        R"({{"kind": "render", "frames": [{{"number": 1, "scene": "{}"}}], "assets": [], "material_types": [], {}}})",
        blob, keys));
    std::set<Hash> done;
    for (bool is_revised = true; is_revised;) {
      ScheduledJob job(1, TaskGraph(make_plan(settings, {}), {}), {});
      Reviser reviser(job.graph.plan(), settings, false, {}, seconds);
      longest_tasks.push_back(0);
      is_revised = false;
      for (int task = 0; task < job.graph.size() && !is_revised; ++task) {
        const Stage& stage = job.graph.plan().stages[job.graph.place(task).stage];
        const bool is_new = done.insert(job.name_of(task)).second;
        const double taken =
            stage.assets.empty()
                ? 0
                : stage.cell_cost / 250 * static_cast<double>(job.graph.cells_of(task)) * seconds_for_path;
        if (is_new) {
          job.tally.add_busy_time(taken);
          job.tally.time_task(job.graph, task, taken);
          seconds += taken;
          longest_tasks.back() = std::max(longest_tasks.back(), taken);
        }
        job.graph.finish(task, job.name_of(task));
        job.tally.add(job.graph, task, {}, false);
        if (const std::optional<Value> revision = reviser.review(job, 1, {})) {
          settings = revised(settings, revision->dump());
          is_revised = true;
        }
      }
    }
  }

  Value settings;
  double seconds = 0;
  // Under each of its plans.
  std::vector<double> longest_tasks;
};

TEST(Reviser, LeavesAnOrdinaryRenderAlone) {
  EXPECT_EQ(SimulatedRender(R"("size": [960, 540], "samples": 256)", 1e-6).longest_tasks.size(), 1);
}

TEST(Reviser, KeepsTheTasksOfASlowSceneUnderTenSeconds) {
  for (const char* keys : {R"("size": [1920, 1080], "samples": 64)", R"("size": [64, 64], "samples": 16384)"}) {
    const SimulatedRender render(keys, 60e-6);
    EXPECT_GT(render.longest_tasks.size(), 1) << keys;
    EXPECT_LT(std::ranges::max(render.longest_tasks), 10) << keys;
  }
}

TEST(Reviser, UsesNearlyAllOfATimeLimitAndNoMore) {
  for (const double limit : {2.0, 5.0, 20.0, 77.0, 600.0}) {
    const SimulatedRender render(fmt::format(R"("size": [960, 540], "samples": 16384, "time_limit": {})", limit),
                                 0.5e-6);
    EXPECT_LT(render.seconds, limit * 1.02);
    // Under sixteen samples it allows for splitting, which these paths lack.
    EXPECT_GT(render.seconds, limit * 0.8) << render.settings["samples"].dump();
  }
}

}  // namespace
}  // namespace kiln
