#include <csignal>

#include "server/store/durable_store.h"
#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

class Backup : public ToyFarm {
 protected:
  Outcome back_up(const std::string& folder = "copy") const {
    return cluster_.run("server", {"backup", folder, "--json"});
  }

  void lose_the_machine() {
    cluster_.server().signal(SIGKILL);
    cluster_.server().wait();
    fs::remove_all(cluster_.folder() / "server/server");
    fs::rename(cluster_.folder() / "copy/server", cluster_.folder() / "server/server");
    cluster_.start_server();
  }
};

TEST_F(Backup, ACoordinatorStartedFromOneCarriesOnWithItsJobsPeopleAndWorkers) {
  const fs::path ada = add_user("Ada", "artist");
  cluster_.add_worker({"--threads", "2"});
  const Value large = Value::object({{"width", 256}, {"height", 256}, {"asset", assets_.put("mesh").hex()}});
  const int64_t done = submit(large, kLargeTile);
  await_end(done);
  const Value held = with_trap(Value::object());
  const int64_t begun = submit(held);
  wait_until("all but one tile are done", [&] { return status(begun).ran() == 15; });
  ASSERT_EQ(back_up().status, 0);
  const int64_t too_late = submit(Value::object({{"seed", 3}}));

  lose_the_machine();
  EXPECT_EQ(status(begun).ran(), 15);
  EXPECT_EQ(status(done).starts(), 0);
  expect_right_output(done, large);
  EXPECT_EQ(status(done).starts(), 0);
  open_trap();
  expect_right_output(begun, held);
  EXPECT_GT(submit_as(ada, make_spec(Value::object())), too_late);
  EXPECT_EQ(cluster_.run_client({"watch", std::to_string(too_late)}).status, 2);
}

TEST_F(Backup, OneTakenWhileResultsPourInIsWhole) {
  cluster_.add_worker({"--threads", "2"});
  const Value settings = Value::object({{"width", 1024}, {"height", 512}, {"gain", 2}, {"milliseconds", 1}});
  const int64_t job = submit(settings);
  wait_until("it has begun", [&] { return status(job).ran() > 100; });
  ASSERT_EQ(back_up().status, 0);
  lose_the_machine();
  EXPECT_GT(status(job).ran(), 100);
  expect_right_output(job, settings);
}

TEST_F(Backup, ASecondOneCopiesOnlyWhatIsNewAndWorksWithTheCoordinatorStopped) {
  cluster_.add_worker();
  await_end(submit(Value::object({{"width", 256}, {"height", 128}}), kLargeTile));
  const Value first = Value::parse(back_up().output);
  const Value settings = Value::object({{"width", 128}, {"height", 128}, {"seed", 5}});
  const int64_t job = submit(settings, kLargeTile);
  await_end(job);
  cluster_.server().signal(SIGKILL);
  cluster_.server().wait();
  const Value second = Value::parse(back_up().output);
  EXPECT_EQ(second["blobs"], 3);
  EXPECT_EQ(2 * second["copied_bytes"].integer(), first["copied_bytes"].integer());
  lose_the_machine();
  expect_right_output(job, settings);
}

TEST_F(Backup, ItHasThePacksThatItsResultsName) {
  cluster_.server().signal(SIGTERM);
  cluster_.server().wait();
  const std::string content(size_t{2} << 20, 'p');
  const NewResult result{Hash::of("task"), {.blob = Hash::of(content)}, content};
  DurableStore(cluster_.folder() / "server/server").commit({&result, 1});
  cluster_.start_server();
  ASSERT_EQ(back_up().status, 0);
  EXPECT_TRUE(DurableStore(cluster_.folder() / "copy/server").blobs().read_whole(result.result.blob));
}

TEST_F(Backup, ItOverwritesNothingButABackupOfTheSameFarm) {
  fs::create_directory(cluster_.folder() / "work");
  cluster_.folder().write("work/notes.txt", "mine");
  for (const char* folder : {"work", "work/notes.txt", "server"}) EXPECT_EQ(back_up(folder).status, 2) << folder;

  ASSERT_EQ(back_up().status, 0);
  const fs::perms mode = fs::status(cluster_.folder() / "copy/server").permissions();
  EXPECT_EQ(mode & (fs::perms::group_all | fs::perms::others_all), fs::perms::none);
  Cluster other(Cluster::toy_program());
  other.start_server();
  EXPECT_PRED2(contains, other.run("server", {"backup", cluster_.folder() / "copy"}).errors, "another farm");

  Process& successor = cluster_.start(cluster_.command("copy", {"server", "--listen", "127.0.0.1:0"}));
  wait_for_log(successor, "coordinator ready");
  successor.signal(SIGTERM);
  successor.wait();
  EXPECT_EQ(back_up().status, 2);
}

}  // namespace
}  // namespace kiln
