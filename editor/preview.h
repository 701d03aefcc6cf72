#pragma once

#include "editor/edited_job.h"
#include "editor/packet.h"
#include "editor/plan_runner.h"

namespace kiln {

struct PreviewRequest {
  // Throws InputError.
  static PreviewRequest read(const Value& asked);

  // Each is "node" or "node.result", or null. Selected heights become the ground unless another is pinned, and
  // anything else is laid over the ground.
  Value selected;
  Value pinned;
  // Whether the selection is heights, if the user has said.
  std::optional<bool> is_heights;
  // The most samples along a side of the whole map.
  int size = 0;
  // In place of the whole map: these samples of the job's own grid.
  std::optional<Rect> window;
  // The page has no picture to keep, so any ground is better than none.
  bool is_first = false;
  // The key of each thumbnail that the page has.
  Value thumbnails;
};

// Sends what the page shows, with the most urgent first. Throws Interrupted once a stop is requested.
//
//   graph        the job's faults and its map
//   ground       heights, and what lies over them; first on a coarse grid, if the fine one would be slow
//   paint        the colour or layers of that ground, and its water
//   lines        the course of the selected road, river or outline
//   points       one scatter node's
//   thumbnails   those that have changed
//   fault        a node that cannot be computed
void send_preview(const EditedJob& job, const PreviewRequest& request, const PreviewEngine& engine,
                  const Packet::Sink& sink, const std::stop_token& stop);

}  // namespace kiln
