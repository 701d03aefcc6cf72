#include "core/read_file.h"

#include <fstream>
#include <system_error>

#include "core/reserve_bytes.h"
#include "core/suggest.h"

namespace kiln {

std::string read_file(const std::filesystem::path& file) {
  return reading(shown(file), [&] {
    std::error_code error;
    // This also refuses folders, pipes and devices, which have no end to read to.
    const uintmax_t size = std::filesystem::file_size(file, error);
    if (error) throw InputError("cannot be read: {}", error.message());
    std::ifstream stream(file, std::ios::binary);
    std::string content = reserve_bytes(size);
    content.resize(stream ? size : 0);
    if (!stream.read(content.data(), std::ssize(content))) {
      throw InputError("cannot be read: {}", std::generic_category().message(errno));
    }
    if (content.starts_with("version https://git-lfs")) {
      throw InputError("this is a Git LFS pointer, not the file itself; run `git lfs pull`");
    }
    return content;
  });
}

std::string shown(const std::filesystem::path& file) {
  const std::string quoted = in_quotes(file.string());
  return quoted == '"' + file.string() + '"' ? file.string() : quoted;
}

}  // namespace kiln
