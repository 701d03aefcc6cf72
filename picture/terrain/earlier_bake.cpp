#include "picture/terrain/earlier_bake.h"

#include <isa-l/crc.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "core/error.h"
#include "core/read_file.h"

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

// A link is the user's own work.
bool is_in_use(const fs::path& path, const Destination& destination) {
  std::error_code ignored;
  return fs::is_symlink(path) || std::ranges::any_of(destination.inputs, [&](const fs::path& input) {
           return fs::equivalent(path, input, ignored);
         });
}

// The name that a manifest's entry would have with one tile and one level of detail.
std::string untiled_name(const ManifestOutput& entry) {
  if (entry.files.empty()) return {};
  const fs::path file = entry.files.front();
  std::string stem = fs::path(file).replace_extension();
  const int suffixes =
      (entry.is_tiled ? 2 : 0) + (entry.is_mesh && entry.files.size() > 1 && stem.ends_with("_lod0") ? 1 : 0);
  for (int count = 0; count < suffixes; ++count) stem = stem.substr(0, stem.rfind('_'));
  return stem + file.extension().string();
}

// Decides which entries of earlier manifests a new bake takes the place of.
class Replacement {
 public:
  Replacement(const TerrainBake& bake, std::span<const std::string> names, std::string job)
      : job_(std::move(job)), files_(names.begin(), names.end()) {
    for (const Product& product : bake.products) {
      outputs_.insert(product.output_name);
      untiled_names_.insert(product.stem + product.extension);
    }
  }

  bool writes(const std::string& name) const { return files_.contains(name); }

  // A job that is run with all its outputs renamed is making a series, such as neighbouring maps.
  bool replaces_bake(const ManifestBake& manifest) const {
    const auto is_written_again = [&](const ManifestOutput& entry) {
      return entry.name && outputs_.contains(*entry.name);
    };
    return manifest.job == job_ && std::ranges::any_of(manifest.outputs, is_written_again);
  }

  // Part of a set of tiles is of no use. Version 0.2 recorded neither the job nor the output.
  bool replaces_entry(const ManifestOutput& entry) const {
    return std::ranges::any_of(entry.files, [&](const std::string& file) { return writes(file); }) ||
           (!entry.name && untiled_names_.contains(untiled_name(entry)));
  }

 private:
  std::string job_;
  std::set<std::string> files_;
  std::set<std::string> outputs_;
  std::set<std::string> untiled_names_;
};

}  // namespace

Checksums checksums_of(const fs::path& folder, std::span<const std::string> names) {
  Checksums checksums;
  for (const std::string& name : names) checksums[name];
  tbb::parallel_for_each(checksums, [&](auto& file) { file.second = checksum_of(folder / file.first); });
  return checksums;
}

EarlierBakes::EarlierBakes(fs::path folder) : folder_(std::move(folder)) {
  try {
    read_manifest();
  } catch (const Error&) {
    // It is another program's.
    manifests_.clear();
    files_.clear();
  }
}

void EarlierBakes::read_manifest() {
  constexpr uintmax_t kLargestManifest = 64 << 20;
  const fs::path path = folder_ / kManifestFile;
  if (!is_file(path) || fs::file_size(path) > kLargestManifest) return;
  const Manifest last = parse_manifest(read_file(path));
  manifests_ = last.bakes;
  const auto add = [&, written = fs::last_write_time(path)](const std::string& name, const std::string& checksum) {
    if (!stays_in_folder(name) || !is_file(folder_ / name)) return;
    if (!checksum.empty() || fs::last_write_time(folder_ / name) <= written) files_[name] = checksum;
  };
  for (const ManifestBake& manifest : manifests_) {
    for (const ManifestOutput& entry : manifest.outputs) {
      for (size_t index = 0; index < entry.files.size(); ++index) add(entry.files[index], entry.checksums[index]);
    }
  }
  add(std::string(kPreviewFile), last.preview_checksum);
  add(std::string(kManifestFile), {});
}

std::vector<std::string> EarlierBakes::unchanged(const std::vector<std::string>& names) const {
  std::vector<std::string> same;
  for (const auto& [name, checksum] : checksums_of(folder_, names)) {
    if (files_.at(name).empty() || files_.at(name) == checksum) same.push_back(name);
  }
  return same;
}

std::vector<std::string> EarlierBakes::check_can_replace(std::span<const std::string> names, bool force) const {
  std::vector<std::string> listed;
  std::vector<std::string> unlisted;
  for (const std::string& name : names) {
    const fs::path path = folder_ / name;
    if (!is_file(path) || fs::is_empty(path)) continue;
    if (manifests_.empty()) {
      throw InputError(
          "{}: no earlier bake in that folder wrote this file; move it away, or choose another folder with -o",
          shown(path));
    }
    (files_.contains(name) ? listed : unlisted).push_back(name);
  }
  if (force) return unlisted;
  const std::vector<std::string> same = unchanged(listed);
  for (const std::string& name : listed) {
    if (std::ranges::binary_search(same, name)) continue;
    throw InputError(
        "{}: this file has been changed since it was baked; move it away, or choose another folder with -o",
        shown(folder_ / name));
  }
  return unlisted;
}

ManifestOutput EarlierBakes::with_files(ManifestOutput entry, const std::vector<std::string>& names) const {
  entry.files = names;
  entry.checksums.clear();
  for (const std::string& name : names)
    entry.checksums.push_back(files_.at(name).empty() ? checksum_of(folder_ / name) : files_.at(name));
  return entry;
}

EarlierBakes::Leftovers EarlierBakes::leftovers(const TerrainBake& bake, std::span<const std::string> names,
                                                const Destination& destination) const {
  const Replacement replacement(bake, names, destination.job_file);
  Leftovers left;
  for (const ManifestBake& manifest : manifests_) {
    const bool is_replaced = replacement.replaces_bake(manifest);
    std::vector<ManifestOutput> entries;
    for (const ManifestOutput& entry : manifest.outputs) {
      const bool is_stale = is_replaced || replacement.replaces_entry(entry);
      std::vector<std::string> staying;
      for (const std::string& name : entry.files) {
        if (replacement.writes(name) || !files_.contains(name)) continue;
        (is_stale && !is_in_use(folder_ / name, destination) ? left.stale : staying).push_back(name);
      }
      if (!staying.empty()) entries.push_back(with_files(entry, staying));
    }
    if (!entries.empty()) left.manifests.push_back({manifest.job, entries, manifest.whole});
  }
  left.stale = unchanged(left.stale);
  return left;
}

}  // namespace kiln
