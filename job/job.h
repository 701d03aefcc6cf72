#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/blob.h"
#include "core/value.h"

namespace kiln {

class MipmapCache;

// Returns the job that a Blender elsewhere exported for a frame. Its files need last only until the next call.
using ExportedFrames = std::function<std::filesystem::path(int frame)>;

struct JobRequest {
  // A job file, or a model to render as it is.
  std::filesystem::path file;
  // Each is "key.path=value", applied in order before the job is checked. Flags such as --samples become these.
  std::vector<std::string> overrides;
  // Whether a terrain job is to be rendered, and not baked.
  bool shows_terrain = false;
  // If this is set, a .blend is not opened, and the job must list its frames.
  ExportedFrames exported_frame;
};

struct Job {
  // What travels to the coordinator: the checked job, with its files replaced by the names of blobs. It is read with
  // scene/settings.h, or as a TerrainBake.
  Value settings;
  std::vector<std::string> warnings;
  // Every file that was read, so that no output overwrites one.
  std::vector<std::filesystem::path> files;
  // If the settings name a compositor: the content of a Blender file that holds it.
  std::string compositor;
};

// Reads and checks a job, and imports its files into `blobs`. Throws InputError.
// `stop` ends a wait for Blender. Large pictures go to `mipmaps` instead, if there is one.
Job load_job(const JobRequest& request, BlobSink& blobs, const std::stop_token& stop = {},
             MipmapCache* mipmaps = nullptr);

}  // namespace kiln
