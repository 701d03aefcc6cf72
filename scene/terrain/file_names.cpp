#include "scene/terrain/file_names.h"

#include <algorithm>
#include <filesystem>

namespace kiln {

bool stays_in_folder(std::string_view path) {
  const auto is_unsafe = [](unsigned char letter) { return letter < ' ' || letter == 0x7f || letter == '\\'; };
  const auto is_special = [](const std::filesystem::path& part) { return part == ".." || part == "/"; };
  return !path.empty() && std::ranges::none_of(path, is_unsafe) &&
         std::ranges::none_of(std::filesystem::path(path), is_special);
}

}  // namespace kiln
