#pragma once

#include "core/blob.h"
#include "core/check.h"
#include "import/import_log.h"
#include "import/pictures.h"
#include "scene/settings.h"

namespace kiln {

struct CheckedRenderJob;  // in job/declarations.h

// A render job on its way to becoming scenes.
struct Staging {
  const CheckedRenderJob& job;
  const CheckContext& context;
  ImportLog& log;
  Pictures& pictures;
  BlobSink& blobs;
};

// Imports a render job's files and stores a scene for each of its frames. Throws InputError.
RenderSettings stage_job(const Staging& staging);

}  // namespace kiln
