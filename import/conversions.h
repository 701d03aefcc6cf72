#pragma once

#include <string>

namespace kiln {

// Each takes a Bitmap blob from a model, and returns one in the form that Kiln's materials read.

// Every channel becomes one less the scaled alpha.
std::string glossiness_to_roughness(std::string bitmap, float factor);

// An opacity map is either a picture with alpha or a grey one. The result has it in alpha.
std::string opacity_to_alpha(std::string bitmap);

// Older formats call both heights and normals a bump map. A grey picture becomes a normal map, and any other is one.
std::string bump_to_normals(std::string bitmap);

}  // namespace kiln
