#include <algorithm>
#include <csignal>

#include "tests/cluster/real_farm.h"
#include "wire/forbidden.h"
#include "wire/rpc/connection.h"

namespace kiln {
namespace {

using Commands = RealFarm;

TEST_F(Commands, BadUsageOrInputGivesStatusTwoAndOneMessage) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"rendr", "render.json"}, "did you mean \"render\""},
      {{"render"}, "required"},
      {{"render", "render.json", "--tile", "0"}, "--tile"},
      {{"render", "render.json", "--samples", "many"}, "samples"},
      {{"render", "absent\x1b[2J.json"}, "absent\\x1b[2J.json"},
      {{"render", "render.json", "-o", "render.json/out.png"}, "out.png"},
      {{"render", "render.json", "--detach"}, "--detach needs a farm"},
      {{"render", "terrain.json", "--set", "kind=terrain"}, "kiln bake"},
      {{"render", "render.json", "--sample=4"}, R"(no option "--sample"; did you mean "--samples")"},
      {{"bake", "terrain.json", "--preset", "unreel"}, R"(did you mean "unreal")"},
      {{"drain", "render1"}, R"("render1" is not a number)"},
      {{"help", "rendr"}, "did you mean \"render\""},
      {{"bake", "render.json"}, "kiln render"},
      {{"render", "render.json", "--farm", "render.json"}, "not a usable join file"},
      {{"jobs"}, "needs a farm"},
      {{"server", "--listen", "7420"}, "HOST:PORT"},
      {{"token", "rotate"}, "no coordinator has run"},
  };
  for (const auto& [words, cause] : cases) {
    const Outcome outcome = cluster_.run("home", words);
    EXPECT_EQ(outcome.status, 2) << outcome.errors;
    EXPECT_NE(outcome.errors.find(cause), std::string::npos) << outcome.errors;
    EXPECT_EQ(std::ranges::count(outcome.errors, '\n'), 1) << outcome.errors;
    EXPECT_EQ(outcome.output, "");
  }
}

TEST_F(Commands, HelpIsAlsoACommand) {
  EXPECT_EQ(cluster_.run("home", {"help"}).output, cluster_.run("home", {"--help"}).output);
  EXPECT_NE(cluster_.run("home", {"help", "bake"}).output.find("Usage: kiln bake"), std::string::npos);
}

TEST_F(Commands, OnTheCoordinatorsMachineDetachFindsTheFarm) {
  cluster_.start_server();
  EXPECT_EQ(cluster_.run("server", {"render", "render.json", "--detach"}).output, "1\n");
  EXPECT_EQ(cluster_.ask({"jobs"}).items().size(), 1);
}

TEST_F(Commands, PresetAddsAnEnginesFilesOrReplacesAnotherEnginesAndKeepsItsLayers) {
  const auto wrote = [&](const char* file) { return std::filesystem::exists(cluster_.folder() / file); };
  EXPECT_EQ(cluster_.run("home", job("bake", "added", {"--size", "33", "--preset", "unity"})).status, 0);
  EXPECT_TRUE(wrote("added/height.exr") && wrote("added/unity/height.raw"));

  const std::string unity = R"(outputs.1={"node": "soft", "preset": "unity", "layers": ["level"]})";
  EXPECT_EQ(cluster_.run("home", job("bake", "new", {"--size", "505", "--set", unity, "--preset", "unreal"})).status,
            0);
  EXPECT_TRUE(wrote("new/unreal/height.png") && wrote("new/unreal/weight_level.png"));
  EXPECT_FALSE(wrote("new/unity"));
}

TEST_F(Commands, QuietSaysNothingAndCheckLeavesNoState) {
  EXPECT_EQ(Value::parse(cluster_.run("home", {"check", "render.json", "--json"}).output)["kind"], "render");
  EXPECT_FALSE(std::filesystem::exists(cluster_.folder() / "home"));
  const Outcome outcome = cluster_.run("home", job("render", "picture", {"--size", "32x32", "--quiet"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output + outcome.errors, "");
}

TEST_F(Commands, ADetachedJobIsFetchedWhereItWasMeantToGo) {
  const Words small{"--size", "64x48"};
  cluster_.start_server();
  std::filesystem::create_directory(cluster_.folder() / "shots");
  EXPECT_EQ(cluster_.run_client(job("render", "shots/friday", {"--size", "64x48", "--detach"})).output, "1\n");
  cluster_.start_server();
  EXPECT_EQ(cluster_.add_worker({"--exit-when-idle", "1"}).wait().status, 0);
  cluster_.start_server();

  EXPECT_EQ(cluster_.ask({"fetch", "1"})["state"], "done");
  EXPECT_EQ(bits("shots/friday"), embedded_bits("render", small));
  EXPECT_EQ(cluster_.ask({"jobs"}).items().at(0)["fetched"], true);

  // Another machine gets the file's name, and not its folder.
  EXPECT_EQ(cluster_.run("elsewhere", {"fetch", "1", "--farm", cluster_.join_file("client")}).status, 0);
  EXPECT_EQ(bits("friday"), bits("shots/friday"));
}

TEST_F(Commands, EveryRoleButAWorkerSeesAJobsPictures) {
  cluster_.start_server();
  cluster_.add_worker();
  cluster_.ask(job("render", "picture", {"--size", "32x32", "--samples", "1"}));
  std::vector people{cluster_.join_file("client")};
  for (const std::string role : {"viewer", "artist"}) {
    cluster_.ask({"user", "add", "one-" + role, "--role", role, "-o", role + ".json"});
    people.push_back(cluster_.folder() / (role + ".json"));
  }
  for (const char* path : {"picture", "thumbnail"}) {
    v1::WebRequest request;
    request.set_path(path);
    (*request.mutable_parameters())["job"] = "1";
    for (const auto& person : people) EXPECT_TRUE(Connection(person).browse(request, {}).is_picture()) << person;
    EXPECT_THROW(Connection(cluster_.join_file("worker")).browse(request, {}), Forbidden);
  }
}

TEST_F(Commands, FetchingACancelledJobWhoseTilesAreGoneEnds) {
  cluster_.start_server();
  Process& worker = cluster_.add_worker();
  cluster_.ask(job("render", "picture", {"--set", "post=[]", "--tile", "64", "--samples", "256", "--detach"}));
  wait_until("a tile is done", [&] { return cluster_.ask({"jobs"}).items().at(0)["ran"] != 0; });
  cluster_.ask({"cancel", "1"});
  worker.signal(SIGKILL);
  for (const auto& file : blob_files(cluster_.folder() / "server/server/blobs")) std::filesystem::remove(file);
  const Outcome outcome = cluster_.run_client({"fetch", "1"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.errors, "kiln: job 1 was cancelled\n");
}

}  // namespace
}  // namespace kiln
