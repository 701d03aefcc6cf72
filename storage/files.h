#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace kiln {

// An open file or folder. Failures throw DiskFull or Error, with the path.
class File {
 public:
  // The flags are those of open(2). A file that this creates is its owner's alone.
  File(std::filesystem::path path, int flags);
  // Empty if nothing has that path.
  static std::optional<File> open_existing(const std::filesystem::path& path);
  File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  int64_t size() const;
  std::string read_all() const;
  // Returns how many bytes it read, which is none at the file's end.
  size_t read_at(int64_t offset, std::span<char> into) const;
  void write(std::string_view bytes) const;
  // Takes space on the disk for the file's first bytes.
  void allocate(size_t bytes) const;
  void sync() const;
  // Quicker, since it leaves out the file's times.
  void sync_data() const;
  // Takes the file's lock, if no one else has it, until this is closed.
  bool try_lock() const;

 private:
  File() = default;

  std::filesystem::path path_;
  int descriptor_ = -1;
};

// Throws DiskFull or Error for the current errno.
[[noreturn]] void throw_file_error(const std::filesystem::path& path, std::string_view action);

std::optional<std::string> read_if_present(const std::filesystem::path& path);

enum class Durability : bool { kCache, kSurvivesPowerLoss };

inline constexpr std::string_view kPartialFilePrefix = ".partial-";

// The file is its owner's alone, and appears whole or not at all.
void write_private_file(const std::filesystem::path& path, std::string_view content, Durability durability);
void write_private_file(const std::filesystem::path& path, const std::function<void(const File&)>& fill,
                        Durability durability);
void create_private_folder(const std::filesystem::path& path, Durability durability);

}  // namespace kiln
