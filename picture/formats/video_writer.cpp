#include "picture/formats/video_writer.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"

namespace kiln {
namespace {

std::vector<std::string> ffmpeg_arguments(const std::filesystem::path& output, Size size, double frames_per_second,
                                          const Metadata& metadata) {
  // Players want 4:2:0, which needs even sides, and guess the colours wrongly unless they are labelled.
  const std::string filters = fmt::format(
      "pad=ceil(iw/2)*2:ceil(ih/2)*2,fillborders=right={}:bottom={},scale=out_color_matrix=bt709,format=yuv420p",
      size.width % 2, size.height % 2);
  // Without -xerror, ffmpeg reports success when the disk fills as it finishes the file.
  // clang-format off
  return {"ffmpeg", "-nostdin", "-loglevel", "error", "-xerror", "-y",
          "-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", fmt::format("{}x{}", size.width, size.height),
          "-framerate", fmt::format("{}", frames_per_second), "-i", "pipe:0",
          "-vf", filters, "-c:v", "libx264", "-preset", "fast", "-crf", "16",
          "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1",
          "-metadata", "comment=" + as_comment(metadata),
          "-movflags", "+faststart", "-f", "mp4", "file:" + output.string()};
  // clang-format on
}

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

VideoWriter::VideoWriter(std::filesystem::path path, Size size, double frames_per_second, const Metadata& metadata)
    : path_(std::move(path)), file_(path_) {
  // Unlike a pipe, a socket can be written without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("{}: cannot start ffmpeg: {}", path_.string(), std::generic_category().message(errno));
  }
  socket_ = ends[0];
  const int failure = spawn(ffmpeg_arguments(file_.temporary_path(), size, frames_per_second, metadata), ends[1],
                            file_.descriptor(), process_);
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
