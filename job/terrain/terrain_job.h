#pragma once

#include <filesystem>

#include "core/blob.h"
#include "core/check.h"

namespace kiln {

struct TerrainImportOptions {
  // Set it where the size comes from the command line, as a preview's does. A preset that cannot take the size then
  // gets the nearest that it can, instead of being refused.
  bool is_preview = false;
  std::function<void(const std::string& warning)> warn = [](const std::string&) {};
  // Called for each file that is read.
  std::function<void(const std::filesystem::path& file)> note_file = [](const std::filesystem::path&) {};
  // Stores the models of all scatter nodes, as a render needs, and not just those that a file will hold.
  bool with_models = false;
  // Turn it off if no file will be written.
  bool with_exported_models = true;
  // Stands before each reading of the files of heights, for a caller that imports one job again and again. While
  // `asked` and those files are the same, so is the answer for each part.
  std::function<Value(const Value& asked, std::string_view part, const std::function<Value()>& answer)> remember =
      [](const Value&, std::string_view, const std::function<Value()>& answer) { return answer(); };
};

// Checks a terrain job as the user wrote it, imports its files, which are relative to `folder`, and returns the
// job's settings. Throws InputError, with places from `context.locate`.
Value import_terrain_job(const Value& written, const std::filesystem::path& folder, const CheckContext& context,
                         BlobSink& blobs, const TerrainImportOptions& options = {});

}  // namespace kiln
