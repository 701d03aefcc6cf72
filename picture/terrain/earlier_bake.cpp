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
std::string untiled_name(const Value& entry) {
  const std::vector<Value> files = entry["files"].items();
  if (files.empty()) return {};
  const fs::path file = files.front().text();
  std::string stem = fs::path(file).replace_extension();
  const int suffixes = (entry.has("tiles") ? 2 : 0) +
                       (entry["content"] == "mesh" && files.size() > 1 && stem.ends_with("_lod0") ? 1 : 0);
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
  bool replaces_bake(const Value& manifest) const {
    const auto is_written_again = [&](const Value& entry) {
      return entry["output"].is_text() && outputs_.contains(entry["output"].text());
    };
    return manifest["job"] == job_ && std::ranges::any_of(manifest["outputs"].items(), is_written_again);
  }

  // Part of a set of tiles is of no use. Version 0.2 recorded neither the job nor the output.
  bool replaces_entry(const Value& entry) const {
    return std::ranges::any_of(entry["files"].items(), [&](const Value& file) { return writes(file.text()); }) ||
           (!entry.has("output") && untiled_names_.contains(untiled_name(entry)));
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
  const Value last = Value::parse(read_file(path));
  for (const char* key : {"version", "size", "extent", "spacing", "origin", "seed", "outputs"}) {
    if (!last.has(key)) return;
  }
  manifests_ = last["other_bakes"].items();
  manifests_.push_back(last.with("other_bakes", {}).with("preview_checksum", {}));
  const auto add = [&, written = fs::last_write_time(path)](const std::string& name, const Value& checksum) {
    if (!stays_in_folder(name) || !is_file(folder_ / name)) return;
    if (!checksum.is_null()) {
      files_[name] = checksum.text();
    } else if (fs::last_write_time(folder_ / name) <= written) {
      files_[name].clear();
    }
  };
  for (const Value& manifest : manifests_) {
    for (const Value& entry : manifest["outputs"].items()) {
      const std::vector<Value> names = entry["files"].items();
      std::vector<Value> checksums = entry["checksums"].items();
      checksums.resize(names.size());
      for (size_t index = 0; index < names.size(); ++index) add(names[index].text(), checksums[index]);
    }
  }
  add(std::string(kPreviewFile), last["preview_checksum"]);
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

Value EarlierBakes::with_files(const Value& entry, const std::vector<std::string>& names) const {
  std::vector<Value> checksums;
  checksums.reserve(names.size());
  for (const std::string& name : names)
    checksums.emplace_back(files_.at(name).empty() ? checksum_of(folder_ / name) : files_.at(name));
  return entry.with("files", Value::list(std::vector<Value>(names.begin(), names.end())))
      .with("checksums", Value::list(checksums));
}

EarlierBakes::Leftovers EarlierBakes::leftovers(const TerrainBake& bake, std::span<const std::string> names,
                                                const Destination& destination) const {
  const Replacement replacement(bake, names, destination.job_file);
  Leftovers left;
  for (const Value& manifest : manifests_) {
    const bool is_replaced = replacement.replaces_bake(manifest);
    std::vector<Value> entries;
    for (const Value& entry : manifest["outputs"].items()) {
      const bool is_stale = is_replaced || replacement.replaces_entry(entry);
      std::vector<std::string> staying;
      for (const Value& file : entry["files"].items()) {
        const std::string& name = file.text();
        if (replacement.writes(name) || !files_.contains(name)) continue;
        (is_stale && !is_in_use(folder_ / name, destination) ? left.stale : staying).push_back(name);
      }
      if (!staying.empty()) entries.push_back(with_files(entry, staying));
    }
    if (!entries.empty()) left.manifests.push_back(manifest.with("outputs", Value::list(entries)));
  }
  left.stale = unchanged(left.stale);
  return left;
}

}  // namespace kiln
