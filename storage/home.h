#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace kiln {

// Where Kiln keeps its state.
struct Home {
  std::filesystem::path data;
  std::filesystem::path cache;

  static Home at(const std::filesystem::path& folder) { return {folder, folder / "cache"}; }
  // KILN_HOME, or else the XDG folders.
  static Home from_environment();

  std::filesystem::path server() const { return data / "server"; }
  std::filesystem::path join() const { return data / "join"; }
};

// Empty if the variable is unset or blank.
std::optional<std::string> environment_variable(const char* name);

// Reads a variable that holds a number of gigabytes, and returns bytes.
int64_t size_cap(const char* variable, double default_gigabytes);

}  // namespace kiln
