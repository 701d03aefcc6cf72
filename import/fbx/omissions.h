#pragma once

#include <span>
#include <string>

#include "import/fbx/take.h"

namespace kiln::fbx {

// Names what would change the picture, and is not read.
void warn_of_omissions(const Document& document, std::span<const Take> takes);

// The end of a message about a file that gave no triangles. It may be empty.
std::string why_nothing_shows(const Document& document);

}  // namespace kiln::fbx
