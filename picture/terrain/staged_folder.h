#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>
#include <string>

#include "core/work_date.h"

namespace kiln {

// Replaces some of a folder's files all together, or not at all. The folder itself is never swapped, since it may be a
// mount point, someone's working folder, or full of other files.
//
// New files are written in a hidden folder, and then renamed into place by a child process, which outlives a kill of
// this one. If the machine stops first, a journal lets the next run finish the renames.
class StagedFolder {
 public:
  // Waits for any other run that is writing there, and recovers from one that was cut short. Throws Error.
  explicit StagedFolder(std::filesystem::path folder);
  ~StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  // The same recovery alone. It makes no folder.
  static void recover(const std::filesystem::path& folder);

  // Where to write the new files, under the names that they are to have.
  std::filesystem::path path() const;
  // Links are followed, and replaced files pass on their permissions. The last name leaves first and arrives last.
  void commit(std::span<const std::string> written, std::span<const std::string> removed, std::optional<WorkDate> date);

 private:
  void start_cleaner();

  std::filesystem::path folder_;
  std::filesystem::path staging_;
  bool made_folder_ = false;
  int lock_ = -1;
  // It removes the hidden folder when the pipe closes, so that a kill leaves nothing.
  pid_t cleaner_ = 0;
  int cleaner_pipe_ = -1;
};

}  // namespace kiln
