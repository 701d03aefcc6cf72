#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/read_file.h"
#include "core/text.h"

namespace kiln {

// Finds the file that a job or model names. Files written on Windows may use backslashes and any letter case. A name
// with a UDIM token is found, and keeps its token, if any of its tiles is there.
std::optional<std::filesystem::path> find_file(const std::filesystem::path& folder, std::string_view written);

// The same, but a model often holds a path from its author's machine, so this then tries the file's name alone,
// beside the model and in a "textures" folder there.
std::optional<std::filesystem::path> find_companion(const std::filesystem::path& model, std::string_view written);

// Equal for names that Windows or macOS takes as one: in any letter case, with accents apart or joined to their
// letters.
std::string folded_name(const std::string& name);

// Whether it starts with the byte-order mark of UTF-16.
bool is_utf16(std::string_view content);

// Returns text as UTF-8 without a byte-order mark. Content that has no such mark is left as it is.
std::string as_utf8(std::string content);

// A square of uv space, counted from 0: across, and then up. UDIM 1001 is (0, 0), and 1012 is (1, 1).
using UvSquare = std::pair<int, int>;

// The files that a name such as "skin.<UDIM>.png" stands for. Empty if the name has no such token, or no file fits.
std::map<UvSquare, std::filesystem::path> find_udim_tiles(const std::filesystem::path& pattern);

// The files that a name such as "smoke.####.vdb" stands for, by their numbers. Empty if it has no #, or no file fits.
std::map<int, std::filesystem::path> find_numbered_files(const std::filesystem::path& pattern);

}  // namespace kiln
