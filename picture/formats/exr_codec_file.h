#pragma once

#include <functional>

#include "picture/formats/exr_writer.h"

namespace kiln {

// An OpenEXR file that the library's C++ interface compresses. Its C one, in version 3.1, cannot write DWA.
class ExrCodecFile {
 public:
  // It stores bytes at an offset in the file, and never throws.
  using WriteAt = std::function<void(std::string_view bytes, uint64_t offset)>;

  // All of these throw std::exception if the library refuses.
  ExrCodecFile(WriteAt write_at, const Windows& windows, const std::vector<std::string>& channels,
               const Metadata& metadata, const ExrEncoding& encoding);
  // This finishes the file.
  ~ExrCodecFile();

  // Each row has the cells of one channel after another, in the order of their names.
  void write(std::string_view rows, int count);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln
