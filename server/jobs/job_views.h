#pragma once

#include <map>

#include "proto/dashboard.pb.h"
#include "server/scheduler/scheduler_state.h"

// Which of a job's stages can be shown as pictures, and how far their tiles are.
namespace kiln {

v1::JobOutline make_outline(const ScheduledJob& job);
v1::TileSheet make_sheet(const ScheduledJob& job, int stage);

// What is kept of them when a job ends.
struct JobViews {
  explicit JobViews(const ScheduledJob& job);

  v1::JobOutline outline;
  // For each stage that the outline names.
  std::map<int, v1::TileSheet> sheets;
};

// For an ended job of which only the outputs were kept.
v1::JobOutline make_outline(const v1::JobOutcome& outcome);
v1::TileSheet make_sheet(const v1::JobOutcome& outcome, int stage);

}  // namespace kiln
