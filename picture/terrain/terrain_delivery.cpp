#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <set>

#include "core/atomic_file.h"
#include "core/error.h"
#include "picture/bands.h"
#include "picture/delivery.h"
#include "picture/output_paths.h"
#include "picture/terrain/earlier_bake.h"
#include "picture/terrain/product_files.h"
#include "picture/terrain/scatter_files.h"
#include "picture/terrain/staged_folder.h"
#include "scene/terrain/unbounded_roads.h"
#include "shaders/terrain/support/road_design.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// Each file in progress holds two bands, so this bounds the memory whatever the number of threads.
constexpr int64_t kSamplesInFlight = 24 << 20;

fs::path choose_folder(const Destination& destination) {
  if (destination.paths.size() > 1)
    throw InputError("a bake writes to one folder, but -o is given {} times", destination.paths.size());
  if (!destination.paths.empty()) return destination.paths[0];
  // The name of a job called "...json" would be the folder above.
  return destination.job_name == ".." ? "terrain" : destination.job_name;
}

// Nothing is written until every node has been computed, and nothing is replaced until every file has been written.
class TerrainDelivery : public Delivery {
 public:
  TerrainDelivery(const Value& settings, const Destination& destination)
      : bake_(settings),
        destination_(destination),
        folder_(choose_folder(destination)),
        metadata_(job_metadata(destination)) {
    for (const Product& product : bake_.products) std::ranges::move(product.files(), std::back_inserter(names_));
    names_.emplace_back(kPreviewFile);
    names_.emplace_back(kManifestFile);
    StagedFolder::recover(folder_);
    check_folders();
    check_files(EarlierBakes(folder_));
  }

  void receive(const OutputId& output, const Raster& raster) override { rasters_[output] = raster; }

  std::vector<fs::path> finish() override {
    read_ranges();
    check_roads();
    StagedFolder staged(folder_);
    const EarlierBakes earlier(folder_);
    const EarlierBakes::Leftovers leftovers = earlier.leftovers(bake_, names_, destination_);
    kept_.clear();
    // Every job in a folder writes the last two names, so those alone hold no job back.
    find_newer_work(std::span(names_).first(names_.size() - 2));
    find_newer_work(leftovers.stale);
    if (!kept_.empty()) {
      find_newer_work(std::span(names_).last(2));
      return {};
    }

    write_files(staged.path(), leftovers.manifests);
    std::vector<std::string> written;
    // The user may have saved a file there since the job began.
    for (const std::string& name : check_files(earlier)) written.push_back(back_up(name, staged.path()));
    written.insert(written.end(), names_.begin(), names_.end());
    staged.commit(written, leftovers.stale, destination_.submitted);
    std::vector<fs::path> files;
    files.reserve(written.size());
    for (const std::string& name : written) files.push_back(folder_ / name);
    return files;
  }

  std::vector<fs::path> kept() const override { return kept_; }
  std::vector<std::string> warnings() const override { return warnings_; }

  WorkDate date_as_newest() override {
    std::vector<fs::path> files;
    files.reserve(names_.size());
    for (const std::string& name : names_) files.push_back(folder_ / name);
    return destination_.date_after(files);
  }

 private:
  void check_folders() const {
    std::set<fs::path> folders;
    for (const std::string& name : names_) {
      if (folders.insert(fs::path(name).parent_path()).second) check_folder_is_writable(folder_ / name);
    }
  }

  // Returns those that must be backed up.
  std::vector<std::string> check_files(const EarlierBakes& earlier) const {
    for (const std::string& name : names_) check_can_replace(folder_ / name, destination_.inputs);
    return earlier.check_can_replace(names_, destination_.force);
  }

  std::string back_up(const std::string& name, const fs::path& staged) const {
    std::string copy = name + ".bak";
    for (int number = 2; fs::exists(fs::symlink_status(folder_ / copy)); ++number)
      copy = fmt::format("{}.bak{}", name, number);
    std::error_code failure;
    if (fs::copy_file(folder_ / name, staged / copy, failure); failure)
      throw Error("{}: cannot write: {}", (folder_ / copy).string(), failure.message());
    return copy;
  }

  void find_newer_work(std::span<const std::string> names) {
    for (const std::string& name : names) {
      if (destination_.holds_newer_work(folder_ / name)) kept_.push_back(folder_ / name);
    }
  }

