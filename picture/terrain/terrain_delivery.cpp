#include "picture/terrain/terrain_delivery.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <set>

#include "core/atomic_file.h"
#include "core/error.h"
#include "picture/bands.h"
#include "picture/output_paths.h"
#include "picture/terrain/manifest.h"
#include "picture/terrain/map_files.h"
#include "picture/terrain/mesh_files.h"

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

// Folders are made only when there is something to put in them, so this tries the nearest that exists.
void check_can_create(fs::path path) {
  std::error_code ignored;
  while (!fs::exists(path.parent_path(), ignored) && path.parent_path() != path) path = path.parent_path();
  if (!fs::is_directory(path.parent_path(), ignored))
    throw InputError("{}: cannot write: it is not a folder", path.parent_path().string());
  check_folder_is_writable(path);
}

// Nothing is written until the whole bake has succeeded, so a failed one leaves the last one's files as they were.
class TerrainDelivery : public Delivery {
 public:
  TerrainDelivery(const Value& settings, const Destination& destination)
      : bake_(settings), folder_(choose_folder(destination)) {
    for (const Product& product : bake_.products) {
      for (const std::string& file : product.files()) files_.push_back(folder_ / file);
    }
    files_.push_back(folder_ / kPreviewFile);
    files_.push_back(folder_ / kManifestFile);
    for (const fs::path& file : files_) {
      if (folders_.insert(fs::absolute(file).parent_path()).second) check_can_create(fs::absolute(file));
      check_can_replace(file, destination.inputs);
    }
  }

  void receive(const std::string& output, const Raster& raster) override { rasters_[output] = raster; }

  std::vector<fs::path> finish() override {
    for (const fs::path& folder : folders_) {
      std::error_code failure;
      fs::create_directories(folder, failure);
      if (failure) throw Error("{}: cannot make the folder: {}", folder.string(), failure.message());
    }
    read_ranges();
    write_maps();
    for (const Product& product : bake_.products) {
      if (product.is_mesh()) write_meshes(product);
    }
    AtomicFile manifest(folder_ / kManifestFile);
    manifest.append(manifest_text(bake_, ranges_));
    manifest.commit();
    return files_;
  }

 private:
  const Raster& raster(const std::string& output) const {
    const auto found = rasters_.find(output);
    if (found == rasters_.end()) throw Error("the bake's result \"{}\" has not arrived", output);
    return found->second;
  }

  void read_ranges() {
    for (const NodePort port : bake_.measured_nodes()) {
      const Image cell = raster(range_output(port)).read({0, 0, 1, 1});
      ranges_[port] = {cell.at(0, 0, 0), cell.at(1, 0, 0)};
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

  void write_maps() const {
    const Product picture{.content = ProductContent::kColors};
    const Raster& preview = raster(std::string(kPreviewOutput));
    std::vector<MapFile> batch{{picture, preview, Rect::of(preview.size()), folder_ / kPreviewFile}};
    int64_t samples = 0;
    const auto write_batch = [&] {
      tbb::parallel_for_each(batch, [&](const MapFile& file) { write_map(file); });
      batch.clear();
      samples = 0;
    };
    for (const Product& product : bake_.products) {
      if (product.is_mesh()) continue;
      const int channels =
          std::max(static_cast<int>(product.sources.size()), product.content == ProductContent::kNumbers ? 1 : 3);
      for (int tile = 0; tile < product.tiling.count(); ++tile) {
        const Rect rect = product.tiling.rect(tile);
        const int64_t band = int64_t{std::max(rect.width, kBandRows)} * kBandRows * channels;
        if (samples + band > kSamplesInFlight) write_batch();
        samples += band;
        batch.push_back({product, raster(product.key()), rect, folder_ / product.file(tile),
                         encoded_range(product, ranges_).value_or(glm::dvec2())});
      }
    }
    write_batch();
  }

  void write_meshes(const Product& product) const {
    const int count = product.tiling.count();
    const auto at_once =
        static_cast<int>(std::clamp<int64_t>(kSamplesInFlight / product.tiling.rect(0).size().area(), 1, count));
    for (int first = 0; first < count; first += at_once) {
      tbb::parallel_for(first, std::min(first + at_once, count),
                        [&](int tile) { write_mesh_tile(product, tile, raster(product.key()), bake_.grid, folder_); });
    }
  }

  TerrainBake bake_;
  fs::path folder_;
  std::vector<fs::path> files_;
  std::set<fs::path> folders_;
  std::map<std::string, Raster> rasters_;
  NodeRanges ranges_;
};

}  // namespace

std::unique_ptr<Delivery> open_terrain_delivery(const Value& settings, const Destination& destination) {
  return std::make_unique<TerrainDelivery>(settings, destination);
}

}  // namespace kiln
