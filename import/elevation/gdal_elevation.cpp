#include <algorithm>
#include <array>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>
#include <glm/vec4.hpp>
#include <utility>

#include "image_io/png.h"
#include "import/elevation/channel_file.h"
#include "import/elevation/vrt_file.h"

namespace kiln {
namespace {

constexpr double kMetresInFoot = 0.3048;
// Their values are shades, even with a world file beside them.
constexpr std::array<std::string_view, 5> kPictureDrivers{"PNG", "JPEG", "WEBP", "BMP", "TGA"};

class GdalElevation : public ChannelFile {
 public:
  GdalElevation(std::filesystem::path path, std::string_view drivers, const Value& node) : path_(std::move(path)) {
    open(drivers, node);
    size = {KILN_GDAL(GDALGetRasterXSize)(dataset_.get()), KILN_GDAL(GDALGetRasterYSize)(dataset_.get())};
    read_placement(node);
    read_layout(node);
    read_value_meaning(node);
  }

  // Only a GeoTIFF can be read from its end. An SRTM tile's length is its size, and a text grid is counted elsewhere.
  void check_whole() override {
    if (driver_ == "PNG") check_png_chunks(path_);
    // GDAL takes memory for a whole block, however little of it the file holds, and pads an ENVI file with zeros.
    constexpr int64_t kHarmlessCells = int64_t{1} << 24;
    constexpr int64_t kMostCellsInByte = 1024;
    Size block;
    KILN_GDAL(GDALGetBlockSize)(band_, &block.width, &block.height);
    int64_t least_bytes = block.area() > kHarmlessCells ? block.area() / kMostCellsInByte : 0;
    if (driver_ == "ENVI" || driver_ == "EHdr") least_bytes = size.area() * bands_ * bits() / 8;
    if (least_bytes > 0 && std::cmp_greater(least_bytes, file_size(path_)))
      throw InputError("it is damaged or cut short: it is too small for {} x {} samples", size.width, size.height);
    // A file of one block would be unpacked twice.
    if (driver_ != "GTiff" || block.height >= size.height) return;
    float last = 0;
    check_read(
        KILN_GDAL(GDALRasterIO)(band_, GF_Read, size.width - 1, size.height - 1, 1, 1, &last, 1, 1, GDT_Float32, 0, 0));
  }

 protected:
  void read_channels(int first, int count, std::span<const int> channels, float* planes) override {
    const size_t cells = static_cast<size_t>(count) * size.width;
    if (!palette_.empty()) {
      read_palette(first, count, channels, planes);
      return;
    }
    std::vector<int> bands;
    for (const int channel : channels) {
      if (channel < bands_) bands.push_back(channel + 1);
    }
    if (!bands.empty()) read_bands(first, count, bands, planes);
    if (bands.size() == channels.size()) return;
    const std::span mask(planes + bands.size() * cells, cells);
    check_read(KILN_GDAL(GDALRasterIO)(KILN_GDAL(GDALGetMaskBand)(band_), GF_Read, window_start.x,
                                       window_start.y + first, size.width, count, mask.data(), size.width, count,
                                       GDT_Float32, 0, 0));
    for (float& value : mask) value = value > 0 ? static_cast<float>(layout_.full) : 0;
  }

 private:
  void open(std::string_view drivers, const Value& node) {
    if (drivers == "VRT") {
      VrtFile vrt = open_vrt(path_, !node.has("range") && !node.has("nodata"));
      dataset_ = std::move(vrt.dataset);
      companions = std::move(vrt.sources);
    } else {
      dataset_ = open_gdal_dataset(path_, drivers);
    }
    if (!dataset_) {
      if (drivers == "SRTMHGT")
        throw InputError("an SRTM tile must keep its name, such as N44W072.hgt, and hold 1201 or 3601 samples a side");
      throw InputError("cannot read it: {}{}", gdal_failure(),
                       drivers.starts_with("ENVI") ? " It needs its .hdr file beside it." : "");
    }
    bands_ = KILN_GDAL(GDALGetRasterCount)(dataset_.get());
    if (bands_ == 0) throw InputError("it holds several grids or none; save the heights alone with gdal_translate");
    band_ = KILN_GDAL(GDALGetRasterBand)(dataset_.get(), 1);
    driver_ = KILN_GDAL(GDALGetDriverShortName)(KILN_GDAL(GDALGetDatasetDriver)(dataset_.get()));
  }

