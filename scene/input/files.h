#pragma once

#include <filesystem>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/lower_case.h"

namespace kiln {

inline constexpr std::string_view kDamagedOrTooLarge = "it is damaged, or too large for this machine's memory";

// Throws InputError with the file's name and the cause.
std::string read_file(const std::filesystem::path& file);

// Finds the file that a job or model names. Files written on Windows may use backslashes and any letter case. A name
// with a UDIM token is found, and keeps its token, if any of its tiles is there.
std::optional<std::filesystem::path> find_file(const std::filesystem::path& folder, std::string_view written);

// The same, but a model often holds a path from its author's machine, so this then tries the file's name alone,
// beside the model and in a "textures" folder there.
std::optional<std::filesystem::path> find_companion(const std::filesystem::path& model, std::string_view written);

// Equal for names that Windows or macOS takes as one: in any letter case, with accents apart or joined to their
// letters.
std::string folded_name(const std::string& name);

// A path for a message, in quotes if it holds anything that a terminal should not get.
std::string shown(const std::filesystem::path& file);

// Whether it starts with the byte-order mark of UTF-16.
bool is_utf16(std::string_view content);

// Returns text as UTF-8 without a byte-order mark. Content that has no such mark is left as it is.
std::string as_utf8(std::string content);

// Returns what `read` does, and starts the message of its InputError with the name of what it was reading.
template <class Read>
auto reading(std::string_view name, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError("{}: {}", name, error.what());
  } catch (const std::bad_alloc&) {
    throw InputError("{}: {}", name, kDamagedOrTooLarge);
  }
}

}  // namespace kiln
