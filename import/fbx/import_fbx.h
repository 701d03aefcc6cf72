#pragma once

#include "import/model/import_model.h"

namespace kiln {

Model import_fbx(const ModelSource& source);

}  // namespace kiln
