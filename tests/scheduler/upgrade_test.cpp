// Stores as older versions of the schemas left them.
#include <gtest/gtest.h>

#include <array>

#include "server/coordinator.h"
#include "server/jobs/job_views.h"
#include "server/store/database.h"
#include "server/store/durable_store.h"
#include "tests/support/scratch_folder.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr const char* kFirstJobTables = R"(
  CREATE TABLE jobs(id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL UNIQUE, status BLOB NOT NULL);
  CREATE TABLE specs(id INTEGER PRIMARY KEY, spec BLOB NOT NULL);
  CREATE TABLE outcomes(id INTEGER PRIMARY KEY, outcome BLOB NOT NULL);)";

TEST(Upgrade, AResultKeepsItsBlobAndMakerAndHasNoTime) {
  const ScratchFolder folder;
  // Its prefix is 1.
  const Hash task{{1}};
  const Hash blob = Hash::of("tile");
  {
    Database old(folder / "results.db", std::array{R"(
      CREATE TABLE results(id INTEGER PRIMARY KEY, prefix INTEGER NOT NULL, task BLOB NOT NULL, blob BLOB NOT NULL,
                           job INTEGER NOT NULL, worker BLOB, cpu_class BLOB);
      CREATE INDEX results_by_prefix ON results(prefix);
      CREATE TABLE blobs(id INTEGER PRIMARY KEY, prefix INTEGER NOT NULL, name BLOB NOT NULL, content BLOB NOT NULL);
      CREATE INDEX blobs_by_prefix ON blobs(prefix);)"});
    old.run("INSERT INTO results VALUES (1, 1, ?, ?, 3, 'atlas:7', 'avx2')", task.bytes(), blob.bytes());
  }
  const NewResult timed{Hash::of("another task"), {.blob = blob, .seconds = 1.5}};
  DurableStore(folder.path()).commit({&timed, 1});

  DurableStore store(folder.path());
  const StoredResult kept = store.find_result(task).value_or(StoredResult());
  EXPECT_EQ(kept.blob, blob);
  EXPECT_EQ(kept.maker, (Maker{"atlas:7", "avx2"}));
  EXPECT_EQ(kept.job, 3);
  EXPECT_EQ(kept.seconds, 0);
  EXPECT_DOUBLE_EQ(store.find_result(timed.task).value_or(StoredResult()).seconds, 1.5);
}

TEST(Upgrade, AFinishedJobIsListedAndShownFromItsOutputs) {
  const ScratchFolder folder;
  const std::vector tiles{Hash::of("right"), Hash::of("left")};
  v1::JobStatus status;
  status.set_name("old.json");
  status.set_state(v1::JOB_STATE_DONE);
  v1::JobOutcome outcome;
  v1::Output& output = *outcome.add_outputs();
  output.set_name("7");
  output.set_stage(2);
  *output.mutable_tiling() = to_message({{32, 16}, {16, 16}});
  for (const int index : {1, 0}) {
    outcome.mutable_tiles()->add_stages(2);
    outcome.mutable_tiles()->add_indices(index);
  }
  outcome.mutable_tiles()->set_blobs(pack(tiles));
  {
    Database old(folder / "jobs.db", std::array{kFirstJobTables});
    old.run("INSERT INTO jobs VALUES (4, 'key', ?)", status.SerializeAsString());
    old.run("INSERT INTO outcomes VALUES (4, ?)", outcome.SerializeAsString());
  }

  JobTable table(folder / "jobs.db");
  DurableStore store(folder.path());
  Coordinator coordinator(table, store, {});
  EXPECT_EQ(coordinator.status(4).name(), "old.json");
  EXPECT_EQ(coordinator.status(4).owner(), "admin");
  EXPECT_EQ(coordinator.status(4).frames(), "7");
  const v1::View view = coordinator.outline(4).views().at(0);
  EXPECT_EQ(view.frame(), 7);
  EXPECT_EQ(view.finished_tiles(), 2);
  EXPECT_EQ(unpack(coordinator.sheet(4, view.final_stage()).blobs()), (std::vector{tiles[1], tiles[0]}));
}

TEST(Upgrade, FromVersionTwoJobsStayAndADrainedWorkerIsStillDrained) {
  const ScratchFolder folder;
  v1::JobStatus status;
  status.set_name("old.json");
  {
    Database old(folder / "jobs.db", std::array{kFirstJobTables, R"(
      CREATE TABLE outlines(id INTEGER PRIMARY KEY, outline BLOB NOT NULL);
      CREATE TABLE sheets(id INTEGER NOT NULL, stage INTEGER NOT NULL, sheet BLOB NOT NULL, PRIMARY KEY(id, stage));
      CREATE TABLE drained(id INTEGER PRIMARY KEY, run BLOB NOT NULL UNIQUE);)"});
    old.run("INSERT INTO jobs VALUES (4, 'key', ?)", status.SerializeAsString());
    old.run("INSERT INTO drained VALUES (7, ?)", std::string_view("drained run"));
  }

  JobTable table(folder / "jobs.db");
  EXPECT_EQ(table.statuses().at(0).name(), "old.json");
  WorkerRoster roster(table);
  const auto admit = [&](const char* run) {
    v1::Hello hello;
    hello.mutable_profile()->set_run(run);
    return roster.admit(hello, [](int64_t) { return false; });
  };
  EXPECT_TRUE(admit("drained run").drained);
  EXPECT_FALSE(admit("another run").drained);
  EXPECT_EQ(admit("another run").id, 8);
}

}  // namespace
}  // namespace kiln
