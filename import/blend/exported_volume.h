#pragma once

// A volume as blender/kiln/volumes.py writes it: the grids of an OpenVDB file, or the dense ones of a smoke domain.

#include "core/blob.h"
#include "import/blend/exported_mesh.h"
#include "import/import_log.h"

namespace kiln {

// Stores its grids, and returns the box around them as a mesh of one part. `description` is the "volume" of an entry
// among an exported scene's meshes, and `bytes` are that entry's. Throws InputError.
ExportedMesh read_exported_volume(const Value& description, std::string_view bytes, BlobSink& blobs, ImportLog& log);

}  // namespace kiln
