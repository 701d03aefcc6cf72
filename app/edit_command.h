#pragma once

#include <stop_token>

#include "client/console.h"
#include "editor/editor.h"

namespace kiln {

// Serves the terrain editor until a stop is requested.
void edit_command(const Console& console, const EditorOptions& options, bool no_browser, const std::stop_token& stop);

}  // namespace kiln