  void write_files(const fs::path& folder, const std::vector<ManifestBake>& other_bakes) const try {
    write_maps(folder);
    for (const Product& product : bake_.products) {
      if (product.is_mesh()) write_meshes(product, folder);
      if (product.is_scattered()) ScatterFile(bake_, product, rasters_).write(folder);
      if (product.content == ProductContent::kLines) write_lines(product, raster(product.output_id()), bake_, folder);
    }
    Checksums checksums = checksums_of(folder, std::span(names_).first(names_.size() - 1));
    AtomicFile manifest(folder / kManifestFile);
    manifest.append(manifest_text(bake_, ranges_, metadata_, std::move(checksums), other_bakes));
    manifest.commit();
  } catch (const Error& error) {
    // The user knows a file by the name that it was to have.
    const std::string_view message = error.what();
    if (!message.starts_with(folder.string() + "/")) throw;
    throw Error("{}", (folder_ / message.substr(folder.string().size() + 1)).string());
  }

  const Raster& raster(const OutputId& output) const {
    const auto found = rasters_.find(output);
    if (found == rasters_.end()) throw Error("the bake's result \"{}\" has not arrived", output.name());
    return found->second;
  }

  void read_ranges() {
    for (const NodePort port : bake_.measured_nodes()) {
      const Image cell = raster(range_output(port)).read({0, 0, 1, 1});
      ranges_[port] = {cell.at(0, 0, 0), cell.at(1, 0, 0)};
    }
  }

  void check_roads() {
    warnings_.clear();
    for (const Product& road : unbounded_roads(bake_.graph)) {
      const auto list = rasters_.find(road.output_id());
      if (list == rasters_.end()) continue;
      const GraphNode& node = bake_.graph[road.sources[0]];
      const std::optional<std::string> warning =
          earthworks_warning(unpack_lines(list->second.read(list->second.tiling.rect(0))), node.name, node.parameters);
      if (warning) warnings_.push_back(*warning);
    }
  }

  void write_map(const MapFile& file) const {
    switch (file.product.format) {
      case TerrainFormat::kRaw:
        write_raw_map(file);
        break;
      case TerrainFormat::kExr:
        write_exr_map(file);
        break;
      case TerrainFormat::kGeoTiff:
        write_geotiff_map(file, bake_);
        break;
      default:
        write_png_map(file);
    }
  }

  void write_maps(const fs::path& folder) const {
    const Product picture{.content = ProductContent::kColors};
    const Raster& preview = raster({OutputKind::kPreview});
    std::vector<MapFile> batch{{picture, preview, Rect::of(preview.size()), folder / kPreviewFile, metadata_}};
    int64_t samples = 0;
    const auto write_batch = [&] {
      tbb::parallel_for_each(batch, [&](const MapFile& file) { write_map(file); });
      batch.clear();
      samples = 0;
    };
    for (const Product& product : bake_.products) {
      if (product.is_mesh() || product.is_scattered() || product.content == ProductContent::kLines) continue;
      const int channels =
          std::max(static_cast<int>(product.sources.size()), product.content == ProductContent::kNumbers ? 1 : 3);
      for (int tile = 0; tile < product.tiling.count(); ++tile) {
        const Rect rect = product.tiling.rect(tile);
        const int64_t band = int64_t{std::max(rect.width, kBandRows)} * kBandRows * channels;
        if (samples + band > kSamplesInFlight) write_batch();
        samples += band;
        batch.push_back({product, raster(product.output_id()), rect, folder / product.file(tile), metadata_,
                         encoded_range(product, ranges_).value_or(glm::dvec2())});
      }
    }
    write_batch();
  }

  void write_meshes(const Product& product, const fs::path& folder) const {
    const int count = product.tiling.count();
    const auto at_once =
        static_cast<int>(std::clamp<int64_t>(kSamplesInFlight / product.tiling.rect(0).size().area(), 1, count));
    for (int first = 0; first < count; first += at_once) {
      tbb::parallel_for(first, std::min(first + at_once, count), [&](int tile) {
        write_mesh_tile(product, tile, raster(product.output_id()), bake_.grid, folder);
      });
    }
  }

  TerrainBake bake_;
  Destination destination_;
  fs::path folder_;
  Metadata metadata_;
  // The preview's and the manifest's are the last.
  std::vector<std::string> names_;
  std::vector<fs::path> kept_;
  std::vector<std::string> warnings_;
  std::map<OutputId, Raster> rasters_;
  NodeRanges ranges_;
};

}  // namespace

std::unique_ptr<Delivery> open_terrain_delivery(const Value& settings, const Destination& destination) {
  return std::make_unique<TerrainDelivery>(settings, destination);
}

}  // namespace kiln
