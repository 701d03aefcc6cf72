#pragma once

#include <filesystem>
#include <new>
#include <string>
#include <string_view>

#include "core/error.h"

namespace kiln {

inline constexpr std::string_view kDamagedOrTooLarge = "it is damaged, or too large for this machine's memory";

// Throws InputError with the file's name and the cause.
std::string read_file(const std::filesystem::path& file);

// A path for a message, in quotes if it holds anything that a terminal should not get.
std::string shown(const std::filesystem::path& file);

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
