#include "gateway/upload.h"

#include <algorithm>
#include <climits>
#include <set>

#include "core/error.h"
#include "core/suggest.h"
#include "core/text.h"
#include "scene/stored.h"

namespace kiln {
namespace {

constexpr size_t kMostPathBytes = 1024;
constexpr size_t kMostChunks = 4'000'000;
constexpr size_t kMostParts = 256;

}  // namespace

std::string checked_upload_path(std::string_view given) {
  std::string slashed(given);
  std::ranges::replace(slashed, '\\', '/');
  const auto refuse = [&](const char* cause) { throw InputError("{}: {}", in_quotes(given), cause); };
  if (printable_line(slashed) != slashed) refuse("a file's name must be text, without control codes");
  std::filesystem::path path;
  for (const std::filesystem::path& part : std::filesystem::path(slashed)) {
    if (part.has_root_directory() || part == "..") refuse("this leads out of the upload's folder");
    if (part.native().size() > NAME_MAX || slashed.size() > kMostPathBytes) refuse("this name is too long");
    if (!part.empty() && part != ".") path /= part;
  }
  if (path.empty()) refuse("a file needs a name");
  return path;
}

Upload Upload::read(const Hash& name, const std::function<std::string(const Hash&)>& read_chunk) {
  Upload upload;
  std::set<std::string> paths;
  size_t chunks = 0;
  const auto add_files = [&](const Value& description) {
    for (const Value& given : description["files"].items()) {
      UploadedFile& file = upload.files.emplace_back(from_stored<UploadedFile>(given));
      file.path = checked_upload_path(file.path);
      if (!paths.insert(file.path).second) throw InputError("two files are named {}", in_quotes(file.path));
      if (paths.size() > kMostUploadFiles) throw InputError("an upload may hold {} files at most", kMostUploadFiles);
      chunks += file.chunks.size();
      if (chunks > kMostChunks) throw InputError("this is too much for one job; submit fewer frames at a time");
    }
  };
  const Value first = Value::parse(read_chunk(name));
  add_files(first);
  const std::vector<Value> parts = first["parts"].items();
  if (parts.size() > kMostParts) throw InputError("an upload may have {} parts at most", kMostParts);
  for (const Value& part : parts) add_files(Value::parse(read_chunk(Hash::from_hex(part.text()))));
  return upload;
}

}  // namespace kiln
