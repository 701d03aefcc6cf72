#include <grpcpp/channel.h>

#include <deque>

#include "core/farm_errors.h"
#include "proto/farm_service.grpc.pb.h"
#include "server/rpc/quotas.h"
#include "tests/farm/toy_farm.h"
#include "wire/forbidden.h"
#include "wire/messages.h"

namespace kiln {
namespace {

class People : public ToyFarm {
 protected:
  Outcome run_as(const std::filesystem::path& join_file, Cluster::Words words) const {
    words.insert(words.end(), {"--farm", join_file});
    return cluster_.run("desk", words);
  }

  static Value browse(const std::filesystem::path& join_file, const std::string& path, bool is_action,
                      const std::map<std::string, std::string>& parameters = {}) {
    v1::WebRequest request;
    request.set_path(path);
    request.set_is_action(is_action);
    request.mutable_parameters()->insert(parameters.begin(), parameters.end());
    return Value::parse(Connection(join_file).browse(request, {}).body());
  }

  std::filesystem::path ada_ = add_user("Ada", "artist");
  std::filesystem::path bo_ = add_user("Bo", "artist");
  std::filesystem::path vic_ = add_user("Vic", "viewer");
};

TEST_F(People, OnlyAJobsOwnerOrAnAdminChangesItAndTheLogSaysWho) {
  const int64_t job = submit_as(ada_, make_spec(Value::object()));
  EXPECT_EQ(status(job).owner(), "Ada");
  for (const Cluster::Words& words : std::vector<Cluster::Words>{
           {"pause", "1"}, {"resume", "1"}, {"priority", "1", "5"}, {"cancel", "1"}, {"retry", "1"}, {"remove", "1"}}) {
    SCOPED_TRACE(words[0]);
    EXPECT_PRED2(contains, run_as(bo_, words).errors, "only Ada or an admin may");
    EXPECT_EQ(run_as(vic_, words).status, 1);
    for (const auto& stranger : {bo_, vic_})
      EXPECT_THROW(browse(stranger, words[0], true, {{"job", "1"}, {"priority", "5"}}), Forbidden);
    EXPECT_EQ(run_as(words[0] == "remove" ? cluster_.join_file("client") : ada_, words).status, 0);
  }
  const std::string log = cluster_.server().errors();
  EXPECT_PRED2(contains, log, R"("action":"cancel","by":"Ada")");
  EXPECT_PRED2(contains, log, R"("action":"remove","by":"admin")");
  EXPECT_PRED2(contains, log, "action refused");
}

TEST_F(People, EveryoneSeesThePagesAndOnlyAdminsManageWorkers) {
  cluster_.add_worker();
  await_end(submit_as(ada_, make_spec(Value::object())));
  for (const auto& person : {ada_, bo_, vic_}) {
    EXPECT_EQ(browse(person, "jobs", false)["jobs"].items().at(0)["readOnly"], person != ada_);
    EXPECT_EQ(browse(person, "job", false, {{"job", "1"}})["status"]["readOnly"], person != ada_);
    EXPECT_EQ(browse(person, "workers", false)["connected"], 1);
    for (const char* action : {"drain", "enable", "forget"})
      EXPECT_THROW(browse(person, action, true, {{"worker", "1"}}), Forbidden);
  }
  EXPECT_EQ(browse(vic_, "me", false), Value::object({{"name", "Vic"}, {"role", "viewer"}}));
  EXPECT_EQ(browse(add_user("Max", "admin"), "drain", true, {{"worker", "1"}})["state"], "drained");
}

TEST_F(People, AViewerTakesNoFilesAndAnotherArtistsFetchReleasesNothing) {
  v1::WatchRequest request;
  request.set_job(submit_as(ada_, make_spec(Value::object())));
  request.set_with_spec(true);
  EXPECT_THROW(Connection(vic_).watch(request, [](const v1::JobUpdate&) {}, {}), Forbidden);
  request.set_with_spec(false);
  request.set_with_tiles(true);
  EXPECT_THROW(Connection(vic_).watch(request, [](const v1::JobUpdate&) {}, {}), Forbidden);

  int tiles = 0;
  const auto receive = [&](const v1::JobUpdate& update) {
    if (update.has_spec()) cluster_.add_worker();
    EXPECT_EQ(update.fetcher(), 0);
    tiles += update.tiles().stages_size();
  };
  Connection(bo_).watch(request, receive, {});
  EXPECT_EQ(tiles, 16);
  EXPECT_THROW(Connection(bo_).control(request.job(), v1::ControlRequest::ACTION_MARK_FETCHED, {}), Forbidden);
}

TEST_F(People, RemovingSomeoneEndsTheirWatchAtOnceAndLastsThroughARestart) {
  v1::WatchRequest request;
  request.set_job(submit_as(ada_, make_spec(Value::object())));
  std::once_flag once;
  const auto remove = [&](const v1::JobUpdate&) {
    std::call_once(once, [&] { cluster_.ask({"user", "remove", "ada"}); });
  };
  EXPECT_THROW(Connection(ada_).watch(request, remove, {}), AccessDenied);
  cluster_.start_server();
  EXPECT_EQ(run_as(add_user("ada", "artist"), {"cancel", "1"}).status, 0);
  EXPECT_THROW(browse(ada_, "jobs", false), AccessDenied);
  EXPECT_EQ(run_as(bo_, {"jobs"}).status, 0);
  EXPECT_EQ(cluster_.ask({"user", "list"}).items().size(), 3);
  EXPECT_FALSE(contains(cluster_.folder().read("server/server/users.json"), JoinFile::read(bo_).token));
}

TEST_F(People, ANameThatIsTakenOrUnfitLeavesNoFileAndNoFileIsReplaced) {
  for (const std::string name : {"ADA", "admin", "", " x", "a\nb"}) {
    EXPECT_EQ(cluster_.run_client({"user", "add", name, "-o", "new.json"}).status, 2) << name;
    EXPECT_FALSE(std::filesystem::exists(cluster_.folder() / "new.json"));
  }
  for (const char* file : {"Bo.json", "absent/new.json"})
    EXPECT_EQ(cluster_.run_client({"user", "add", "Cy", "-o", file}).status, 2);
  EXPECT_EQ(Connection(bo_).who_am_i({}).name(), "Bo");
  EXPECT_EQ(cluster_.ask({"user", "list"}).items().size(), 3);
}

TEST_F(People, JobsAreFoundByIdOwnerStateOutputAndNameInAnyCase) {
  v1::JobSpec spec = make_spec(Value::object());
  spec.set_title("Église de nuit");
  spec.add_files("Facade_####.exr");
  submit_as(ada_, spec);
  submit_as(bo_, make_spec(Value::object({{"kind", "terrain"}})));
  cluster_.ask({"pause", "2"});
  const auto ids = [&](Cluster::Words words) {
    words.insert(words.begin(), {"jobs", "--json"});
    std::string found;
    for (const Value& job : Value::parse(run_as(bo_, words).output).items()) found += job["id"].dump();
    return found;
  };
  for (const char* text : {"#1", "église", "E\u0301GLISE", "nuit facade", "ada", "Queued"})
    EXPECT_EQ(ids({text}), "1") << text;
  for (const char* text : {"2", "terrain", "--mine", "--owner=bo", "--state=Paused"})
    EXPECT_EQ(ids({text}), "2") << text;
  EXPECT_EQ(ids({"secret-project"}), "12");
  EXPECT_EQ(ids({"nuit", "terrain"}), "");
  EXPECT_EQ(browse(vic_, "jobs", false, {{"text", "église"}})["matches"], 1);
}

TEST_F(People, RepliesThatOnePersonNeverReadsTakeOnlyThatPersonsShare) {
  const JoinFile join = JoinFile::read(bo_);
  v1::WatchRequest request;
  request.set_job(submit(Value::object({{"padding", std::string(size_t{20} << 20, ' ')}})));
  request.set_with_spec(true);
  struct Watch {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientReader<v1::JobUpdate>> stream;
  };
  v1::Farm::Stub stub(open_channel(join));
  std::deque<Watch> watches(60);
  for (Watch& watch : watches) {
    watch.context.AddMetadata("authorization", "Bearer " + join.token);
    watch.stream = stub.Watch(&watch.context, request);
    watch.stream->WaitForInitialMetadata();
  }
  v1::JobUpdate update;
  EXPECT_FALSE(watches.back().stream->Read(&update));
  EXPECT_EQ(watches.back().stream->Finish().error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_EQ(run_as(ada_, {"jobs"}).status, 0);
}

TEST_F(People, OnePersonsQueueCannotFillTheCoordinatorsMemory) {
  cluster_.start_server({"KILN_MEMORY_GB=1"});
  const auto large = [](int seed) {
    return make_spec(Value::object({{"width", 1000}, {"height", 1000}, {"seed", seed}}), 1);
  };
  submit_as(ada_, large(1));
  EXPECT_THROW(submit_as(ada_, large(2)), Error);
  EXPECT_EQ(submit_as(bo_, large(3)), 2);
  cluster_.ask({"cancel", "1"});
  EXPECT_EQ(submit_as(ada_, large(2)), 3);
}

TEST(Quotas, AClaimIsGivenBackWhenItEnds) {
  const auto quotas = std::make_shared<Quotas>();
  const Caller ada{"Ada", Role::kArtist};
  const auto calls = Quotas::Resource::kCalls;
  Quotas::Claim all = quotas->take(ada, calls, Quotas::limit(ada.role, calls));
  EXPECT_THROW(quotas->take(ada, calls), DiskFull);
  EXPECT_NO_THROW(quotas->take(Caller::of_farm(), calls));
  all.reset();
  EXPECT_NO_THROW(quotas->take(ada, calls));
}

}  // namespace
}  // namespace kiln
