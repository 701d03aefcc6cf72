#pragma once

#include <fcntl.h>

#include <filesystem>

#include "core/text.h"
#include "storage/files.h"

namespace kiln {

// A new, private folder that goes with this object. Its lock tells it from one that a killed process left.
class WorkFolder {
 public:
  explicit WorkFolder(const std::filesystem::path& parent) : path_(parent / random_hex(8)), lock_(create(path_)) {
    lock_.try_lock();
  }
  ~WorkFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  static void remove_abandoned(const std::filesystem::path& parent) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(parent, error), end; entry != end; entry.increment(error)) {
      if (const auto folder = File::open_existing(*entry); folder && folder->try_lock())
        std::filesystem::remove_all(*entry, error);
    }
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  static File create(const std::filesystem::path& path) {
    create_private_folder(path, Durability::kCache);
    return {path, O_RDONLY};
  }

  std::filesystem::path path_;
  File lock_;
};

}  // namespace kiln
