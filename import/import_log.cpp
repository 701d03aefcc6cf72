#include "import/import_log.h"

#include <fmt/core.h>

#include "import/files.h"

namespace kiln {

std::string ImportLog::read(const std::filesystem::path& file) {
  note(file);
  return read_file(file);
}

std::string ImportLog::read_text(const std::filesystem::path& file) {
  std::string content = read(file);
  return reading(shown(file), [&] { return as_utf8(std::move(content)); });
}

void ImportLog::note(const std::filesystem::path& file) {
  const std::scoped_lock lock(mutex_);
  files_.insert(file);
}

void ImportLog::warn(const std::filesystem::path& file, std::string_view warning) {
  const std::scoped_lock lock(mutex_);
  warnings_.insert(fmt::format("{}: {}", shown(file), warning));
}

std::vector<std::filesystem::path> ImportLog::files() const {
  const std::scoped_lock lock(mutex_);
  return {files_.begin(), files_.end()};
}

std::vector<std::string> ImportLog::warnings() const {
  const std::scoped_lock lock(mutex_);
  return {warnings_.begin(), warnings_.end()};
}

}  // namespace kiln
