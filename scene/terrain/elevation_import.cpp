#include "scene/terrain/elevation_import.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <atomic>

#include "core/error.h"
#include "core/lower_case.h"
#include "scene/terrain/ascii_grid.h"
#include "scene/terrain/stored_heights.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/terrain/support/shared_kernels.h"
#include "shaders/terrain/support/voids.h"

namespace kiln {
namespace {

std::unique_ptr<ElevationFile> open_by_extension(const std::filesystem::path& path, const Value& node) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".tif" || extension == ".tiff") return open_with_gdal(path, "GTiff", node);
  if (extension == ".hgt") return open_with_gdal(path, "SRTMHGT", node);
  if (extension == ".asc") return open_ascii_grid(path, node);
  if (extension == ".png") return open_with_gdal(path, "PNG", node);
  if (extension == ".exr") return open_exr_elevation(path);
  if (extension == ".r16" || extension == ".raw") return open_raw_elevation(path, node);
  throw InputError("the name must end in .tif, .hgt, .asc, .png, .exr, .r16 or .raw");
}

// Measuring the heights while they are at hand saves the farm from reading them all again.
Image range_tile(std::span<const glm::vec2> ranges) {
  Image cell({0, 0, 1, 1}, 2);
  cell.at(0, 0, 0) = std::ranges::min(ranges, {}, [](glm::vec2 range) { return range.x; }).x;
  cell.at(1, 0, 0) = std::ranges::max(ranges, {}, [](glm::vec2 range) { return range.y; }).y;
  return cell;
}

}  // namespace

std::unique_ptr<ElevationFile> open_elevation(const std::filesystem::path& path, const Value& node) {
  // This also keeps out the names of GDAL's virtual and network file systems.
  std::error_code failure;
  if (!std::filesystem::is_regular_file(path, failure)) {
    throw InputError("cannot read it: {}", failure ? failure.message() : "it is not a file");
  }
  if (std::filesystem::is_empty(path, failure)) throw InputError("the file is empty");
  std::unique_ptr<ElevationFile> file = open_by_extension(std::filesystem::absolute(path), node);
  const Size size = file->size;
  if (std::min(size.width, size.height) < 2 || std::max(size.width, size.height) > kMaxTerrainSide) {
    throw InputError("it has {} x {} samples, but each side must have from 2 to {}", size.width, size.height,
                     kMaxTerrainSide);
  }
  file->check_whole();
  if (node.has("range")) {
    if (!file->white) throw InputError("the file holds heights already, so \"range\" does not apply");
    const glm::dvec2 range = precise_pair(node["range"]);
    file->scale = (range.y - range.x) / *file->white;
    file->offset = range.x;
  } else if (file->needs_range) {
    throw InputError(
        "the file has no scale; give the node a \"range\", the heights of black and white in metres, such as [0, "
        "1000]");
  }
  if (node.has("nodata")) file->nodata = node["nodata"].precise_number();
  file->south_first |= node["south_first"].boolean();
  return file;
}

Value import_elevation(ElevationFile& file, BlobSink& blobs) {
  const Tiling tiling{file.size, {kImportTileSide, kImportTileSide}};
  const size_t width = file.size.width;
  std::vector<Value> tiles(tiling.count());
  std::vector<glm::vec2> ranges(tiling.count());
  std::atomic<int64_t> voids = 0;
  const StoredHeights meaning{file.scale, file.offset, static_cast<float>(file.nodata.value_or(kVoidHeight))};
  const auto convert = KILN_WIDE(active_isa(), convert_heights);

  // Bands are taken in the file's order, since some formats cannot seek.
  const auto first_tile = [&](int band) {
    return (file.south_first ? tiling.rows() - 1 - band : band) * tiling.columns();
  };
  const auto read_band = [&](int band, std::vector<float>& stored) {
    if (band == tiling.rows()) return;
    const Rect rect = tiling.rect(first_tile(band));
    stored.resize(width * rect.height + Image::kSpareCells);
    file.read_rows(file.south_first ? file.size.height - rect.bottom() : rect.y, rect.height, stored.data());
  };
  const auto store_tile = [&](int index, const std::vector<float>& stored) {
    const Rect rect = tiling.rect(index);
    Image tile(rect, 1);
    int gaps = 0;
    for (int y = 0; y < rect.height; ++y) {
      const size_t row = file.south_first ? rect.height - 1 - y : y;
      gaps += convert(meaning, &stored[row * width + rect.x], rect.width, tile.cell(0, rect.x, rect.y + y));
    }
    ranges[index] = KILN_WIDE(active_isa(), range_of)(tile, rect, 0, 0);
    voids += gaps;
    tiles[index] = blobs.put(tile.encode()).hex();
  };

  std::vector<float> current;
  std::vector<float> next;
  read_band(0, current);
  for (int band = 0; band < tiling.rows(); ++band) {
    const int first = first_tile(band);
    tbb::parallel_invoke(
        [&] { tbb::parallel_for(first, first + tiling.columns(), [&](int index) { store_tile(index, current); }); },
        [&] { read_band(band + 1, next); });
    current.swap(next);
  }
  if (voids == file.size.area()) throw InputError("every cell is marked as having no data");
  return Value::object({{"size", pair_of(file.size)},
                        {"voids", voids > 0},
                        {"tiles", Value::list(tiles)},
                        {"range", voids > 0 ? Value() : blobs.put(range_tile(ranges).encode()).hex()}});
}

}  // namespace kiln
