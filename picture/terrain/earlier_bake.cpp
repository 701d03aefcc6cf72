#include "picture/terrain/earlier_bake.h"

#include <isa-l/crc.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "core/error.h"
#include "scene/input/files.h"
#include "scene/terrain/products.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::string checksum_of(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string piece(size_t{1} << 17, '\0');
  int64_t size = 0;
  uint32_t crc = 0;
  for (; stream.read(piece.data(), std::ssize(piece)).gcount() > 0; size += stream.gcount())
    crc = crc32_gzip_refl(crc, reinterpret_cast<const uint8_t*>(piece.data()), stream.gcount());
  return fmt::format("{} {:08x}", size, crc);
}

// Empty unless Kiln wrote the manifest.
Checksums listed_files(const fs::path& path) try {
  constexpr uintmax_t kLargestManifest = 64 << 20;
  if (!is_file(path) || fs::file_size(path) > kLargestManifest) return {};
  const Value manifest = Value::parse(read_file(path));
  for (const char* key : {"version", "size", "extent", "spacing", "origin", "seed", "outputs"}) {
    if (!manifest.has(key)) return {};
  }
  Checksums files{{std::string(kManifestFile), ""}, {std::string(kPreviewFile), ""}};
  for (const Value& output : manifest["outputs"].items()) {
    const std::vector<Value> names = output["files"].items();
    const std::vector<Value> checksums = output["checksums"].items();
    for (size_t index = 0; index < names.size(); ++index)
      files[names[index].text()] = index < checksums.size() ? checksums[index].text() : "";
  }
  for (const auto& [name, checksum] : manifest["other_files"].entries()) files[name] = checksum.text();
  std::erase_if(files, [](const auto& file) { return !stays_in_folder(file.first); });
  return files;
} catch (const Error&) {
  return {};
}

}  // namespace

Checksums checksums_of(const fs::path& folder, std::span<const std::string> names) {
  Checksums checksums;
  for (const std::string& name : names) checksums[name];
  tbb::parallel_for_each(checksums, [&](auto& file) { file.second = checksum_of(folder / file.first); });
  return checksums;
}

EarlierBake::EarlierBake(fs::path folder) : folder_(std::move(folder)), files_(listed_files(folder_ / kManifestFile)) {}

std::vector<std::string> EarlierBake::unchanged(const std::vector<std::string>& names) const {
  std::vector<std::string> same;
  for (const auto& [name, checksum] : checksums_of(folder_, names)) {
    if (files_.at(name).empty() || files_.at(name) == checksum) same.push_back(name);
  }
  return same;
}

void EarlierBake::check_can_replace(std::span<const std::string> names, bool force) const {
  std::vector<std::string> listed;
  for (const std::string& name : names) {
    const fs::path path = folder_ / name;
    if (!is_file(path) || fs::is_empty(path)) continue;
    if (!files_.contains(name)) {
      throw InputError(
          "{}: no earlier bake in that folder wrote this file; move it away, or choose another folder with -o",
          shown(path));
    }
    listed.push_back(name);
  }
  if (force) return;
  const std::vector<std::string> same = unchanged(listed);
  for (const std::string& name : listed) {
    if (std::ranges::binary_search(same, name)) continue;
    throw InputError(
        "{}: this file has been changed since it was baked; move it away, or choose another folder with -o",
        shown(folder_ / name));
  }
}

std::vector<std::string> EarlierBake::files_besides(std::span<const std::string> names) const {
  const std::set<std::string_view> wanted(names.begin(), names.end());
  std::vector<std::string> others;
  for (const auto& [name, checksum] : files_) {
    const fs::path path = folder_ / name;
    // A link is the user's own work.
    if (wanted.contains(name) || !is_file(path) || fs::is_symlink(path)) continue;
    if (!checksum.empty() || fs::last_write_time(path) <= fs::last_write_time(folder_ / kManifestFile))
      others.push_back(name);
  }
  return unchanged(others);
}

}  // namespace kiln
