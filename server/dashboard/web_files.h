#pragma once

#include <span>
#include <string_view>

namespace kiln {

struct WebFile {
  // Such as "/main.js".
  std::string_view path;
  std::string_view content;
};

// The files of web/dashboard, which embed_files.cmake builds into the program.
std::span<const WebFile> web_files();

}  // namespace kiln
