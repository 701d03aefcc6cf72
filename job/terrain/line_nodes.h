#pragma once

#include <filesystem>

#include "core/check.h"
#include "job/terrain/terrain_job.h"

namespace kiln {

// Takes a checked job that has its extent, and its georeference if there is one. Gives each node whose "file" is
// GeoJSON the "lines" in it instead, and sees that every node's points lie on the map. Throws InputError.
Value with_lines_read(const Value& job, const std::filesystem::path& folder, const CheckContext& context,
                      const TerrainImportOptions& options);

}  // namespace kiln
