#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

namespace kiln {

// Tells which of two results is the newer work. A file that Kiln wrote dates from when its job was submitted, however
// much later it was fetched. Any other file, or one that has been edited, dates from its last change.
using WorkDate = std::chrono::system_clock::time_point;

// What is recorded beside a file. It is not in the file's bytes, which are the same for every run of a job.
struct Origin {
  std::optional<WorkDate> submitted;
  // One word, which is equal for files that are made in the same way.
  std::string digest;
};

void set_work_date(const std::filesystem::path& file, WorkDate submitted, const std::string& digest = {});
// Empty if nothing is recorded, or if the file has been edited since.
Origin recorded_origin(const std::filesystem::path& file);
// Empty if there is no such file.
std::optional<WorkDate> work_date(const std::filesystem::path& file);
// Now, by the clock of the file system that has just made this open file. All who share a folder share that clock.
WorkDate time_at(int new_file);

}  // namespace kiln
