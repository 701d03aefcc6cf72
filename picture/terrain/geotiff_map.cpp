#include <algorithm>
#include <array>
#include <cstring>

#include "core/atomic_file.h"
#include "core/error.h"
#include "image_io/gdal_library.h"
#include "picture/terrain/product_files.h"
#include "picture/terrain/quantize.h"

namespace kiln {
namespace {

constexpr int kBlockSide = 256;

// Says that the cells are in metres, and nothing about where on Earth they lie.
constexpr const char* kLocalSystem = R"(LOCAL_CS["Kiln",UNIT["metre",1]])";

// GDAL's affine transform, from the column and row of a cell's corner to coordinates.
std::array<double, 6> transform_of(const TerrainBake& bake, const Rect& rect) {
  const MapGrid& grid = bake.grid;
  glm::dvec2 across(grid.spacing().x, 0);
  glm::dvec2 down(0, -grid.spacing().y);
  glm::dvec2 first_sample(grid.origin.x, -grid.origin.y);
  if (const auto& imported = bake.georeference) {
    const auto vector = [&](int term) { return glm::dvec2(imported->transform[term], imported->transform[term + 3]); };
    const glm::dvec2 cells = glm::dvec2(imported->size.width, imported->size.height) - 1.0;
    first_sample = vector(0) + (vector(1) + vector(2)) / 2.0;
    across = vector(1) * (cells.x / (grid.size.width - 1));
    down = vector(2) * (cells.y / (grid.size.height - 1));
  }
  const glm::dvec2 corner = first_sample + across * (rect.x - 0.5) + down * (rect.y - 0.5);
  return {corner.x, across.x, down.x, corner.y, across.y, down.y};
}

void check(const MapFile& file, bool succeeded) {
  if (!succeeded) throw Error("{}: cannot write: {}", file.path.string(), gdal_failure());
}

template <class Sample>
void write_blocks(const MapFile& file, GDALRasterBandH plane, AtomicFile& out) {
  const auto write_block = KILN_GDAL(GDALWriteBlock);
  std::vector<Sample> block(size_t{kBlockSide} * kBlockSide);
  const Tiling blocks{file.rect.size(), {kBlockSide, kBlockSide}};
  for (int index = 0; index < blocks.count(); ++index) {
    const Rect own = blocks.rect(index);
    const Rect rect{file.rect.x + own.x, file.rect.y + own.y, own.width, own.height};
    const Image part = file.raster.read(rect);
    if (rect.size().area() < std::ssize(block)) std::ranges::fill(block, 0);
    for (int row = 0; row < rect.height; ++row) {
      const std::span values(part.cell(0, rect.x, rect.y + row), rect.width);
      if constexpr (std::is_same_v<Sample, float>) {
        std::memcpy(&block[row * kBlockSide], values.data(), values.size_bytes());
      } else {
        quantize_numbers(values, file.range, &block[row * kBlockSide]);
      }
    }
    check(file, write_block(plane, own.x / kBlockSide, own.y / kBlockSide, block.data()) == CE_None);
    out.write_back();
  }
}

}  // namespace

void write_geotiff_map(const MapFile& file, const TerrainBake& bake) {
  constexpr std::array kTypes{GDT_Float32, GDT_Byte, GDT_UInt16};
  const GDALDataType type = kTypes.at(file.product.bits / 8);
  // An absolute path is never one of GDAL's prefixed names.
  AtomicFile out(std::filesystem::absolute(file.path));
  const std::string width = fmt::format("BLOCKXSIZE={}", kBlockSide);
  const std::string height = fmt::format("BLOCKYSIZE={}", kBlockSide);
  const std::array<const char*, 4> options{"TILED=YES", width.c_str(), height.c_str(), nullptr};
  GdalDataset dataset(KILN_GDAL(GDALCreate)(KILN_GDAL(GDALGetDriverByName)("GTiff"), out.temporary_path().c_str(),
                                            file.rect.width, file.rect.height, 1, type,
                                            const_cast<char**>(options.data())));
  check(file, dataset != nullptr);

  const char* system = bake.georeference ? bake.georeference->wkt.c_str() : kLocalSystem;
  check(file, KILN_GDAL(GDALSetGeoTransform)(dataset.get(), transform_of(bake, file.rect).data()) == CE_None);
  check(file, KILN_GDAL(GDALSetProjection)(dataset.get(), system) == CE_None);

  for (const auto& [key, value] : file.metadata) {
    const char* tag = key == "Software" ? "TIFFTAG_SOFTWARE" : key.c_str();
    check(file, KILN_GDAL(GDALSetMetadataItem)(dataset.get(), tag, value.c_str(), nullptr) == CE_None);
  }

  GDALRasterBandH plane = KILN_GDAL(GDALGetRasterBand)(dataset.get(), 1);
  // Over coordinates in feet, heights would be taken for feet too.
  if (file.product.sources.front() == bake.height) check(file, KILN_GDAL(GDALSetRasterUnitType)(plane, "m") == CE_None);
  if (type == GDT_Float32) {
    write_blocks<float>(file, plane, out);
  } else {
    // Readers that honour these get the values back.
    const double white = (1 << file.product.bits) - 1;
    check(file, KILN_GDAL(GDALSetRasterScale)(plane, (file.range.y - file.range.x) / white) == CE_None);
    check(file, KILN_GDAL(GDALSetRasterOffset)(plane, file.range.x) == CE_None);
    (type == GDT_Byte ? write_blocks<uint8_t> : write_blocks<uint16_t>)(file, plane, out);
  }
  KILN_GDAL(CPLErrorReset)();
  dataset.reset();
  check(file, KILN_GDAL(CPLGetLastErrorType)() < CE_Failure);
  out.commit();
}

}  // namespace kiln
