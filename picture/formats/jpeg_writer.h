#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "core/rect.h"
#include "core/work_date.h"
#include "picture/formats/metadata.h"

namespace kiln {

// Writes a JPEG file band by band, at high quality and with full-resolution colour. The file appears at commit().
class JpegWriter {
 public:
  JpegWriter(const std::filesystem::path& path, Size size, const Metadata& metadata = {});
  ~JpegWriter();

  // Takes the next whole rows of RGB pixels.
  void write(std::span<const uint8_t> rows);
  // Throws Error unless every row has been written.
  void commit(const Origin& origin = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln
