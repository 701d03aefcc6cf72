#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

// What an import has read and what it has to warn of. Several threads may use it at once.
class ImportLog {
 public:
  // Both read a file and note it. They throw InputError.
  std::string read(const std::filesystem::path& file);
  // As UTF-8, if the file has a byte-order mark.
  std::string read_text(const std::filesystem::path& file);
  void note(const std::filesystem::path& file);
  void warn(const std::filesystem::path& file, std::string_view warning);

  // Both are sorted, without repeats.
  std::vector<std::filesystem::path> files() const;
  std::vector<std::string> warnings() const;

 private:
  mutable std::mutex mutex_;
  std::set<std::filesystem::path> files_;
  std::set<std::string> warnings_;
};

}  // namespace kiln
