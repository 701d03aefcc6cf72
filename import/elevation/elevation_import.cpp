#include "import/elevation/elevation_import.h"

#include <cpl_string.h>
#include <gdalwarper.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>

#include "core/isa_list.h"
#include "image_io/gdal_library.h"
#include "import/files.h"
#include "scene/stored.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/terrain/support/shared_kernels.h"
#include "shaders/terrain/support/voids.h"

namespace kiln {
namespace {

// Marks a cell that no file has covered yet.
constexpr float kUncovered = std::numeric_limits<float>::max();

// In cells. Samples that are this near to each other count as the same.
constexpr double kLargestShift = 0.01;

void transfer(GDALDatasetH grid, GDALRWFlag direction, const Rect& rect, float* cells) {
  if (KILN_GDAL(GDALRasterIO)(KILN_GDAL(GDALGetRasterBand)(grid, 1), direction, rect.x, rect.y, rect.width, rect.height,
                              cells, rect.width, rect.height, GDT_Float32, 0, 0) != CE_None) {
    throw Error("GDAL cannot hold a grid: {}", gdal_failure());
  }
}

GdalDataset placed_grid(Size size, const Georeference& place) {
  GdalDataset grid = create_gdal_grid(size.width, size.height);
  KILN_GDAL(GDALSetGeoTransform)(grid.get(), place.transform().data());
  return grid;
}

// One file, as it lies on the grid. If its samples fall on the grid's, they are streamed and keep their bits.
class Layer {
 public:
  Layer(HeightReader& reader, std::span<HeightReader> all, const ImportGrid& grid)
      : reader_(reader), all_(all), grid_(grid), rect_(Rect::of(grid.size)), mirrored_(false, grid.south_first) {
    if (!grid.frame) return;
    const ElevationFile& file = reader.file();
    const MapFrame& frame = *grid.frame;
    place_ = *file.georeference;
    if (grid.south_first && place_.steps[1].y < 0) {
      place_.first_sample = place_.coordinates_of({0, file.size.height - 1});
      place_.steps[1] *= -1;
    }
    reprojects_ = !is_same_system(place_.system, frame.place.system);
    const glm::dvec2 last = last_sample(file.size);
    const glm::dmat2 steps = glm::inverse(frame.place.steps) * place_.steps;
    const glm::dvec2 signs = glm::sign(glm::dvec2(steps[0].x, steps[1].y));
    const glm::dvec2 start = glm::round(frame.place.sample_at(place_.first_sample));
    warps_ = reprojects_;
    for (const glm::dvec2 corner : {glm::dvec2(0), {last.x, 0}, {0, last.y}})
      warps_ |=
          glm::distance(frame.place.sample_at(place_.coordinates_of(corner)), start + signs * corner) > kLargestShift;
    mirrored_ = glm::lessThan(signs, glm::dvec2(0));

    const auto [low, high] = frame.bounds_of(place_, file.size);
    ratio_ = frame.cell_ratio(place_, file.size);
    const double margin = warps_ ? ratio_ + 1 : 0;
    const glm::ivec2 first(glm::round(low - margin));
    const glm::ivec2 end(glm::round(high + margin) + 1.0);
    rect_ = Rect::between(first.x, first.y, end.x, end.y);
  }

  bool reads_from_south() const { return !warps_ && mirrored_.y; }
  bool is_whole_grid() const { return !warps_ && rect_ == Rect::of(grid_.size); }

  // Reads whole rows of the layer's own rectangle, the way up that the grid has them.
  void read(const Rect& rows, float* cells) {
    reader_.read_rows(mirrored_.y ? rect_.bottom() - rows.bottom() : rows.y - rect_.y, rows.height, cells);
    const auto row = [&](int y) { return std::span(cells + ptrdiff_t{y} * rows.width, rows.width); };
    for (int y = 0; mirrored_.y && y < rows.height / 2; ++y) std::ranges::swap_ranges(row(y), row(rows.height - 1 - y));
    for (int y = 0; mirrored_.x && y < rows.height; ++y) std::ranges::reverse(row(y));
  }

  void paste(const Rect& band, std::span<float> cells) {
    const Rect shared = rect_.intersection(band);
    if (shared.empty()) {
      source_.reset();
      return;
    }
    const Rect own = warps_ ? shared : Rect{rect_.x, shared.y, rect_.width, shared.height};
    std::vector<float> heights(own.size().area(), kUncovered);
    if (warps_) {
      warp(own, heights.data());
    } else {
      read(own, heights.data());
    }
    for (int y = shared.y; y < shared.bottom(); ++y) {
      for (int x = shared.x; x < shared.right(); ++x) {
        const float height = heights[static_cast<size_t>(y - own.y) * own.width + x - own.x];
        float& cell = cells[static_cast<size_t>(y - band.y) * band.width + x];
        if (cell == kUncovered || (height != kUncovered && height != kVoidHeight)) cell = height;
      }
    }
  }

