#pragma once

#include "client/console.h"
#include "core/waiting.h"
#include "storage/home.h"
#include "wire/rpc/farm_blobs.h"

namespace kiln {

// What a command that talks to a coordinator works with.
struct Session {
  Connection& connection;
  Console console;
  std::stop_token stop;
  Clock::time_point began = Clock::now();

  // Repeats a call for some seconds if the coordinator is away, and for as long as its disk is full.
  void patiently(const std::function<void()>& call) const;
  std::vector<v1::JobStatus> all_jobs(const v1::JobFilter& filter) const;
};

// For the commands that move blobs. The others write nothing here, and so work on a full disk.
struct JobSession : Session {
  FarmBlobs& blobs;
  Home home;
  // Called once the coordinator has the job and its files.
  std::function<void()> on_submitted = [] {};

  // Throws MissingBlob if this machine no longer has one.
  void upload(std::span<const Hash> names) const;
};

}  // namespace kiln
