#pragma once

#include "gateway/job_order.h"
#include "gateway/visit.h"

namespace kiln {

// The jobs, models and panoramas in an upload.
Value list_upload(const Visit& visit, const Hash& upload);

enum class JobPurpose : uint8_t {
  kFiles,
  // A small, quick picture of one frame, ahead of other work.
  kPreview,
  // Its tiles go to the add-on as they land.
  kTiles,
};

struct SubmittedJob {
  int64_t id = 0;
  v1::JobSpec spec;
  // A list of text.
  Value warnings = Value::list({});
};

// `request` has an "order", a JobOrder. All of it is kept, so that the job can be run again. Throws InputError.
SubmittedJob submit_order(const Visit& visit, const Value& request, JobPurpose purpose);

}  // namespace kiln
