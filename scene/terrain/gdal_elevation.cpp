#include <ogr_srs_api.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/error.h"
#include "core/lower_case.h"
#include "scene/image/png_chunks.h"
#include "scene/terrain/elevation_file.h"
#include "scene/terrain/gdal_library.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {
namespace {

constexpr double kRadiansInDegree = std::numbers::pi / 180;
// The WGS 84 ellipsoid.
constexpr double kEarthRadius = 6378137;
constexpr double kEarthFlattening = 1 / 298.257223563;
constexpr double kMetresInFoot = 0.3048;
constexpr double kMetresInSurveyFoot = 1200.0 / 3937;

// GDAL's affine transform, from the column and row of a cell's corner to coordinates.
using Transform = std::array<double, 6>;

// East and north, from the ellipsoid's two radii of curvature.
glm::dvec2 metres_per_radian(double latitude, double radius, double flattening) {
  const double eccentricity_squared = flattening * (2 - flattening);
  const double narrowing = 1 - eccentricity_squared * std::sin(latitude) * std::sin(latitude);
  const double prime_vertical = radius / std::sqrt(narrowing);
  return {prime_vertical * std::cos(latitude), prime_vertical * (1 - eccentricity_squared) / narrowing};
}

double metres_in(const std::string& unit) {
  if (unit == "us survey foot" || unit == "us-ft" || unit == "foot_us") return kMetresInSurveyFoot;
  return unit == "ft" || unit == "foot" || unit == "feet" ? kMetresInFoot : 1;
}

class GdalElevation : public ElevationFile {
 public:
  GdalElevation(const std::filesystem::path& path, const char* driver, const Value& node)
      : path_(path), driver_(driver) {
    const std::array<const char*, 2> drivers{driver, nullptr};
    dataset_.reset(
        KILN_GDAL(GDALOpenEx)(path.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, drivers.data(), nullptr, nullptr));
    if (!dataset_ || KILN_GDAL(GDALGetRasterCount)(dataset_.get()) == 0) {
      if (driver_ != "SRTMHGT") throw InputError("cannot read it: {}", gdal_failure());
      throw InputError("an SRTM tile must keep its name, such as N44W072.hgt, and hold 1201 or 3601 samples a side");
    }
    size = {KILN_GDAL(GDALGetRasterXSize)(dataset_.get()), KILN_GDAL(GDALGetRasterYSize)(dataset_.get())};
    band_ = KILN_GDAL(GDALGetRasterBand)(dataset_.get(), 1);
    if (KILN_GDAL(GDALGetRasterColorTable)(band_) != nullptr)
      throw InputError("it has a palette; save it in shades of grey");
    const bool placed = read_placement(node);
    read_value_meaning(driver_ == "PNG" || !placed);
  }

  // Only a GeoTIFF can be read from its end. An SRTM tile's length is its size, and a text grid is counted elsewhere.
  void check_whole() override {
    if (driver_ == "PNG") check_png_chunks(path_);
    if (driver_ != "GTiff") return;
    // GDAL takes memory for a whole block, however little of it the file holds.
    constexpr int64_t kHarmlessCells = int64_t{1} << 24;
    constexpr int64_t kMostCellsInByte = 1024;
    Size block;
    KILN_GDAL(GDALGetBlockSize)(band_, &block.width, &block.height);
    if (block.area() > kHarmlessCells && std::cmp_greater(block.area() / kMostCellsInByte, file_size(path_))) {
      throw InputError("it is damaged or cut short: it is far too small for {} x {} samples", size.width, size.height);
    }
    // A file of one block would be unpacked twice.
    if (block.height >= size.height) return;
    std::vector<float> row(size.width);
    read_band(band_, size.height - 1, 1, row.data());
  }

  void read_rows(int first, int count, float* values) override {
    read_band(band_, first, count, values);
    if (driver_ == "GTiff") apply_mask(first, count, values);
    if (KILN_GDAL(GDALGetRasterColorInterpretation)(band_) != GCI_RedBand ||
        KILN_GDAL(GDALGetRasterCount)(dataset_.get()) < 3)
      return;
    // Grey is often saved as RGB, but the red of real colours is no height. The last row is still at hand.
    std::vector<float> green(size.width);
    read_band(KILN_GDAL(GDALGetRasterBand)(dataset_.get(), 2), first + count - 1, 1, green.data());
    if (!std::equal(green.begin(), green.end(), values + ptrdiff_t{count - 1} * size.width)) {
      throw InputError("it is in colour; heights must be shades of grey");
    }
  }

 private:
  void read_band(GDALRasterBandH band, int first, int count, float* values) const {
    if (KILN_GDAL(GDALRasterIO)(band, GF_Read, 0, first, size.width, count, values, size.width, count, GDT_Float32, 0,
                                0) != CE_None) {
      throw InputError("it is damaged or cut short: {}", gdal_failure());
    }
  }

