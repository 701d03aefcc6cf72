#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/image.h"
#include "core/work_date.h"
#include "picture/formats/metadata.h"
#include "scene/settings.h"

namespace kiln {

// Where a picture's pixels lie in the whole frame. They may be a part of it, or reach beyond it.
struct Windows {
  Rect data;
  Rect display;
  float pixel_aspect = 1;
};

struct ExrEncoding {
  ExrCompression compression = ExrCompression::kZip;
  // The channels that have 16 bits, and not 32.
  std::set<std::string> halves;
};

// Writes an OpenEXR file band by band, compressing each band on all threads. The file appears at commit().
class ExrWriter {
 public:
  // `channels` names the first planes of each band, in order.
  ExrWriter(const std::filesystem::path& path, const Windows& windows, const std::vector<std::string>& channels,
            const Metadata& metadata = {}, const ExrEncoding& encoding = {});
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
