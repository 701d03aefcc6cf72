#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace kiln {

// Both throw InputError if the file ends before its pixels do. Neither unpacks anything.

struct PngChunks {
  // The content of each IDAT chunk.
  std::vector<std::string_view> pixels;
  // The content of the cICP and eXIf chunks. Either may be empty.
  std::string_view cicp, exif;
};

// Also verifies the checksums of the chunks that the picture needs.
PngChunks split_png_chunks(std::string_view file);
void check_png_chunks(const std::filesystem::path& file);

}  // namespace kiln
