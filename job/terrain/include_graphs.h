#pragma once

#include <filesystem>
#include <memory>

#include "core/check.h"
#include "job/terrain/terrain_job.h"

namespace kiln {

// A terrain job with its parameters filled in, and each include node replaced by the nodes of its graph. The graph's
// main node takes the include's name, and the others are named "INCLUDE.NODE".
class FlatTerrainJob {
 public:
  // Takes the job as the user wrote it. Throws InputError.
  FlatTerrainJob(const Value& written, const std::filesystem::path& folder, const CheckContext& context,
                 const TerrainImportOptions& options);
  ~FlatTerrainJob();

  // Its files are relative to the first job's folder.
  const Value& job() const;
  // Locates each of its places in the file where that was written.
  const CheckContext& context() const;
  // The "color" and the "layers" of the included graph whose main node this is. Null if there are none.
  Value paint_of(const std::string& node) const;

 private:
  class Expansion;
  std::unique_ptr<Expansion> expansion_;
};

// The text of a graph that is built into Kiln, by one of the names that an include's "look" takes.
std::string_view look_text(std::string_view name);

}  // namespace kiln
