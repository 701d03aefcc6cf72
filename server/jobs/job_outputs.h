#pragma once

#include "server/scheduler/scheduler_state.h"

// A job's output tiles form a list that only grows: given tiles first, then results as they finish.
namespace kiln {

inline constexpr int kTilesPerUpdate = 1 << 16;

inline std::span<const int> as_span(const google::protobuf::RepeatedField<int>& stages) {
  return {stages.data(), static_cast<size_t>(stages.size())};
}

google::protobuf::RepeatedPtrField<v1::Output> describe_outputs(const Plan& plan);

// In rising order.
std::vector<int> frames_of(const google::protobuf::RepeatedPtrField<v1::Output>& outputs);
// The output stages that none of these frames needs, in rising order. Throws InputError if the job has none of them.
std::vector<int> stages_apart_from(const v1::JobStatus& job,
                                   const google::protobuf::RepeatedPtrField<v1::Output>& outputs,
                                   std::span<const int> frames);
// Takes those stages' outputs and tiles out of an update.
void leave_out(std::span<const int> stages, v1::JobUpdate& update);

// Both return the next page of the list, and move `position` past it.
v1::TileList next_tiles(const ScheduledJob& job, int& position);
v1::TileList next_tiles(const v1::TileList& all, int& position);

// The same for the tiles of drafts, less those that better ones have replaced.
google::protobuf::RepeatedPtrField<v1::DraftTile> next_drafts(const ScheduledJob& job, size_t& position);

v1::JobOutcome make_outcome(const ScheduledJob& job);
// The outcome's tiles that are in none of these stages. One that was skipped has a name of all zeros.
std::vector<Hash> tiles_apart_from(const v1::JobOutcome& outcome, std::span<const int> stages);
// The outputs that lack a tile, and are in none of these stages.
google::protobuf::RepeatedPtrField<v1::Output> unfinished_outputs(const v1::JobOutcome& outcome,
                                                                  std::span<const int> stages);

}  // namespace kiln
