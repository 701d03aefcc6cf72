#pragma once

#include "import/model/import_model.h"

namespace kiln {

Model import_gltf(const ModelSource& source);

}  // namespace kiln
