#include "picture/formats/video_writer.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"

namespace kiln {
namespace {

// clang-format off
std::vector<std::string> codec_arguments(const VideoFormat& format, Size size) {
  // Without the flags, an odd width's last column is off colour. ProRes takes its labels from the frames.
  constexpr const char* kMatrix = "scale=out_color_matrix=bt709:flags=bicubic+accurate_rnd+full_chroma_inp,"
                                  "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";
  const char* planes = format.has_alpha() ? "yuva" : "yuv";
  switch (format.codec) {
    case VideoCodec::kProRes:
      return {"-vf", fmt::format("{},format={}444p10le", kMatrix, planes), "-c:v", "prores_ks", "-profile:v", "4444",
              "-vendor", "apl0", "-alpha_bits", format.has_alpha() ? "16" : "0", "-f", "mov"};
    case VideoCodec::kVp9:
      return {"-vf", fmt::format("{},format={}420p", kMatrix, planes), "-c:v", "libvpx-vp9", "-crf", "18", "-b:v", "0",
              "-row-mt", "1", "-cpu-used", "4", "-f", "webm"};
    default:
      // Players want 4:2:0, which in H.264 needs even sides.
      return {"-vf", fmt::format("pad=ceil(iw/2)*2:ceil(ih/2)*2,fillborders=right={}:bottom={},{},format=yuv420p",
                                 size.width % 2, size.height % 2, kMatrix),
              "-c:v", "libx264", "-preset", "fast", "-crf", "16", "-movflags", "+faststart", "-f", "mp4"};
  }
}

// Without -xerror, ffmpeg reports success when the disk fills as it finishes the file. Players guess the colours wrongly
// unless they are labelled.
std::vector<std::string> ffmpeg_arguments(const std::filesystem::path& output, Size size, double frames_per_second,
                                          const Metadata& metadata, const VideoFormat& format) {
  std::string pixels = format.has_alpha() ? "rgba" : "rgb24";
  if (format.bits() == 16) pixels = format.has_alpha() ? "rgba64" : "rgb48";
  std::vector<std::string> words{
      "ffmpeg", "-nostdin", "-loglevel", "error", "-xerror", "-y",
      "-f", "rawvideo", "-pixel_format", pixels, "-video_size", fmt::format("{}x{}", size.width, size.height),
      "-framerate", fmt::format("{}", frames_per_second), "-i", "pipe:0",
      "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1",
      "-metadata", "comment=" + as_comment(metadata)};
  std::ranges::copy(codec_arguments(format, size), std::back_inserter(words));
  words.push_back("file:" + output.string());
  return words;
}
// clang-format on

// Starts a program whose standard input and error are `socket`, and which inherits `output`. Returns zero or an error
// number.
int spawn(std::vector<std::string> arguments, int socket, int output, pid_t& process) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, output);
  const int failure = posix_spawnp(&process, pointers.front(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

}  // namespace

VideoWriter::VideoWriter(std::filesystem::path path, Size size, double frames_per_second, const Metadata& metadata,
                         const VideoFormat& format)
    : path_(std::move(path)), format_(format), file_(path_) {
  // Unlike a pipe, a socket can be written without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("{}: cannot start ffmpeg: {}", path_.string(), std::generic_category().message(errno));
  }
  socket_ = ends[0];
  const int failure = spawn(ffmpeg_arguments(file_.temporary_path(), size, frames_per_second, metadata, format),
                            ends[1], file_.descriptor(), process_);
  close(ends[1]);
  if (failure == 0) return;
  close(socket_);
  throw InputError(
      "{}: video needs ffmpeg, which cannot be started ({}); install it, or write frames with -o frame_####.png",
      path_.string(), std::generic_category().message(failure));
}

VideoWriter::~VideoWriter() {
  if (process_ != 0) {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  close(socket_);
}

void VideoWriter::write(std::span<const uint8_t> rows) {
  while (!rows.empty()) {
    const ssize_t sent = send(socket_, rows.data(), rows.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      rows = rows.subspan(sent);
    } else if (errno != EINTR) {
      wait();
      throw Error("{}: ffmpeg stopped before the last frame", path_.string());
    }
  }
}

void VideoWriter::commit(const Origin& origin) {
  wait();
  file_.commit(origin);
}

void VideoWriter::wait() {
  shutdown(socket_, SHUT_WR);
  std::string printed;
  std::array<char, 256> buffer{};
  for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
    count = read(socket_, buffer.data(), buffer.size());
    if (count > 0) printed.append(buffer.data(), count);
  }
  int status = 0;
  const pid_t process = std::exchange(process_, 0);
  if (TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) != process || status != 0) {
    const std::string inner = "file:" + file_.temporary_path().string();
    if (const size_t place = printed.find(inner); place != std::string::npos)
      printed.replace(place, inner.size(), "the file");
    throw Error("{}: ffmpeg failed: {}", path_.string(), printed.substr(0, printed.find('\n')));
  }
}

}  // namespace kiln
