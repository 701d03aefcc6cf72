#include "storage/home.h"

#include <charconv>
#include <cstdlib>

#include "core/error.h"

namespace kiln {
namespace {

std::filesystem::path xdg_folder(const char* variable, const char* under_home) {
  if (const auto folder = environment_variable(variable)) return std::filesystem::absolute(*folder) / "kiln";
  const auto home = environment_variable("HOME");
  if (!home) throw InputError("neither KILN_HOME nor HOME is set, so there is nowhere to keep results");
  return std::filesystem::absolute(*home) / under_home / "kiln";
}

}  // namespace

Home Home::from_environment() {
  if (const auto folder = environment_variable("KILN_HOME")) return at(std::filesystem::absolute(*folder));
  return {xdg_folder("XDG_DATA_HOME", ".local/share"), xdg_folder("XDG_CACHE_HOME", ".cache")};
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Kiln never sets variables.
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

int64_t size_cap(const char* variable, double default_gigabytes) {
  double gigabytes = default_gigabytes;
  if (const auto text = environment_variable(variable)) {
    const char* end = text->data() + text->size();
    const auto parsed = std::from_chars(text->data(), end, gigabytes);
    const bool valid = parsed.ec == std::errc() && parsed.ptr == end && gigabytes > 0 && gigabytes <= 1e9;
    if (!valid) throw InputError("{} is \"{}\", but should be a number of gigabytes, such as 20", variable, *text);
  }
  return static_cast<int64_t>(gigabytes * 1e9);
}

}  // namespace kiln
