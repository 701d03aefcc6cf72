#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/work_date.h"

namespace kiln {

// A file that appears under its name whole or not at all. Write to temporary_path(), then commit(), which also makes
// the folders on the way. If the name is a symbolic link, the file that it leads to is replaced.
//
// Until then the file has no name, so even a kill leaves nothing. Some file systems, such as NFS, cannot do that: there
// it has a hidden name, which remove_abandoned_files() knows.
class AtomicFile {
 public:
  // Throws Error if `path` cannot be written.
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  // It works in this process, and in a child that inherits descriptor(). It must not be removed or renamed.
  const std::filesystem::path& temporary_path() const { return temporary_; }
  int descriptor() const { return descriptor_; }
  void append(std::string_view bytes);
  // Starts the disk on what has been written, so that commit() has little to wait for. append() does this itself.
  void write_back();
  // Once this returns, the file survives a loss of power. It has the owner and permissions of the one that it replaced.
  void commit(const Origin& origin = {});

 private:
  void publish();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  // Empty while the file has no name.
  std::filesystem::path hidden_;
  int descriptor_ = -1;
  int64_t written_back_ = 0;
};

// The absolute name, free of links, of the file that writing to `path` would make or replace. Throws Error.
std::filesystem::path resolve_output(const std::filesystem::path& path);

// Removes the hidden files that killed runs left where `path` is to be written.
void remove_abandoned_files(const std::filesystem::path& path);

// Gives an open file or folder the owner, mode and access list of another, if that exists and as far as is allowed.
void copy_permissions(const std::filesystem::path& from, int to);
// Makes the names in a folder survive a loss of power.
void sync_folder(const std::filesystem::path& folder);

}  // namespace kiln
