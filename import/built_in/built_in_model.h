#pragma once

#include "import/model/model.h"

namespace kiln {

// Makes one of kBuiltInModels, in a variant below kBuiltInVariants. It is in metres, and has one part, whose vertices
// carry the colours. It stands on the origin and reaches a little below, so that it meets a slope.
Model built_in_model(std::string_view name, int variant);

}  // namespace kiln