 private:
  // Where another tile of the same survey lies among this one's samples.
  std::optional<Rect> rect_of_sibling(const ElevationFile& other) const {
    const Georeference& place = *other.georeference;
    const glm::dvec2 start = glm::round(place_.sample_at(place.first_sample));
    for (const glm::dvec2 corner : {glm::dvec2(0), last_sample(other.size)}) {
      if (glm::distance(place_.sample_at(place.coordinates_of(corner)), start + corner) > kLargestShift) return {};
    }
    if (glm::length(start) > 2 * kMaxTerrainSide || !is_same_system(place.system, place_.system)) return {};
    return Rect{static_cast<int>(start.x), static_cast<int>(start.y), other.size.width, other.size.height};
  }

  // The filter would leave a seam at the file's edge, so the source has a border from the tiles around it.
  void load_source() {
    const Rect own = Rect::of(reader_.file().size);
    const int border = static_cast<int>(std::min(3 / std::min(ratio_, 1.0), 1024.0)) + 1;
    std::vector<std::pair<HeightReader*, Rect>> parts;
    Rect whole = own;
    for (HeightReader& other : all_) {
      const std::optional<Rect> rect = &other == &reader_ ? std::nullopt : rect_of_sibling(other.file());
      const Rect shared = rect.value_or(Rect()).intersection(own.grown(border, border));
      if (shared.empty()) continue;
      parts.emplace_back(&other, *rect);
      whole = Rect::between(std::min(whole.x, shared.x), std::min(whole.y, shared.y),
                            std::max(whole.right(), shared.right()), std::max(whole.bottom(), shared.bottom()));
    }
    parts.emplace_back(&reader_, own);
    Georeference place = place_;
    place.first_sample = place_.coordinates_of({whole.x, whole.y});
    source_ = reading(reader_.name(), [&] { return placed_grid(whole.size(), place); });
    if (whole != own) KILN_GDAL(GDALFillRaster)(KILN_GDAL(GDALGetRasterBand)(source_.get(), 1), kVoidHeight, 0);
    for (const auto& [reader, rect] : parts) load_part(*reader, rect, whole);
  }

  // Both rectangles are counted in this file's samples.
  void load_part(HeightReader& reader, const Rect& rect, const Rect& whole) {
    const Rect shared = rect.intersection(whole);
    std::vector<float> rows(static_cast<size_t>(rect.width) * std::min(kImportTileSide, shared.height));
    for (int first = shared.y; first < shared.bottom(); first += kImportTileSide) {
      const int count = std::min(kImportTileSide, shared.bottom() - first);
      reader.read_rows(first - rect.y, count, rows.data());
      for (int row = 0; row < count; ++row) {
        const std::span heights(rows.data() + ptrdiff_t{row} * rect.width + (shared.x - rect.x), shared.width);
        for (const float height : heights) {
          if (height != kVoidHeight) range_ = {std::min(range_.x, height), std::max(range_.y, height)};
        }
        transfer(source_.get(), GF_Write, {shared.x - whole.x, first + row - whole.y, shared.width, 1}, heights.data());
      }
    }
  }

  void warp(const Rect& rect, float* cells) {
    // In cells. GDAL interpolates positions that it can get this near.
    constexpr double kLargestError = 0.01;
    if (!source_) load_source();
    Georeference place = grid_.frame->place;
    place.first_sample = place.coordinates_of({rect.x, rect.y});
    const GdalDataset target = placed_grid(rect.size(), place);
    transfer(target.get(), GF_Write, Rect::of(rect.size()), cells);

    const std::unique_ptr<GDALWarpOptions, void (*)(GDALWarpOptions*)> options(KILN_GDAL(GDALCreateWarpOptions)(),
                                                                               KILN_GDAL(GDALDestroyWarpOptions));
    // GDAL would guess the scale from bounding boxes, and so blur whatever is turned.
    const std::string scale = fmt::format("{}", std::min(ratio_, 1.0));
    for (const auto& [key, value] :
         {std::pair{"XSCALE", scale.c_str()}, {"YSCALE", scale.c_str()}, {"NUM_THREADS", "ALL_CPUS"}})
      options->papszWarpOptions = KILN_GDAL(CSLSetNameValue)(options->papszWarpOptions, key, value);
    const auto run = [&](GDALResampleAlg filter) {
      if (KILN_GDAL(GDALReprojectImage)(source_.get(), reprojects_ ? place_.system.c_str() : nullptr, target.get(),
                                        reprojects_ ? place.system.c_str() : nullptr, filter, 0, kLargestError, nullptr,
                                        nullptr, options.get()) != CE_None) {
        throw InputError("{}: it cannot be laid on the map: {}", reader_.name(), gdal_failure());
      }
    };
    GDALRasterBandH band = KILN_GDAL(GDALGetRasterBand)(source_.get(), 1);
    // The filter skips the file's gaps, which then could not be told from the ground outside it.
    if (grid_.zero_outside) {
      KILN_GDAL(GDALDeleteRasterNoDataValue)(band);
      run(GRA_NearestNeighbour);
    }
    KILN_GDAL(GDALSetRasterNoDataValue)(band, kVoidHeight);
    run(GRA_Cubic);
    transfer(target.get(), GF_Read, Rect::of(rect.size()), cells);
    // The filter overshoots at an edge, which would take a mask outside 0 to 1.
    for (float& cell : std::span(cells, rect.size().area())) {
      if (cell != kUncovered && cell != kVoidHeight) cell = std::min(std::max(cell, range_.x), range_.y);
    }
  }

