#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/image.h"
#include "core/work_date.h"
#include "picture/formats/metadata.h"

namespace kiln {

// Where a picture's pixels lie in the whole frame. They may be a part of it, or reach beyond it.
struct Windows {
  Rect data;
  Rect display;
  float pixel_aspect = 1;
};

// Writes an OpenEXR file of 32-bit floats band by band, compressing each band without loss on all threads. The file
// appears at commit().
class ExrWriter {
 public:
  // `channels` names the first planes of each band, in order.
  ExrWriter(const std::filesystem::path& path, const Windows& windows, const std::vector<std::string>& channels,
            const Metadata& metadata = {});
  ExrWriter(const std::filesystem::path& path, Size size, const std::vector<std::string>& channels,
            const Metadata& metadata = {})
      : ExrWriter(path, Windows{Rect::of(size), Rect::of(size)}, channels, metadata) {}
  ~ExrWriter();

  // Takes the next rows: any number of them, as wide as the file.
  void write(const Image& band);
  // Throws Error unless every row has been written.
  void commit(const Origin& origin = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln
