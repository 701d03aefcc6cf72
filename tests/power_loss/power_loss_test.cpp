// This program replaces fsync and fdatasync, for Kiln and SQLite alike, with a model of a disk that keeps only what
// was synced: a file's content as of its last sync, and a folder's names as of the folder's.
#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <future>
#include <map>

#include "server/coordinator.h"
#include "server/store/durable_store.h"
#include "storage/files.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/toy_job.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

class Disk {
 public:
  void sync(const fs::path& path) {
    if (fs::is_directory(path)) {
      auto& names = folders_[identify(path)] = {};
      for (const auto& entry : fs::directory_iterator(path)) names[entry.path().filename()] = identify(entry);
    } else {
      files_[identify(path)] = File(path, O_RDONLY).read_all();
    }
  }

  // Writes what a power cut would leave of a folder.
  void recover(const fs::path& folder, const ScratchFolder& into) const { recover(identify(folder), "", into); }

 private:
  // The kernel reuses inode numbers, but not together with their times of birth.
  using Node = std::tuple<uint64_t, int64_t, uint32_t, bool>;

  static Node identify(const fs::path& path) {
    struct statx status{};
    statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME | STATX_TYPE, &status);
    return {status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec, S_ISDIR(status.stx_mode)};
  }

  void recover(const Node& node, const fs::path& path, const ScratchFolder& into) const {
    if (!std::get<bool>(node)) {
      into.write(path.string(), files_.contains(node) ? files_.at(node) : "");
      return;
    }
    fs::create_directories(into.path() / path);
    if (!folders_.contains(node)) return;
    for (const auto& [name, child] : folders_.at(node)) recover(child, path / name, into);
  }

  std::map<Node, std::string> files_;
  std::map<Node, std::map<std::string, Node>> folders_;
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): fsync can reach nothing else.
std::function<void(const fs::path&)> on_sync;

// Every other one is so large that it goes in a pack.
std::string content_of(int number) {
  return std::string(3000 + number + (number % 2 << 20), static_cast<char>('a' + number));
}
std::string large_content_of(int number) { return "large " + content_of(number); }

// How many of each the store has acknowledged.
struct Acknowledged {
  int jobs = 0;
  int blobs = 0;
  int results = 0;
  int ends = 0;
};

void expect_kept(const fs::path& folder, const Acknowledged& acknowledged) {
  JobTable table(folder / "jobs.db");
  DurableStore store(folder);
  const std::vector<v1::JobStatus> statuses = table.statuses();
  ASSERT_GE(std::ssize(statuses), acknowledged.jobs);
  for (int job = 0; job < acknowledged.jobs; ++job) EXPECT_EQ(table.spec(job + 1).key(), std::to_string(job));
  for (int job = 0; job < acknowledged.ends; ++job) EXPECT_EQ(statuses[job].state(), v1::JOB_STATE_DONE);
  for (int blob = 0; blob < acknowledged.blobs; ++blob)
    EXPECT_TRUE(store.blobs().read_whole(Hash::of(large_content_of(blob))));
  for (int task = 0; task < acknowledged.results; ++task) {
    EXPECT_TRUE(
        store.blobs().read_whole(store.find_result(Hash::of(std::to_string(task))).value_or(StoredResult()).blob));
  }
}

TEST(PowerLoss, WhatWasAcknowledgedSurvivesACutAtAnyMoment) {
  const ScratchFolder home;
  Disk disk;
  Acknowledged acknowledged;
  std::vector<std::pair<Disk, Acknowledged>> cuts;
  // The worst moment is just before a sync, when the most has been promised on the least.
  on_sync = [&](const fs::path& path) {
    cuts.emplace_back(disk, acknowledged);
    disk.sync(path);
  };
  create_private_folder(home / "server", Durability::kSurvivesPowerLoss);
  // Each run is a restart of the coordinator.
  for (int run = 0; run < 2; ++run) {
    JobTable table(home / "server/jobs.db");
    DurableStore store(home / "server");
    for (int number = 3 * run; number < 3 * run + 3; ++number) {
      const Blob large = std::make_shared<const std::string>(large_content_of(number));
      store.blobs().write(Hash::of(*large), BlobStream(large));
      ++acknowledged.blobs;
      v1::JobSpec spec;
      spec.set_key(std::to_string(number));
      v1::JobStatus status;
      status.set_id(table.add(spec, status));
      table.sync();
      ++acknowledged.jobs;
      const NewResult result{Hash::of(spec.key()), {.blob = Hash::of(content_of(number))}, content_of(number)};
      store.commit({&result, 1});
      ++acknowledged.results;
      status.set_state(v1::JOB_STATE_DONE);
      table.end(status, {});
      table.sync();
      ++acknowledged.ends;
    }
  }
  on_sync = nullptr;
  cuts.emplace_back(disk, acknowledged);

  ASSERT_GT(cuts.size(), 30);
  for (const auto& [remains, promised] : cuts) {
    const ScratchFolder after;
    remains.recover(home.path(), after);
    fs::create_directories(after / "server");
    expect_kept(after / "server", promised);
  }
}