  // A GeoTIFF can mark its gaps with a mask or an alpha band, in place of a value.
  void apply_mask(int first, int count, float* values) const {
    if ((KILN_GDAL(GDALGetMaskFlags)(band_) & GMF_PER_DATASET) == 0) return;
    std::vector<float> mask(static_cast<size_t>(count) * size.width);
    read_band(KILN_GDAL(GDALGetMaskBand)(band_), first, count, mask.data());
    for (size_t cell = 0; cell < mask.size(); ++cell) {
      if (mask[cell] == 0) values[cell] = std::numeric_limits<float>::quiet_NaN();
    }
  }

  // In a plain picture, unsigned integers are shades and not metres.
  void read_value_meaning(bool is_picture) {
    const GDALDataType type = KILN_GDAL(GDALGetRasterDataType)(band_);
    if (is_picture) {
      needs_range = type == GDT_Byte || type == GDT_UInt16;
      const char* bits = KILN_GDAL(GDALGetMetadataItem)(band_, "NBITS", "IMAGE_STRUCTURE");
      const int depth = bits != nullptr ? std::stoi(bits) : KILN_GDAL(GDALGetDataTypeSizeBits)(type);
      white = needs_range ? std::exp2(depth) - 1 : 1;
    }
    const double unit = metres_in(lower_case(KILN_GDAL(GDALGetRasterUnitType)(band_)));
    scale = KILN_GDAL(GDALGetRasterScale)(band_, nullptr) * unit;
    offset = KILN_GDAL(GDALGetRasterOffset)(band_, nullptr) * unit;
    int has_nodata = 0;
    const double marker = KILN_GDAL(GDALGetRasterNoDataValue)(band_, &has_nodata);
    if (has_nodata != 0) nodata = marker;
  }

  bool read_placement(const Value& node) {
    Transform transform{};
    if (KILN_GDAL(GDALGetGeoTransform)(dataset_.get(), transform.data()) != CE_None) return false;
    if (!std::ranges::all_of(transform, [](double term) { return std::isfinite(term); })) return false;
    if (transform[5] > 0) {
      south_first = true;
      transform = {transform[0] + transform[2] * size.height, transform[1], -transform[2],
                   transform[3] + transform[5] * size.height, transform[4], -transform[5]};
    }
    if (const std::optional<glm::dvec2> unit = metres_per_unit(transform, node)) {
      cell_metres = {std::hypot(transform[1] * unit->x, transform[4] * unit->y),
                     std::hypot(transform[2] * unit->x, transform[5] * unit->y)};
    }
    georeference = Value::object({{"wkt", KILN_GDAL(GDALGetProjectionRef)(dataset_.get())},
                                  {"transform", Value::list(std::vector<Value>(transform.begin(), transform.end()))},
                                  {"size", pair_of(size)}});
    return true;
  }

  // East and north, in the middle of the map.
  std::optional<glm::dvec2> metres_per_unit(const Transform& transform, const Value& node) {
    const double northing = transform[3] + (transform[4] * size.width + transform[5] * size.height) / 2;
    OGRSpatialReferenceH system = KILN_GDAL(GDALGetSpatialRef)(dataset_.get());
    if (system == nullptr) return guess_metres_per_unit(transform, northing, node);
    if (KILN_GDAL(OSRIsGeographic)(system) != 0) {
      const double radians = KILN_GDAL(OSRGetAngularUnits)(system, nullptr);
      const double radius = KILN_GDAL(OSRGetSemiMajor)(system, nullptr);
      return radians *
             metres_per_radian(northing * radians, radius, 1 - KILN_GDAL(OSRGetSemiMinor)(system, nullptr) / radius);
    }
    const char* code = KILN_GDAL(OSRGetAuthorityCode)(system, nullptr);
    // Web Mercator's metres are true only at the equator.
    if (code != nullptr && std::string_view(code) == "3857") return glm::dvec2(1 / std::cosh(northing / kEarthRadius));
    return glm::dvec2(KILN_GDAL(OSRGetLinearUnits)(system, nullptr));
  }

  // No terrain has cells of a few millimetres, and few have cells of a quarter of a degree.
  std::optional<glm::dvec2> guess_metres_per_unit(const Transform& transform, double northing, const Value& node) {
    const double cell = std::abs(transform[1]);
    const bool on_globe = std::abs(transform[0]) <= 361 && std::abs(transform[3]) <= 91 && std::abs(northing) < 90;
    bool degrees = on_globe && cell < 0.01;
    if (node.has("units")) {
      degrees = node["units"].text() == "degrees";
    } else if (on_globe && !degrees && cell < 0.25) {
      why_no_scale = fmt::format(R"(its cell size of {} could be metres or degrees; give the node "units", or)", cell);
      return {};
    }
    if (!degrees) return glm::dvec2(1);
    return kRadiansInDegree * metres_per_radian(northing * kRadiansInDegree, kEarthRadius, kEarthFlattening);
  }

  std::filesystem::path path_;
  std::string_view driver_;
  GdalDataset dataset_;
  GDALRasterBandH band_ = nullptr;
};

}  // namespace

std::unique_ptr<ElevationFile> open_with_gdal(const std::filesystem::path& path, const char* driver,
                                              const Value& node) {
  return std::make_unique<GdalElevation>(path, driver, node);
}

}  // namespace kiln
