#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

struct archive;

namespace kiln {

// Writes an open zip's files under a new folder. Throws InputError if it is damaged, holds a link or a path that leads
// out, or unpacks to more than `room`, from which it takes their size.
void unpack_zip(int descriptor, const std::filesystem::path& folder, int64_t& room);

enum class ArchiveFormat : uint8_t { kZip, kTar };

// Makes an archive a file at a time. It has no end, and so is not valid, until finish().
class ArchiveWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  ArchiveWriter(ArchiveFormat format, Sink sink);
  ~ArchiveWriter();
  ArchiveWriter(const ArchiveWriter&) = delete;
  ArchiveWriter& operator=(const ArchiveWriter&) = delete;

  // When this returns, the sink has all of the file.
  void add(const std::string& name, const std::filesystem::path& file);
  void finish();

 private:
  void check(int64_t result);

  Sink sink_;
  // It cannot pass through the library.
  std::exception_ptr sink_failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

// Hands over a file's bytes, a piece at a time.
void read_in_pieces(const std::filesystem::path& file, const std::function<void(std::string_view)>& take);

}  // namespace kiln
