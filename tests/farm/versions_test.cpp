#include "wire/versions.h"

#include <csignal>

#include "core/error.h"
#include "scene/scene_blob.h"
#include "server/jobs/job_table.h"
#include "storage/home.h"
#include "tests/farm/toy_farm.h"
#include "tests/farm_support/sample_jobs.h"

namespace kiln {
namespace {

using Versions = ToyFarm;

template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Protocols, EveryOneInTheRangeIsAdmittedAndTheOthersAreToldWhichEndToUpgrade) {
  const auto answer = [](uint32_t client) { return refusal([&] { ProtocolRange{3, 5}.admit(client); }); };
  EXPECT_PRED2(contains, answer(2), "upgrade Kiln on this machine");
  for (const uint32_t client : {3, 4, 5}) EXPECT_EQ(answer(client), "");
  EXPECT_PRED2(contains, answer(6), "upgrade the coordinator and its workers");
}

TEST(Protocols, ASceneWithAFieldOfANewerKilnIsRefused) {
  const std::string scene = encode_scene({});
  ASSERT_EQ(refusal([&] { decode_scene(scene); }), "");
  // Field 100 with the value 1: in the scene itself, and within its camera.
  for (const char* addition : {"\xa0\x06\x01", "\x42\x03\xa0\x06\x01"}) {
    EXPECT_PRED2(contains, refusal([&] { decode_scene(scene + addition); }), "upgrade the coordinator and its workers");
  }
}

// The toy program has the real client, and another engine.
TEST(Protocols, AClientOfAnotherBuildGetsTheSameBitsAsTheFarmsOwn) {
  Cluster cluster(Cluster::kiln_program());
  write_terrain_job(cluster.folder());
  cluster.folder().write("ball.json", R"({"objects": [{"shape": "sphere"}], "size": [32, 32], "samples": 2})");
  cluster.start_server();
  cluster.add_worker();
  const auto outputs = [&](const std::string& program, const std::string& name) {
    for (Command command : {cluster.client({"render", "ball.json", "-o", name + ".exr"}),
                            cluster.client({"bake", "terrain.json", "-o", name})}) {
      command.words[0] = program;
      const Outcome outcome = Process(command).wait();
      EXPECT_EQ(outcome.status, 0) << outcome.errors;
    }
    return cluster.folder().read(name + ".exr") + cluster.folder().read(name + "/height.exr");
  };
  const std::string other = outputs(Cluster::toy_program(), "other");
  EXPECT_GT(other.size(), 1000);
  EXPECT_TRUE(other == outputs(Cluster::kiln_program(), "own"));
}

TEST_F(Versions, AClientOutsideTheRangeCanNeitherSubmitNorFetchButStillSeesProgress) {
  v1::JobSpec spec = make_spec(Value::object());
  spec.set_protocol(kProtocol + 1);
  EXPECT_PRED2(contains, refusal([&] { submit(spec); }), "upgrade the coordinator and its workers");
  spec.clear_protocol();
  spec.set_engine("older");
  EXPECT_PRED2(contains, refusal([&] { submit(spec); }), "upgrade Kiln on this machine");
  EXPECT_TRUE(connect().list_jobs(0, {}).jobs().empty());

  cluster_.add_worker();
  v1::WatchRequest request;
  request.set_job(submit(Value::object()));
  request.set_protocol(kProtocol + 1);
  const auto watch = [&] { connect().watch(request, [](const v1::JobUpdate&) {}, {}); };
  EXPECT_EQ(refusal(watch), "");
  request.set_with_tiles(true);
  EXPECT_PRED2(contains, refusal(watch), "upgrade the coordinator and its workers");
}

TEST_F(Versions, AJobThatOnlyTheClientsBuildCanPlanIsRefusedWithAdvice) {
  v1::JobSpec spec = make_spec(Value::object({{"width", 1 << 20}, {"height", 1 << 20}}), 1);
  spec.set_protocol(kProtocol);
  EXPECT_FALSE(contains(refusal([&] { submit(spec); }), "another build"));
  spec.set_engine("newer");
  EXPECT_PRED2(contains, refusal([&] { submit(spec); }), "another build of Kiln, and may need upgrading");
}

TEST_F(Versions, AStoredJobOfANewerProtocolIsNeitherRunNorFetched) {
  cluster_.server().signal(SIGKILL);
  cluster_.server().wait();
  v1::JobSpec spec = make_spec(Value::object());
  spec.set_protocol(kProtocol + 1);
  const int64_t job = JobTable(Home::at(cluster_.folder() / "server").server() / "jobs.db").add(spec, {});
  cluster_.start_server();
  EXPECT_EQ(status(job).state(), v1::JOB_STATE_FAILED);
  EXPECT_PRED2(contains, status(job).note(), "upgrade the coordinator and its workers");
  EXPECT_PRED2(contains, cluster_.run_client({"fetch", std::to_string(job)}).errors, "upgrade Kiln on this machine");
}

TEST_F(Versions, AClientDoesNotFetchAJobWithASettingThatItDoesNotKnow) {
  v1::JobSpec spec = make_spec(Value::object({{"kind", "render"}, {"gain", 2}}));
  spec.set_protocol(kProtocol);
  const Outcome outcome = cluster_.run_client({"fetch", std::to_string(submit(spec))});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_PRED2(contains, outcome.errors, "upgrade Kiln on this machine");
  EXPECT_PRED2(contains, outcome.errors, "gain");
}

TEST_F(Versions, AnUpgradeKeepsTheResultsOfUnchangedKernelsAlone) {
  const auto run_on = [&](const Cluster::Words& build) {
    cluster_.start_server(build);
    Process& worker = cluster_.add_worker({"--threads", "1"}, build);
    v1::JobSpec spec = make_spec(Value::object({{"gain", 2}}));
    spec.set_protocol(kProtocol);
    const v1::JobReport report = await_end(submit(spec)).report();
    worker.signal(SIGKILL);
    std::vector<int> cached;
    for (const v1::StageReport& stage : report.stages()) cached.push_back(stage.cached());
    return cached;
  };
  EXPECT_EQ(run_on({"TOY_ENGINE=one", "TOY_FILL=a"}), (std::vector{0, 0, 0, 0}));
  EXPECT_EQ(run_on({"TOY_ENGINE=two", "TOY_FILL=a"}), (std::vector{16, 0, 0, 0}));
  // The new fill gives the same bits, so what follows it is found again.
  EXPECT_EQ(run_on({"TOY_ENGINE=two", "TOY_FILL=b"}), (std::vector{0, 16, 1, 16}));
}

}  // namespace
}  // namespace kiln