TEST(PowerLoss, ACommandIsSyncedBeforeItIsAnsweredWhileOtherCallsGoOn) {
  const ScratchFolder home;
  std::mutex mutex;
  Disk disk;
  std::function<void()> meanwhile = [] {};
  on_sync = [&](const fs::path& path) {
    const std::scoped_lock lock(mutex);
    meanwhile();
    disk.sync(path);
  };
  const AtExit restore([] { on_sync = nullptr; });
  JobTable table(home / "jobs.db");
  DurableStore store(home.path());
  Coordinator coordinator(table, store, {.planner = plan_toy_job, .engine = {"toy"}});
  std::vector<std::future<v1::JobPage>> listings;
  meanwhile = [&] {
    listings.push_back(std::async(std::launch::async, [&] { return coordinator.jobs(Caller::of_farm(), {}); }));
    EXPECT_EQ(listings.back().wait_for(std::chrono::seconds(30)), std::future_status::ready);
  };
  const auto status_after_a_cut = [&] {
    const ScratchFolder after;
    std::unique_lock lock(mutex);
    disk.recover(home.path(), after);
    lock.unlock();
    return JobTable(after / "jobs.db").statuses().at(0);
  };

  v1::JobSpec spec;
  spec.set_key("key");
  spec.set_engine("toy");
  spec.set_settings("{}");
  v1::ControlRequest request;
  request.set_job(coordinator.submit(Caller::of_farm(), spec).job());
  EXPECT_EQ(status_after_a_cut().id(), request.job());
  request.set_action(v1::ControlRequest::ACTION_PAUSE);
  coordinator.control(Caller::of_farm(), request);
  EXPECT_EQ(status_after_a_cut().state(), v1::JOB_STATE_PAUSED);
  request.set_action(v1::ControlRequest::ACTION_ACKNOWLEDGE);
  request.mutable_acknowledgement()->set_engine("toy");
  request.mutable_acknowledgement()->add_finished(plan_toy_job(Value::object(), 0).outputs.at(0).stage);
  coordinator.control(Caller::of_farm(), request);
  const v1::JobStatus acknowledged = status_after_a_cut();
  EXPECT_TRUE(acknowledged.delivered_size() == 1 || acknowledged.fetched());
  const std::scoped_lock lock(mutex);
  meanwhile = [] {};
}

TEST(PowerLoss, AJobThatAKilledCoordinatorNeverSyncedIsKeptOnceTheNextHasFoundIt) {
  const ScratchFolder killed;
  const ScratchFolder home;
  Disk disk;
  v1::JobSpec spec;
  spec.set_key("sent twice");
  {
    JobTable table(killed / "jobs.db");
    table.add(spec, {});
    fs::copy_file(killed / "jobs.db", home / "jobs.db");
    disk.sync(home / "jobs.db");
    disk.sync(home.path());
    fs::copy_file(killed / "jobs.db-wal", home / "jobs.db-wal");
  }
  on_sync = [&](const fs::path& path) { disk.sync(path); };
  JobTable restarted(home / "jobs.db");
  const std::optional<JobId> acknowledged = restarted.find(spec.key());
  on_sync = nullptr;

  const ScratchFolder after;
  disk.recover(home.path(), after);
  EXPECT_EQ(acknowledged, 1);
  EXPECT_EQ(JobTable(after / "jobs.db").find(spec.key()), 1);
}

}  // namespace
}  // namespace kiln

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's own names are reserved.
extern "C" int fsync(int descriptor) {
  if (kiln::on_sync) kiln::on_sync(fmt::format("/proc/self/fd/{}", descriptor));
  return 0;
}

extern "C" int fdatasync(int descriptor) { return fsync(descriptor); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
