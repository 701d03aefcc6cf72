#pragma once

#include "core/blob.h"
#include "core/check.h"
#include "import/import_log.h"
#include "import/pictures.h"

namespace kiln {

// A render job on its way to becoming scenes.
struct Staging {
  // Checked, with paths for its files and tickets for its pictures.
  Value job;
  // As the user wrote it, which tells a default from a choice.
  Value written;
  const CheckContext& context;
  ImportLog& log;
  Pictures& pictures;
  BlobSink& blobs;
  // There is no job file, so nobody has arranged the picture.
  bool is_bare_model = false;
};

}  // namespace kiln
