#pragma once

#include "server/scheduler/scheduler_state.h"

// A job's output tiles form a list that only grows: given tiles first, then results as they finish.
namespace kiln {

inline constexpr int kTilesPerUpdate = 1 << 16;

inline std::span<const int> as_span(const google::protobuf::RepeatedField<int>& stages) {
  return {stages.data(), static_cast<size_t>(stages.size())};
}

google::protobuf::RepeatedPtrField<v1::Output> describe_outputs(const Plan& plan);

// Both return the next page of the list, and move `position` past it.
v1::TileList next_tiles(const ScheduledJob& job, int& position);
v1::TileList next_tiles(const v1::TileList& all, int& position);

v1::JobOutcome make_outcome(const ScheduledJob& job);
// The outcome's tiles that are in none of these stages. One that was skipped has a name of all zeros.
std::vector<Hash> tiles_apart_from(const v1::JobOutcome& outcome, std::span<const int> stages);

}  // namespace kiln
