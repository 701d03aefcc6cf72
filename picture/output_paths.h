#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "picture/destination.h"

namespace kiln {

enum class FileFormat : uint8_t { kPng, kJpeg, kExr, kMp4, kMov, kWebm };

// One -o of a render or post job.
struct OutputPath {
  // Throws InputError if its extension is not that of a format.
  static OutputPath of(const std::filesystem::path& pattern);

  std::filesystem::path pattern;
  FileFormat format = FileFormat::kPng;

  bool is_video() const { return format >= FileFormat::kMp4; }
  // The last run of two or more # in the file's name becomes the frame's number. A video has one name.
  std::filesystem::path for_frame(int64_t number) const;
};

// Throws InputError unless a file can be made at `path`, with any folders that it lacks. It makes nothing, and clears
// away what killed runs left there.
void check_folder_is_writable(const std::filesystem::path& path);
// Throws InputError if `path` is not an ordinary, writable file, or is one of `inputs`.
void check_can_replace(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);

// Throws InputError unless every frame has a file of its own, which can be written and is not one of the job's inputs.
std::vector<OutputPath> choose_output_paths(const Destination& destination, std::span<const int64_t> frames,
                                            bool animated);

}  // namespace kiln
