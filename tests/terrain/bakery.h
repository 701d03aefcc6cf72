#pragma once

#include <functional>
#include <string>

#include "core/isa.h"
#include "core/stage.h"
#include "picture/destination.h"
#include "tests/support/run_plan.h"
#include "tests/support/scratch_folder.h"

namespace kiln {

// Takes terrain jobs from their text to their files, in this process. Imports are relative to `folder`.
class Bakery {
 public:
  Value settings(const Value& job);
  // The values of a node of a job that needs no outputs.
  Image field(const Value& job, const std::string& node = "out", int tile = 0);
  Image field(const std::string& job, const std::string& node = "out", int tile = 0) {
    return field(Value::parse(job), node, tile);
  }
  // Writes the job's files into folder / "out", and returns the manifest.
  Value bake(const std::string& job, int tile = 0, Destination destination = {});
  // The message of the InputError that baking throws, or nothing.
  std::string refusal(const std::string& job);

  // Runs a shell command in the folder, and returns what it prints. Throws Error if it fails.
  std::string run(const std::string& command) const;
  // Reads a band of a file through GDAL's own tools.
  Image read_with_gdal(const std::string& file, int band = 1) const;
  // Writes heights as an ESRI grid, with cells of one metre, for a job to import.
  void write_grid(const std::string& file, Size size, const std::function<double(int x, int y)>& height) const;

  ScratchFolder folder;
  // Of all imports so far.
  std::vector<std::string> warnings;
  // The files that the last bake kept as newer work.
  std::vector<std::filesystem::path> kept;
  Isa isa = active_isa();
  // Called on each task's inputs before it runs.
  std::function<void(const KernelCall&, Image& input)> tamper;

 private:
  std::vector<Raster> execute(const Plan& plan);

  MemoryBlobs blobs_;
  std::vector<std::filesystem::path> inputs_;
};

// All the cells of a channel, row by row.
std::vector<float> cells_of(const Image& image, int channel = 0);
// Over the first channels, leaving out a margin.
float largest_difference(const Image& a, const Image& b, int margin = 0);

}  // namespace kiln