  static void check_read(CPLErr result) {
    if (result != CE_None) throw InputError("it is damaged or cut short: {}", gdal_failure());
  }

  // All at once, since a picture that cannot seek would otherwise be unpacked again for each.
  void read_bands(int first, int count, std::vector<int> bands, float* planes) const {
    check_read(KILN_GDAL(GDALDatasetRasterIO)(dataset_.get(), GF_Read, window_start.x, window_start.y + first,
                                              size.width, count, planes, size.width, count, GDT_Float32,
                                              static_cast<int>(bands.size()), bands.data(), 0, 0, 0));
  }

  void read_palette(int first, int count, std::span<const int> channels, float* planes) const {
    std::vector<float> indices(static_cast<size_t>(count) * size.width);
    read_bands(first, count, {1}, indices.data());
    for (const int channel : channels) {
      for (const float index : indices) {
        *planes++ = index >= 0 && index < static_cast<float>(palette_.size())
                        ? palette_[static_cast<size_t>(index)][channel]
                        : 0;
      }
    }
  }

  int bits() const {
    const char* stated = KILN_GDAL(GDALGetMetadataItem)(band_, "NBITS", "IMAGE_STRUCTURE");
    const int stored = KILN_GDAL(GDALGetDataTypeSizeBits)(KILN_GDAL(GDALGetRasterDataType)(band_));
    return stated == nullptr ? stored
                             : static_cast<int>(std::clamp<int64_t>(std::strtol(stated, nullptr, 10), 1, stored));
  }

  bool holds_shades() const {
    const GDALDataType type = KILN_GDAL(GDALGetRasterDataType)(band_);
    return !palette_.empty() || type == GDT_Byte || type == GDT_UInt16;
  }

  void read_layout(const Value& node) {
    GDALColorTableH table = KILN_GDAL(GDALGetRasterColorTable)(band_);
    // A channel's number asks for the indices themselves.
    if (table != nullptr && !node["channel"].is_number()) {
      for (int index = 0; index < KILN_GDAL(GDALGetColorEntryCount)(table); ++index) {
        const GDALColorEntry& entry = *KILN_GDAL(GDALGetColorEntry)(table, index);
        palette_.emplace_back(entry.c1, entry.c2, entry.c3, entry.c4);
      }
    }
    if (!palette_.empty()) {
      layout_ = {.channels = 4, .is_rgb = true, .full = 255, .alpha = 3};
      return;
    }
    const auto meaning = [&](int band) {
      return KILN_GDAL(GDALGetRasterColorInterpretation)(KILN_GDAL(GDALGetRasterBand)(dataset_.get(), band));
    };
    layout_ = {.channels = bands_,
               .is_rgb = bands_ >= 3 && meaning(1) == GCI_RedBand,
               .full = holds_shades() ? std::exp2(bits()) - 1 : 1};
    if (bands_ > 1 && meaning(bands_) == GCI_AlphaBand) {
      layout_.alpha = bands_ - 1;
    } else if ((KILN_GDAL(GDALGetMaskFlags)(band_) & GMF_PER_DATASET) != 0) {
      layout_.alpha = bands_;
    }
  }

  void read_value_meaning(const Value& node) {
    GDALRasterBandH band = band_;
    if (node["channel"].is_number() && node["channel"].integer() <= bands_)
      band = KILN_GDAL(GDALGetRasterBand)(dataset_.get(), static_cast<int>(node["channel"].integer()));
    scale *= KILN_GDAL(GDALGetRasterScale)(band, nullptr);
    offset = KILN_GDAL(GDALGetRasterOffset)(band, nullptr) * (counts_down_ ? -1 : 1);
    height_unit = KILN_GDAL(GDALGetRasterUnitType)(band);
    // gdalbuildvrt leaves the unit behind.
    if (height_unit.empty() && !companions.empty()) {
      const GdalDataset source = open_gdal_dataset(std::filesystem::absolute(companions.front()), "GTiff HFA USGSDEM");
      if (source && KILN_GDAL(GDALGetRasterCount)(source.get()) > 0)
        height_unit = KILN_GDAL(GDALGetRasterUnitType)(KILN_GDAL(GDALGetRasterBand)(source.get(), 1));
    }
    // In a plain picture, unsigned integers are shades and not metres.
    const bool is_picture = !georeference || std::ranges::count(kPictureDrivers, driver_) > 0;
    if (is_picture || holds_shades()) white = layout_.full;
    needs_range = !palette_.empty() || (is_picture && holds_shades() && scale == 1);
    int has_nodata = 0;
    const double marker = KILN_GDAL(GDALGetRasterNoDataValue)(band, &has_nodata);
    if (has_nodata != 0 && palette_.empty()) nodata = marker;
  }

