#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/work_date.h"
#include "picture/formats/metadata.h"

namespace kiln {

// Where a job's files go, and what they may replace.
struct Destination {
  // What the user gave to -o: picture files, or a terrain's folder.
  std::vector<std::filesystem::path> paths;
  // Names the result, in the current folder, when there are no paths.
  std::string job_name;
  // The files that the job was read from, which must not be overwritten.
  std::vector<std::filesystem::path> inputs;
  // The job's file, without its folder, as the farm lists it.
  std::string job_file;
  // The version of the engine that the job was submitted for.
  std::string engine;
  // Each file that is written gets this date, and files of a later one are kept, unless `force` is set.
  std::optional<WorkDate> submitted;
  bool force = false;

  bool holds_newer_work(const std::filesystem::path& file) const;
  // Sets `submitted` to now, or later if one of these files seems newer: that can only be because clocks differ.
  WorkDate date_after(std::span<const std::filesystem::path> files);
};

// What a picture records of its origin. It has nothing that differs between two runs of a job.
Metadata job_metadata(const Destination& destination, std::optional<int> samples = {});

}  // namespace kiln
