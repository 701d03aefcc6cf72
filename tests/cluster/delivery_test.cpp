// `kiln fetch` with --frames, and with --follow.
#include <csignal>
#include <set>

#include "tests/cluster/real_farm.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

class Delivering : public RealFarm {
 protected:
  Delivering() {
    cluster_.start_server();
    cluster_.add_worker();
  }

  static Words animation(const std::string& output, const Words& options) {
    Words words{"render", "render.json", "--size", "32x32", "--samples", "1", "--turntable", "4", "-o", output};
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }

  std::string names_in(const std::string& folder) const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(cluster_.folder() / folder)) names.insert(entry.path().filename());
    std::string list;
    for (const std::string& name : names) list += name + ' ';
    return list;
  }

  void await_fetched(int job) const {
    wait_until("the job is fetched", [&] { return cluster_.ask({"jobs"}).items().at(job - 1)["fetched"].boolean(); });
  }
};

TEST_F(Delivering, SomeFramesAreTheSameFilesAsInTheWholeAndLeaveTheJobUnfetched) {
  cluster_.ask(animation("all/f_##.png", {"--detach", "--name", "Turntable, take 2"}));
  cluster_.ask({"fetch", "1", "--frames", "2,4-9", "-o", "some/f_##.png"});
  EXPECT_EQ(names_in("some"), "f_02.png f_04.png ");
  EXPECT_EQ(cluster_.run_client({"fetch", "1", "--frames", "9"}).status, 2);
  cluster_.ask({"watch", "1"});
  const Value job = cluster_.ask({"jobs"}).items().at(0);
  EXPECT_EQ(job["fetched"], false);
  EXPECT_EQ(job["name"], "Turntable, take 2");
  EXPECT_EQ(job["frames"], "1-4");
  EXPECT_EQ(job["outputs"], Value::list({"f_##.png"}));
  EXPECT_GT(job["core_hours"].precise_number(), 0);
  EXPECT_GE(job["ended"].integer(), job["started"].integer());
  cluster_.ask({"fetch", "1"});
  EXPECT_EQ(cluster_.folder().read("some/f_04.png"), cluster_.folder().read("all/f_04.png"));
}

TEST_F(Delivering, SomeFramesNeverReplaceAJobsVideo) {
  cluster_.ask(animation("spin.mp4", {"--detach"}));
  EXPECT_EQ(cluster_.run_client({"fetch", "1", "--frames", "2"}).status, 2);
  EXPECT_FALSE(fs::exists(cluster_.folder() / "spin.mp4"));
}

TEST_F(Delivering, AServiceWritesEveryJobInItsPlaceOrElseInAFolderOfItsOwn) {
  cluster_.ask(animation("show/sh010/f_##.png", {"--detach"}));
  for (const char* folder : {"private", "show"}) fs::create_directory(cluster_.folder() / folder);
  fs::create_directory_symlink("../private", cluster_.folder() / "show/link");
  Process& service = cluster_.start(
      cluster_.command("service", {"fetch", "--follow", "-o", "show", "--farm", cluster_.join_file("client")}));
  await_fetched(1);
  EXPECT_EQ(names_in("show/sh010"), "f_01.png f_02.png f_03.png f_04.png ");

  cluster_.start_server();
  cluster_.ask(animation("private/f_##.png", {"--detach", "--name", "../up"}));
  cluster_.ask(animation("show/link/f_##.png", {"--detach"}));
  cluster_.ask({"bake", "terrain.json", "--size", "33", "--detach"});
  fs::create_symlink("../../private/stolen.png", cluster_.folder() / "show/sh010/g_01.png");
  cluster_.ask(animation("show/sh010/g_##.png", {"--detach"}));
  fs::create_symlink("../private/new", cluster_.folder() / "show/loose");
  cluster_.ask(animation("show/loose/f_##.png", {"--detach"}));
  for (const int job : {2, 3, 4, 5, 6}) await_fetched(job);
  EXPECT_EQ(names_in("private"), "");
  EXPECT_EQ(names_in("show"), "2-.._up 3-render 4-terrain 5-render 6-render link loose sh010 ");
  EXPECT_EQ(cluster_.folder().read("show/3-render/f_04.png"), cluster_.folder().read("show/sh010/f_04.png"));
  EXPECT_TRUE(fs::exists(cluster_.folder() / "show/4-terrain/terrain/height.exr"));
  service.signal(SIGTERM);
  EXPECT_EQ(service.wait().status, 0);
}

}  // namespace
}  // namespace kiln