  void read_placement(const Value& node) {
    Georeference::Transform transform{};
    if (KILN_GDAL(GDALGetGeoTransform)(dataset_.get(), transform.data()) != CE_None) return;
    if (!std::ranges::all_of(transform, [](double term) { return std::isfinite(term); })) return;
    // This driver gives the northern row first, but a step that leads north.
    if (driver_ == "Terragen") transform[5] = -transform[5];
    // Some drivers say this when they know nothing.
    if (transform == Georeference::Transform{0, 1, 0, 0, 0, 1} && driver_ != "GTiff") return;
    if (!std::isnormal(glm::determinant(Georeference::of({}, transform).steps))) return;
    georeference = Georeference::of(read_system(), transform);
    const glm::dvec2 middle = georeference->coordinates_of(glm::dvec2(size.width - 1, size.height - 1) / 2.0);
    why_no_scale = "its coordinates lie outside its coordinate system;";
    to_metres = georeference->system.empty() ? guess_scale(middle, node) : ground_scale(georeference->system, middle);
  }

  // Keeps what the system says of heights, and returns the rest.
  std::string read_system() {
    OGRSpatialReferenceH stated = KILN_GDAL(GDALGetSpatialRef)(dataset_.get());
    if (stated == nullptr) return {};
    const GdalSystem system(KILN_GDAL(OSRClone)(stated));
    if (KILN_GDAL(OSRIsCompound)(stated) != 0) {
      metres_in_height_unit = KILN_GDAL(OSRGetTargetLinearUnits)(stated, "VERT_CS", nullptr);
      OGRAxisOrientation direction = OAO_Up;
      KILN_GDAL(OSRGetAxis)(stated, nullptr, 2, &direction);
      counts_down_ = direction == OAO_Down;
      if (counts_down_) scale = -1;
      KILN_GDAL(OSRDemoteTo2D)(system.get(), nullptr);
    }
    char* unit = nullptr;
    if (KILN_GDAL(OSRIsGeographic)(system.get()) == 0 &&
        std::abs(KILN_GDAL(OSRGetLinearUnits)(system.get(), &unit) - 1) > 1e-3) {
      odd_length_unit = unit != nullptr ? unit : "an unnamed unit";
    }
    constexpr std::array<const char*, 2> kOptions{"FORMAT=WKT2", nullptr};
    char* text = nullptr;
    KILN_GDAL(OSRExportToWktEx)(system.get(), &text, kOptions.data());
    const std::unique_ptr<char, void (*)(void*)> owner(text, KILN_GDAL(VSIFree));
    return text != nullptr ? text : "";
  }

  // No terrain has cells of a few millimetres, and few have cells of a quarter of a degree.
  std::optional<glm::dmat2> guess_scale(glm::dvec2 middle, const Value& node) {
    const double cell = glm::length(georeference->steps[0]);
    const glm::dvec2 corner = glm::abs(georeference->first_sample);
    const bool on_globe = corner.x <= 361 && corner.y <= 91 && std::abs(middle.y) < 90;
    bool degrees = on_globe && cell < 0.01;
    if (node.has("units")) {
      degrees = node["units"] == "degrees";
    } else if (on_globe && !degrees && cell < 0.25) {
      why_no_scale = fmt::format(R"(its cell size of {} could be metres or degrees; give the node "units", or)", cell);
      return {};
    }
    if (degrees) return ground_scale_of_degrees(middle);
    if (node["units"] != "feet") return glm::dmat2(1);
    odd_length_unit = "feet";
    return glm::dmat2(kMetresInFoot);
  }

  std::filesystem::path path_;
  std::string driver_;
  GdalDataset dataset_;
  int bands_ = 0;
  GDALRasterBandH band_ = nullptr;
  std::vector<glm::vec4> palette_;
  // Its values are depths.
  bool counts_down_ = false;
};

}  // namespace

std::unique_ptr<ElevationFile> open_with_gdal(const std::filesystem::path& path, std::string_view drivers,
                                              const Value& node) {
  return std::make_unique<GdalElevation>(path, drivers, node);
}

}  // namespace kiln
