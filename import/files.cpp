#include "import/files.h"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <system_error>
#include <vector>

#include "core/reserve_bytes.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// A larger one is no frame's.
constexpr int kMostNumber = 99'999'999;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// Only opening a file shows what a sandbox allows.
bool is_forbidden(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return errno == EACCES;
  close(descriptor);
  return false;
}

fs::path with_slashes(std::string_view written) {
  std::string path(written);
  std::ranges::replace(path, '\\', '/');
  return path;
}

std::optional<fs::path> find_in_any_case(const fs::path& folder, const fs::path& name) {
  if (is_present(folder / name)) return folder / name;
  const std::string wanted = folded_name(name.string());
  std::vector<fs::path> matches;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    if (folded_name(entry.path().filename().string()) == wanted) matches.push_back(folder / entry.path().filename());
  }
  if (matches.empty() && !(find_udim_tiles(folder / name).empty() && find_numbered_files(folder / name).empty()))
    return folder / name;
  if (matches.size() > 1) {
    std::ranges::sort(matches);
    throw InputError("{} could mean {} or {}", shown(folder / name), shown(matches[0]), shown(matches[1]));
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

}  // namespace

std::optional<fs::path> find_file(const fs::path& folder, std::string_view written) {
  if (written.empty() || written.find('\0') != std::string_view::npos) return std::nullopt;
  if (is_present(folder / written)) return folder / written;
  fs::path found = folder;
  for (const fs::path& step : with_slashes(written)) {
    if (step == ".") continue;
    const std::optional<fs::path> next = find_in_any_case(found, step);
    if (!next) return std::nullopt;
    found = *next;
  }
  return found;
}

std::optional<fs::path> find_companion(const fs::path& model, std::string_view written) {
  const std::string name = with_slashes(written).filename().string();
  if (name.empty()) return std::nullopt;
  std::optional<fs::path> forbidden;
  for (const std::string& attempt : {std::string(written), name, "textures/" + name}) {
    std::optional<fs::path> found = find_file(model.parent_path(), attempt);
    if (found && !is_forbidden(*found)) return found;
    if (!forbidden) forbidden = found;
  }
  return forbidden;
}

std::map<int, fs::path> find_numbered_files(const fs::path& pattern) {
  const std::string name = pattern.filename().string();
  const size_t last = name.rfind('#');
  if (last == std::string::npos || is_present(pattern)) return {};
  const std::string before = name.substr(0, name.find_last_not_of('#', last) + 1);
  const std::string after = name.substr(last + 1);
  const fs::path folder = pattern.parent_path();
  std::map<int, fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const std::string other = entry.path().filename().string();
    if (!other.starts_with(before)) continue;
    int number = 0;
    const auto [end, error] = std::from_chars(&other[before.size()], std::to_address(other.end()), number);
    if (error != std::errc() || end != after || number < -kMostNumber || number > kMostNumber) continue;
    if (const auto [known, is_new] = files.emplace(number, folder / other); !is_new)
      throw InputError("{} could mean {} or {}", shown(pattern), shown(known->second), shown(folder / other));
  }
  return files;
}

std::string folded_name(const std::string& name) {
  const std::unique_ptr<uint8_t, void (*)(void*)> result(
      utf8proc_NFKC_Casefold(reinterpret_cast<const uint8_t*>(name.c_str())), std::free);
  // A name need not be UTF-8.
  return result ? reinterpret_cast<const char*>(result.get()) : lower_case(name);
}

bool is_utf16(std::string_view content) { return content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF"); }

std::string as_utf8(std::string content) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (content.starts_with(kByteOrderMark)) content.erase(0, kByteOrderMark.size());
  if (!is_utf16(content)) return content;

  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  // Two bytes become three at most.
  std::string text(content.size() / 2 * 3, '\0');
  char* from = content.data();
  char* to = text.data();
  size_t left = content.size();
  size_t room = text.size();
  iconv(converter.get(), &from, &left, &to, &room);
  if (left > 0) throw InputError("its UTF-16 text is damaged; save it as UTF-8");
  text.resize(text.size() - room);
  return text;
}

}  // namespace kiln
