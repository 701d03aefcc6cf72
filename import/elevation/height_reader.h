#pragma once

#include <glm/vec2.hpp>
#include <set>
#include <span>

#include "core/isa.h"
#include "import/elevation/elevation_file.h"

namespace kiln {

// How the values in an elevation file become metres.
struct StoredHeights {
  double scale = 1;
  double offset = 0;
  float nodata = 0;
};

// Converts values in place, with kVoidHeight for each gap, and returns the lowest and the highest of the rest.
KILN_DECLARE_WIDE(glm::vec2 convert_heights(const StoredHeights& meaning, std::span<float> values))

// Reads a file's rows as metres, with kVoidHeight in the gaps.
class HeightReader {
 public:
  // `written` is the file's name in the job, which starts the message of every InputError.
  HeightReader(const std::filesystem::path& path, const std::string& written, const Value& node);

  const ElevationFile& file() const { return *file_; }
  const std::string& name() const { return name_; }
  void narrow(const Rect& window) { file_->narrow(window); }
  void read_rows(int first, int count, float* heights);
  // What it has had to assume so far.
  std::vector<std::string> warnings() const;

 private:
  bool remove_marker(std::span<float> heights, float extreme, glm::vec2& range);

  std::string name_;
  std::vector<std::string> warnings_;
  std::unique_ptr<ElevationFile> file_;
  bool looks_for_markers_ = false;
  // The stored values that were found to mark gaps.
  std::set<double> markers_;
};

}  // namespace kiln
