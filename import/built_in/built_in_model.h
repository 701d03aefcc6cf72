#pragma once

#include "import/model/model.h"

namespace kiln {

// A render instances a model, and can afford every leaf. A game engine gets the same shape in far fewer triangles.
enum class ModelDetail : uint8_t { kRender, kGame };

// Makes one of kBuiltInModels, in a variant below kBuiltInVariants. It is in metres, and has one part, whose vertices
// carry the colours. It stands on the origin and reaches a little below, so that it meets a slope.
Model built_in_model(std::string_view name, int variant, ModelDetail detail = ModelDetail::kRender);

}  // namespace kiln
