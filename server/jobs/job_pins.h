#pragma once

#include <map>
#include <span>
#include <vector>

#include "proto/farm.pb.h"
#include "server/scheduler/pins.h"
#include "server/store/result_store.h"

namespace kiln {

// Pins what the scheduler does not: a job's inputs and, once it is done, the outputs that no client has written.
class JobPins {
 public:
  JobPins(StorePins& pins, ResultStore& store) : pins_(pins), store_(store) {}

  // Each of these replaces what the job had pinned.
  void pin_inputs(JobId id, std::vector<Hash> inputs) { replace(id, {.inputs = std::move(inputs)}); }
  void pin_outcome(const v1::JobStatus& status, const v1::JobOutcome& outcome);
  void release(JobId id);

 private:
  struct Blobs {
    std::vector<Hash> inputs;
    std::vector<Hash> tiles;
  };

  void replace(JobId id, Blobs blobs);
  void add(Pins& pins, std::span<const Hash> blobs);

  StorePins& pins_;
  ResultStore& store_;
  std::map<JobId, Blobs> jobs_;
};

}  // namespace kiln
