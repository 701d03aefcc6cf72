#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/output_id.h"
#include "core/raster.h"
#include "core/stage.h"
#include "core/value.h"
#include "picture/destination.h"

namespace kiln {

// Turns the outputs of a job's plan into the user's files.
class Delivery {
 public:
  virtual ~Delivery() = default;

  // For a job that is about to be submitted: dates it later than all that its files now hold, and returns that date.
  virtual WorkDate date_as_newest() { return WorkDate::clock::now(); }
  // Carries on from an interrupted delivery of the same settings, before any receive(). A frame whose files it left,
  // unchanged since, counts as written, and take_finished() names its outputs. A video, a bake, a single picture and a
  // forced delivery start afresh.
  virtual void resume() {}
  // Called for each tile of an output as it lands, perhaps more than once. `load` may throw as a raster's read does.
  virtual void receive_tile(const OutputId& /*output*/, const std::function<Blob()>& /*load*/) {}
  // If it wants them, it is given tiles of rough pictures as they land, in any order and with gaps. show_drafts()
  // follows each batch, and is called now and then besides.
  virtual bool wants_drafts() const { return false; }
  virtual void receive_draft(const Draft& /*draft*/, const Image& /*tile*/) {}
  virtual void show_drafts() {}
  // Called for each of the plan's outputs as it finishes, in any order, from one thread. The raster stays readable
  // until take_finished() names it, or finish() returns.
  //
  // If this throws because a raster cannot be read, give it the unfinished outputs again. A repeat replaces the earlier
  // raster, or is ignored if that output is finished.
  virtual void receive(const OutputId& output, const Raster& raster) = 0;
  // The outputs, not named before, that will not be read again: they are safely on the disk, or with the video encoder.
  virtual std::vector<OutputId> take_finished() { return {}; }
  // For a job that has failed: writes the frames that wait only for meters which will never come. A delivery that
  // resumes writes them again.
  virtual void salvage() {}
  // Returns every file written.
  virtual std::vector<std::filesystem::path> finish() = 0;
  // The files that were not written, because they hold newer work.
  virtual std::vector<std::filesystem::path> kept() const { return {}; }
  // What the user should know of the results, after finish().
  virtual std::vector<std::string> warnings() const { return {}; }
};

// Throws InputError at once if the destination cannot be written or does not suit the job.
std::unique_ptr<Delivery> open_delivery(const Value& settings, const Destination& destination);
// What that gives for a terrain job.
std::unique_ptr<Delivery> open_terrain_delivery(const Value& settings, const Destination& destination);

}  // namespace kiln
