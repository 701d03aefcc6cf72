#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace kiln {

// Which code makes results. worker/engine.h gives this build's.
struct EngineVersion {
  // Covers the kernels, the planner and the worker. A worker's must equal its coordinator's.
  std::string whole;
  // For each family of kernels, by the prefix of their names, a version that covers only what can change its results.
  std::map<std::string, std::string> families;

  // What goes in the name of a task. A kernel of no family gets the whole version.
  const std::string& of_kernel(std::string_view kernel) const;
};

// The protocol is all that a client and a farm of different builds must agree on: the client's RPCs, what a job's
// settings and its scene, mesh and bitmap blobs mean, and the names, channels and format of its output tiles.
//
// Raise kProtocol when one of those changes. A new option, shader or scene field needs no new number: a farm that lacks
// it refuses just the jobs that have it.
inline constexpr uint32_t kProtocol = 1;
// Raise this when the farm can no longer give an older client the outputs that it expects.
inline constexpr uint32_t kOldestProtocol = 1;

// What a coordinator supports.
struct ProtocolRange {
  uint32_t oldest = kOldestProtocol;
  uint32_t newest = kProtocol;

  // Throws Error, saying which end to upgrade, unless the client's protocol is in the range.
  void admit(uint32_t client) const;
};

}  // namespace kiln
