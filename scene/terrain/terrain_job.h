#pragma once

#include <filesystem>

#include "core/blob.h"
#include "core/check.h"

namespace kiln {

const Declaration& terrain_job_declaration();

using AnnounceResize = std::function<void(const std::string& warning)>;

// Checks a terrain job as the user wrote it, imports its files, which are relative to `folder`, and returns the
// job's settings. Throws InputError, with places from `context.locate`.
//
// Give `announce` where the size comes from the command line, as a preview's does. A preset that cannot take the size
// then gets the nearest that it can, instead of being refused.
Value import_terrain_job(const Value& written, const std::filesystem::path& folder, const CheckContext& context,
                         BlobSink& blobs, const AnnounceResize& announce = {});

}  // namespace kiln
