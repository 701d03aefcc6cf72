#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <span>

#include "core/atomic_file.h"
#include "core/rect.h"
#include "picture/formats/metadata.h"

namespace kiln {

// Encodes H.264 in an MP4 file through the ffmpeg program. The file appears at commit().
class VideoWriter {
 public:
  // Throws InputError if ffmpeg is not installed.
  VideoWriter(std::filesystem::path path, Size size, double frames_per_second, const Metadata& metadata = {});
  ~VideoWriter();
  VideoWriter(const VideoWriter&) = delete;
  VideoWriter& operator=(const VideoWriter&) = delete;

  // Takes the next whole rows of RGB pixels, frame after frame.
  void write(std::span<const uint8_t> rows);
  void commit(const Origin& origin = {});

 private:
  // Ends ffmpeg's input and waits for it. Throws Error, with what it printed, if it failed.
  void wait();

  std::filesystem::path path_;
  AtomicFile file_;
  // Carries pixels to ffmpeg, and its messages back.
  int socket_ = -1;
  pid_t process_ = 0;
};

}  // namespace kiln
