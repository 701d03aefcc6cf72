#pragma once

#include "import/model/import_model.h"

namespace kiln {

Model import_obj(const ModelSource& source);
Model import_ply(const ModelSource& source);
Model import_stl(const ModelSource& source);

}  // namespace kiln
