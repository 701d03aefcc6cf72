#pragma once

#include "job/terrain/terrain_job.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {

// Stores the models of the scatter nodes that need them, and returns the settings with their "models" and
// "model_blobs". Their files are relative to `folder`. Throws InputError.
Value with_scatter_models(const TerrainBake& bake, const std::filesystem::path& folder, const CheckContext& context,
                          BlobSink& blobs, const TerrainImportOptions& options);

}  // namespace kiln
