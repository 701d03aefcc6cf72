#pragma once

#include <ImfForward.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/isa.h"

namespace kiln {

// Unpacks the chunks of the commonest EXR files: scan lines, in ZIP or with no compression. OpenEXR 3.1 finds the
// chunks. If it unpacks them too, `kiln check` of a 4K picture or heightmap of floats takes 1.6 times as long, and a
// chunk that is too short for its rows goes unnoticed.
class ExrChunks {
 public:
  static bool can_read(const Imf::Header& header);

  explicit ExrChunks(Imf::InputPart& input);

  // `y` counts from the data window's first row. A channel that the file lacks leaves `row` as it is.
  void read(int y, const std::string& channel, std::span<float> row);

 private:
  struct Place {
    size_t offset = 0;
    bool is_half = false;
  };

  void load(int chunk);

  Imf::InputPart& input_;
  int chunk_rows_;
  // Within a row of the file.
  std::map<std::string, Place> places_;
  size_t row_bytes_ = 0;
  int loaded_ = -1;
  const char* rows_ = nullptr;
  std::vector<char> filtered_;
  std::vector<char> unpacked_;
};

// Undoes ZIP's filter: all the even bytes, then the odd ones, each as a step from the one before. Both buffers hold
// `count` bytes, an even number, and kExrFilterSpare more.
inline constexpr size_t kExrFilterSpare = 32;
KILN_DECLARE_WIDE(void unfilter_exr_chunk(char* filtered, size_t count, char* unpacked))

}  // namespace kiln
