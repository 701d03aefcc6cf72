// Faults at seeded random moments, during real renders and bakes. KILN_CHAOS_KILLS and KILN_CHAOS_SEED vary the run.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "storage/home.h"
#include "storage/s3_store.h"
#include "tests/cluster/real_farm.h"
#include "tests/cluster/relay.h"
#include "tests/farm_support/s3_server.h"
#include "wire/join_file.h"

namespace kiln {
namespace {

int setting(const char* variable, int usual) {
  return std::stoi(environment_variable(variable).value_or(std::to_string(usual)));
}

// The parameter is "folder" or "bucket".
class Chaos : public RealFarm, public testing::WithParamInterface<std::string> {
 protected:
  enum class Fault : uint8_t {
    kKillWorker,
    kKillCoordinator,
    kFreezeWorker,
    kCutConnections,
    kFillDisk,
    kDamageBlob,
    kKillBucket,
    kFreezeBucket,
    kEmptyBucket
  };

  Chaos() {
    if (GetParam() == "bucket") cluster_.set_server_environment(S3Server::environment(s3_.emplace().port()));
    cluster_.start_server();
    relay_.emplace(Address::parse(JoinFile::read(cluster_.join_file("client")).address, "").port);
    for (const std::string role : {"client", "worker"}) {
      JoinFile join = JoinFile::read(cluster_.join_file(role));
      join.address = fmt::format("127.0.0.1:{}", relay_->port());
      join.write(cluster_.folder() / (role + ".json"));
    }
    for (size_t index = 0; index < workers_.size(); ++index) start_worker(index);
  }

  // Runs a job that no cache has, with faults from `next_fault` until it ends.
  void run_disturbed(const std::string& verb, const std::function<std::optional<Fault>()>& next_fault) {
    const std::string seed = std::to_string(++jobs_);
    const std::string expected = embedded_bits(verb, {"--seed", seed});
    const Words options{"--seed", seed, "--tile", dice_() % 2 == 0 ? "32" : "96", "--farm", "client.json"};
    Process& client = cluster_.start(cluster_.command("client", job(verb, "disturbed" + seed, options)));
    wait_for_log(client, "Submitted");
    while (client.running()) {
      const std::optional<Fault> fault = next_fault();
      if (!fault) break;
      inject(*fault);
      let_time_pass();
    }
    const Outcome outcome = client.wait();
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(bits("disturbed" + seed), expected);
  }

  std::mt19937 dice_{static_cast<uint32_t>(setting("KILN_CHAOS_SEED", 1))};
  std::optional<S3Server> s3_;

 private:
  // This picks the next fault's moment, and waits for nothing.
  void let_time_pass() { std::this_thread::sleep_for(std::chrono::milliseconds(20 + dice_() % 200)); }

  void start_worker(size_t index) {
    const Words words{"worker", "--farm", "worker.json", "--threads", "1"};
    workers_.at(index) = &cluster_.start(cluster_.command(fmt::format("worker{}", index), words));
  }

  void limit_files(rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(cluster_.server().id(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  void inject(Fault fault) {
    const size_t index = dice_() % workers_.size();
    switch (fault) {
      case Fault::kKillWorker:
        workers_.at(index)->signal(SIGKILL);
        workers_.at(index)->wait();
        start_worker(index);
        return;
      case Fault::kKillCoordinator:
        cluster_.start_server();
        return;
      case Fault::kFreezeWorker:
        workers_.at(index)->signal(SIGSTOP);
        let_time_pass();
        workers_.at(index)->signal(SIGCONT);
        return;
      case Fault::kCutConnections:
        relay_->cut_connections();
        return;
      case Fault::kKillBucket:
        s3_.value().kill();
        let_time_pass();
        s3_.value().start();
        return;
      case Fault::kFreezeBucket:
        s3_.value().process().signal(SIGSTOP);
        let_time_pass();
        s3_.value().process().signal(SIGCONT);
        return;
      case Fault::kEmptyBucket:
        for (S3Store bucket(s3_.value().settings()); const BlobInfo& blob : bucket.list()) bucket.remove(blob.name);
        return;
      case Fault::kFillDisk:
        limit_files(20'000);
        let_time_pass();
        limit_files(RLIM_INFINITY);
        return;
      case Fault::kDamageBlob:
        for (const auto& folder : {std::string("server/server/blobs"), fmt::format("worker{}/cache/blobs", index)}) {
          for (const auto& file : blob_files(cluster_.folder() / folder)) {
            if (dice_() % 3 == 0) damage(file);
          }
        }
    }
  }

  std::optional<Relay> relay_;
  std::array<Process*, 3> workers_{};
  int jobs_ = 0;
};

TEST_P(Chaos, EachKindOfFaultLeavesRendersAndBakesUnchanged) {
  for (const char* verb : {"render", "bake"}) {
    std::vector faults{Fault::kKillWorker,     Fault::kKillCoordinator, Fault::kFreezeWorker,
                       Fault::kCutConnections, Fault::kFillDisk,        Fault::kDamageBlob};
    if (s3_) faults.insert(faults.end(), {Fault::kKillBucket, Fault::kFreezeBucket, Fault::kEmptyBucket});
    std::ranges::shuffle(faults, dice_);
    while (!faults.empty() && !HasFailure()) {
      run_disturbed(verb, [&]() -> std::optional<Fault> {
        if (faults.empty()) return std::nullopt;
        const Fault fault = faults.back();
        faults.pop_back();
        return fault;
      });
    }
  }
}

TEST_P(Chaos, RandomKillsLeaveRendersAndBakesUnchanged) {
  int kills = setting("KILN_CHAOS_KILLS", 8);
  for (int round = 0; kills > 0 && !HasFailure(); ++round) {
    // Eight deaths with one task in hand would rightly make it look like the cause.
    int kills_in_job = 0;
    run_disturbed(round % 2 == 0 ? "render" : "bake", [&]() -> std::optional<Fault> {
      if (kills == 0 || ++kills_in_job > 7) return std::nullopt;
      --kills;
      if (s3_ && dice_() % 3 == 0) return Fault::kKillBucket;
      return dice_() % 3 == 0 ? Fault::kKillCoordinator : Fault::kKillWorker;
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Store, Chaos, testing::Values("folder", "bucket"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace kiln
