#pragma once

#include <map>

#include "proto/dashboard.pb.h"
#include "server/scheduler_state.h"

// Which of a job's stages can be shown as pictures, and how far their tiles are.
namespace kiln {

v1::JobOutline make_outline(const ScheduledJob& job);
v1::TileSheet make_sheet(const ScheduledJob& job, int stage);
// One for each stage that the outline names.
std::map<int, v1::TileSheet> make_sheets(const ScheduledJob& job, const v1::JobOutline& outline);

// For an ended job of which only the outputs were kept.
v1::JobOutline make_outline(const v1::JobOutcome& outcome);
v1::TileSheet make_sheet(const v1::JobOutcome& outcome, int stage);

}  // namespace kiln
