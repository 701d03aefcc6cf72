#pragma once

#include <map>

#include "picture/canvas.h"
#include "proto/dashboard.pb.h"
#include "server/coordinator.h"
#include "server/dashboard/look.h"

namespace kiln {

struct PictureKey {
  JobId job = 0;
  int view = 0;
  bool is_thumbnail = false;

  auto operator<=>(const PictureKey&) const = default;
};

// One view of a job as a JPEG file, which catches up with the job's tiles a little at a time. Each tile is read once.
class Painting {
 public:
  // Throws InputError if the job has no such view.
  Painting(Coordinator& coordinator, PictureKey key, Look look);

  // Returns whether it now shows every finished tile.
  bool catch_up();
  // Empty until there is something to show.
  const std::string& jpeg() const { return jpeg_; }
  int64_t bytes() const;

 private:
  // Looks up the stages that show it, which change as a render is refined.
  void find_view();
  void fit_canvas(const v1::TileSheet& final_tiles);
  // Both return false if they ran out of time.
  bool paint_drafts(Clock::time_point deadline);
  bool paint_layer(const v1::TileSheet& sheet, int rank, Clock::time_point deadline);
  // Takes the final tiles if all are in. Returns false if it had to guess the exposure, for want of a meter.
  bool develop(const v1::TileSheet* whole_frame);

  Coordinator& coordinator_;
  PictureKey key_;
  Look look_;
  v1::View view_;
  // The stages that meter the frames near this one, nearest first.
  std::vector<std::pair<int64_t, int>> meters_;
  // Dropped once the picture is whole.
  std::optional<Canvas> canvas_;
  // The blob of each tile that has been painted, by rank.
  std::map<int, std::vector<Hash>> painted_;
  bool is_dirty_ = false;
  bool is_whole_ = false;
  std::string jpeg_;
  Clock::time_point rested_;
};

}  // namespace kiln
