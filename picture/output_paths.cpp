#include "picture/output_paths.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/atomic_file.h"
#include "core/error.h"
#include "core/text.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFrameMark = "##";

FileFormat format_of(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".png") return FileFormat::kPng;
  if (extension == ".jpg" || extension == ".jpeg") return FileFormat::kJpeg;
  if (extension == ".exr") return FileFormat::kExr;
  if (extension == ".mp4") return FileFormat::kMp4;
  if (extension == ".mov") return FileFormat::kMov;
  if (extension == ".webm") return FileFormat::kWebm;
  throw InputError("{}: an output's name must end in .png, .jpg, .jpeg, .exr, .mp4, .mov or .webm", path.string());
}

// What "new/../a.png" names cannot be checked until "new" is made, and may turn out to be an input.
void check_way_to(const fs::path& path) {
  fs::path walked;
  for (const fs::path& part : path) {
    if (std::error_code ignored; part == ".." && !walked.empty() && !fs::is_directory(walked, ignored))
      throw InputError("{}: cannot write: there is no folder {}", path.string(), walked.string());
    walked /= part;
  }
}

}  // namespace

void check_folder_is_writable(const fs::path& path) try {
  remove_abandoned_files(path);
  const AtomicFile trial(path);
} catch (const Error& error) {
  throw InputError("{}", error.what());
}

void check_can_replace(const fs::path& path, std::span<const fs::path> inputs) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) return;
  if (error) throw InputError("{}: cannot write: {}", path.string(), error.message());
  if (!fs::is_regular_file(status)) throw InputError("{}: cannot write: it is not an ordinary file", path.string());
  if (access(path.c_str(), W_OK) != 0) throw InputError("{}: cannot write: the file is read-only", path.string());
  if (std::ranges::any_of(inputs, [&](const fs::path& input) { return fs::equivalent(path, input, error); })) {
    throw InputError("{}: the job reads this file, so it cannot be an output; choose another name with -o",
                     path.string());
  }
}

OutputPath OutputPath::of(const fs::path& pattern) { return {pattern, format_of(pattern)}; }

fs::path OutputPath::for_frame(int64_t number) const {
  std::string name = pattern.filename().string();
  const size_t mark = name.rfind(kFrameMark);
  if (mark == std::string::npos || is_video()) return pattern;
  // Wraps to zero where the name starts with the marks.
  const size_t start = name.find_last_not_of('#', mark) + 1;
  const size_t digits = mark + kFrameMark.size() - start;
  return pattern.parent_path() / name.replace(start, digits, fmt::format("{:0{}}", number, digits));
}

std::vector<OutputPath> choose_output_paths(const Destination& destination, std::span<const int64_t> frames,
                                            bool animated) {
  std::vector<fs::path> patterns = destination.paths;
  if (patterns.empty())
    patterns.emplace_back(destination.job_name + (animated || frames.size() > 1 ? "_####.png" : ".png"));

  std::vector<OutputPath> outputs;
  for (const fs::path& pattern : patterns) {
    if (std::ranges::count(outputs, pattern, &OutputPath::pattern) > 0) continue;
    const OutputPath& output = outputs.emplace_back(OutputPath::of(pattern));
    check_way_to(pattern);
    if (frames.size() > 1 && !output.is_video() && output.for_frame(0) == pattern) {
      throw InputError("{}: the job has {} frames, so the name needs #### for the frame's number, as in {}_####{}",
                       pattern.string(), frames.size(), pattern.stem().string(), pattern.extension().string());
    }
    std::set<fs::path> ways;
    for (const int64_t frame : frames) {
      const fs::path file = output.for_frame(frame);
      check_can_replace(file, destination.inputs);
      // A link may lead to another folder.
      std::error_code ignored;
      const fs::path way = fs::read_symlink(file, ignored).parent_path();
      if (ways.insert(way).second) check_folder_is_writable(file);
    }
  }
  return outputs;
}

}  // namespace kiln