  HeightReader& reader_;
  std::span<HeightReader> all_;
  const ImportGrid& grid_;
  Georeference place_;
  Rect rect_;
  glm::bvec2 mirrored_;
  bool warps_ = false;
  bool reprojects_ = false;
  double ratio_ = 1;
  // All its heights, while it is being warped.
  GdalDataset source_;
  glm::vec2 range_{std::numeric_limits<float>::max(), std::numeric_limits<float>::lowest()};
};

// Measuring the heights while they are at hand saves the farm from reading them all again.
Image range_tile(std::span<const glm::vec2> ranges) {
  Image cell({0, 0, 1, 1}, 2);
  cell.at(0, 0, 0) = std::ranges::min(ranges, {}, [](glm::vec2 range) { return range.x; }).x;
  cell.at(1, 0, 0) = std::ranges::max(ranges, {}, [](glm::vec2 range) { return range.y; }).y;
  return cell;
}

}  // namespace

Value import_elevation(std::span<HeightReader> files, const ImportGrid& grid, BlobSink& blobs,
                       const std::function<void(const std::string& warning)>& warn) {
  std::vector<Layer> layers;
  layers.reserve(files.size());
  for (HeightReader& file : files) layers.emplace_back(file, files, grid);
  const Tiling tiling{grid.size, {kImportTileSide, kImportTileSide}};
  std::vector<Hash> tiles(tiling.count());
  std::vector<glm::vec2> ranges(tiling.count());
  int64_t uncovered = 0;

  // Bands are taken in the file's order, since some formats cannot seek.
  const auto first_tile = [&](int band) {
    return (layers.front().reads_from_south() ? tiling.rows() - 1 - band : band) * tiling.columns();
  };
  const auto read_band = [&](int band, std::vector<float>& cells) {
    if (band == tiling.rows()) return;
    Rect rows = tiling.rect(first_tile(band));
    rows.width = grid.size.width;
    cells.resize(rows.size().area());
    if (layers.size() == 1 && layers.front().is_whole_grid()) {
      layers.front().read(rows, cells.data());
      return;
    }
    std::ranges::fill(cells, kUncovered);
    for (Layer& layer : layers) layer.paste(rows, cells);
    uncovered += std::ranges::count(cells, kUncovered);
    std::ranges::replace(cells, kUncovered, grid.zero_outside ? 0 : kVoidHeight);
  };
  const auto store_tile = [&](int index, const std::vector<float>& cells) {
    const Rect rect = tiling.rect(index);
    Image tile(rect, 1);
    for (int y = 0; y < rect.height; ++y)
      std::copy_n(&cells[static_cast<size_t>(y) * grid.size.width + rect.x], rect.width,
                  tile.cell(0, rect.x, rect.y + y));
    ranges[index] = KILN_WIDE(active_isa(), range_of)(tile, rect, 0, 0);
    tiles[index] = blobs.put(tile.encode());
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
  const Image range = range_tile(ranges);
  if (range.at(1, 0, 0) == kVoidHeight)
    throw InputError("{}: every cell is transparent, or marked as having no data", files.front().name());
  // Less than this is the rim that files of different cells or systems leave.
  constexpr double kLeastMissing = 0.01;
  const double missing = static_cast<double>(uncovered) / static_cast<double>(grid.size.area());
  if (files.size() > 1 && !grid.zero_outside && missing > kLeastMissing)
    warn(fmt::format("no file covers {:.0f}% of the map, so the ground there is made up", missing * 100));
  const bool voids = range.at(0, 0, 0) == kVoidHeight;
  ImportedGrid imported{.size = grid.size, .has_voids = voids, .tiles = std::move(tiles)};
  if (!voids) imported.range = blobs.put(range.encode());
  return to_stored(imported);
}

}  // namespace kiln
