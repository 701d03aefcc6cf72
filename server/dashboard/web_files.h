#pragma once

#include <span>
#include <string_view>

namespace kiln {

// A file that kiln_embed_files has built into the program.
struct WebFile {
  // Such as "/main.js".
  std::string_view path;
  std::string_view content;
};

std::span<const WebFile> dashboard_files();

}  // namespace kiln
