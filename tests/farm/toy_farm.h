#pragma once

#include <gtest/gtest.h>

#include "core/image.h"
#include "tests/farm_support/cluster.h"
#include "tests/support/memory_blobs.h"
#include "wire/rpc/connection.h"

namespace kiln {

// A cluster that runs toy jobs, with a client in the test's own process.
class ToyFarm : public testing::Test {
 protected:
  // Tiles of this side are too large to travel inline, so each is a file in the store.
  static constexpr int kLargeTile = 128;

  ToyFarm() { cluster_.start_server(); }

  Connection connect() const { return Connection(cluster_.join_file("client")); }
  static v1::JobSpec make_spec(const Value& settings, int tile = 0);
  // Uploads what the coordinator lacks from `assets_`.
  int64_t submit(const v1::JobSpec& spec);
  int64_t submit(const Value& settings, int tile = 0) { return submit(make_spec(settings, tile)); }
  // Submits as the holder of that join file. The job must need no upload.
  static int64_t submit_as(const std::filesystem::path& join_file, const v1::JobSpec& spec) {
    return Connection(join_file).submit(spec, {}).job();
  }
  // Returns the person's join file.
  std::filesystem::path add_user(const std::string& name, const std::string& role) const {
    cluster_.ask({"user", "add", name, "--role", role, "-o", name + ".json"});
    return cluster_.folder() / (name + ".json");
  }
  void await_note(int64_t job, std::string_view part) const;
  v1::JobStatus status(int64_t job) const;
  v1::JobUpdate await_end(int64_t job) const;
  // Waits for the job, and checks its output against the same job run without a farm.
  void expect_right_output(int64_t job, const Value& settings);

  Value with_trap(const Value& settings) const { return settings.with("trap", trap_.path().string()); }
  // The processes that have entered the trap, in order.
  std::vector<pid_t> trapped() const;
  void await_trapped(size_t count) const;
  void open_trap() const { trap_.write("open", ""); }

  ScratchFolder trap_;
  MemoryBlobs assets_;
  Cluster cluster_{Cluster::toy_program()};

 private:
  Image fetch(int64_t job);
};

inline bool contains(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

}  // namespace kiln
