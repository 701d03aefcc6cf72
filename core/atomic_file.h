#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace kiln {

// A file that appears under its name whole or not at all. Write to temporary_path(), then commit().
class AtomicFile {
 public:
  // Creates the temporary file beside `path`. Throws Error if that folder cannot be written.
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  const std::filesystem::path& temporary_path() const { return temporary_; }
  void append(std::string_view bytes);
  // Starts the disk on what has been written, so that commit() has little to wait for. append() does this itself.
  void write_back();
  // Flushes the content to the disk, then renames.
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
  int64_t written_back_ = 0;
};

}  // namespace kiln
