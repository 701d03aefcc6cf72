#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <span>

#include "core/atomic_file.h"
#include "core/rect.h"
#include "picture/formats/metadata.h"

namespace kiln {

enum class VideoCodec : uint8_t {
  kH264,    // in MP4
  kProRes,  // 4444, in QuickTime
  kVp9,     // in WebM
};

struct VideoFormat {
  // Both are of the pixels that the writer takes.
  bool has_alpha() const { return wants_alpha && codec != VideoCodec::kH264; }
  int bits() const { return codec == VideoCodec::kProRes ? 16 : 8; }

  VideoCodec codec = VideoCodec::kH264;
  bool wants_alpha = false;
};

// Encodes a video through the ffmpeg program. The file appears at commit().
class VideoWriter {
 public:
  // Throws InputError if ffmpeg is not installed.
  VideoWriter(std::filesystem::path path, Size size, double frames_per_second, const Metadata& metadata = {},
              const VideoFormat& format = {});
  ~VideoWriter();
  VideoWriter(const VideoWriter&) = delete;
  VideoWriter& operator=(const VideoWriter&) = delete;

  const VideoFormat& format() const { return format_; }
  // Takes the next whole rows of RGB pixels, with any straight alpha, frame after frame.
  void write(std::span<const uint8_t> rows);
  void commit(const Origin& origin = {});

 private:
  // Ends ffmpeg's input and waits for it. Throws Error, with what it printed, if it failed.
  void wait();

  std::filesystem::path path_;
  VideoFormat format_;
  AtomicFile file_;
  // Carries pixels to ffmpeg, and its messages back.
  int socket_ = -1;
  pid_t process_ = 0;
};

}  // namespace kiln
