#include "import/elevation/elevation_file.h"

#include <algorithm>
#include <array>

#include "core/check.h"
#include "core/suggest.h"
#include "core/text.h"
#include "import/elevation/ascii_grid.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {
namespace {

bool has_word(std::string_view words, std::string_view word) {
  return std::ranges::count(choices_of({.choices = words}), word) > 0;
}

// Endings, and the drivers of GDAL's that may read them.
constexpr auto kGdalFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {".tif .tiff", "GTiff"},
    {".vrt", "VRT"},
    {".hgt .hgt.zip", "SRTMHGT"},
    {".bil .bip .bsq .flt .bin .dat", "ENVI EHdr"},
    {".img", "HFA ENVI"},
    {".dem", "USGSDEM EHdr"},
    {".dt0 .dt1 .dt2", "DTED"},
    {".adf", "AIG"},
    {".grd .nc", "GSAG GSBG GS7BG netCDF"},
    {".sdat", "SAGA"},
    {".rst", "RST"},
    {".bt", "BT"},
    {".ter", "Terragen"},
    {".hf2 .hfz", "HF2"},
    {".jp2", "JP2OpenJPEG"},
    {".png", "PNG"},
    {".jpg .jpeg", "JPEG"},
    {".webp", "WEBP"},
    {".bmp", "BMP"},
    {".tga", "TGA"},
});

struct LengthUnit {
  // In lower case, without spaces, marks or a last "s".
  std::string_view names;
  double metres;
};
constexpr auto kLengthUnits = std::to_array<LengthUnit>({
    {"m metre meter masl", 1},
    {"km kilometre kilometer", 1000},
    {"dm decimetre decimeter", 0.1},
    {"cm centimetre centimeter", 0.01},
    {"mm millimetre millimeter", 0.001},
    {"ft foot feet internationalfoot internationalfeet footintl intlft", 0.3048},
    {"usft ftu footu sft usfoot usfeet ussurveyfoot ussurveyfeet surveyfoot surveyfeet", 1200.0 / 3937},
    {"in inch inche", 0.0254},
    {"yd yard", 0.9144},
    {"fathom", 1.8288},
});

std::optional<double> metres_in(std::string_view unit) {
  std::string name = lower_case(unit);
  std::erase_if(name, [](char letter) { return letter < 'a' || letter > 'z'; });
  if (name.ends_with('s')) name.pop_back();
  for (const auto& [names, metres] : kLengthUnits) {
    if (has_word(names, name)) return metres;
  }
  return {};
}

std::unique_ptr<ElevationFile> open_by_ending(const std::filesystem::path& path, const Value& node) {
  std::string ending = lower_case(path.extension().string());
  if (ending == ".zip") ending = lower_case(path.stem().extension().string()) + ending;
  if (ending == ".asc") return open_ascii_grid(path, node);
  if (has_word(".xyz .csv .txt", ending)) return open_xyz_grid(path, node);
  if (ending == ".exr") return open_exr_elevation(path);
  if (ending == ".r8") return open_raw_elevation(path, 8, node);
  if (has_word(".r16 .raw", ending)) return open_raw_elevation(path, 16, node);
  if (has_word(".r32 .f32", ending)) return open_raw_elevation(path, 32, node);
  for (const auto& [endings, drivers] : kGdalFormats) {
    if (has_word(endings, ending)) return open_with_gdal(path, drivers, node);
  }
  throw InputError(
      "the name must end in .tif, .vrt, .hgt, .asc, .xyz, .bil, .png, .exr, .r16, .r32 or another ending that the "
      "manual's terrain page lists");
}

double metres_in_heights(const ElevationFile& file, const Value& node, std::vector<std::string>& warnings) {
  if (node.has("height_unit")) return metres_in(node["height_unit"].text()).value();
  if (const std::optional<double> metres = metres_in(file.height_unit)) return *metres;
  if (file.metres_in_height_unit) return *file.metres_in_height_unit;
  // Heights over a grid in feet are as often in metres as in feet.
  if (!file.odd_length_unit.empty()) {
    throw InputError(
        R"(its coordinates are in {}, and it does not say what unit its heights are in; give the node a "height_unit", such as "feet" or "metres")",
        in_quotes(file.odd_length_unit));
  }
  if (!file.height_unit.empty() && file.height_unit != "unspecified") {
    warnings.push_back(fmt::format(R"(its values are in {}, and are taken as metres; a "height_unit" changes that)",
                                   in_quotes(file.height_unit)));
  }
  return 1;
}

void scale_to_metres(ElevationFile& file, const Value& node, std::vector<std::string>& warnings) {
  if (node.has("range")) {
    if (!file.white) throw InputError("the file holds heights already, so \"range\" does not apply");
    if (node.has("height_unit")) throw InputError(R"(a "range" is in metres, so "height_unit" does not apply)");
    const glm::dvec2 range = precise_pair(node["range"]);
    file.scale = (range.y - range.x) / *file.white;
    file.offset = range.x;
  } else if (file.needs_range && !node.has("height_unit")) {
    throw InputError(
        "the file has no scale; give the node a \"range\", the heights of black and white in metres, such as [0, "
        "1000], or [0, 1] for a mask");
  } else {
    const double unit = metres_in_heights(file, node, warnings);
    file.scale *= unit;
    file.offset *= unit;
  }
}

}  // namespace

void ElevationFile::narrow(const Rect& window) {
  georeference->first_sample = georeference->coordinates_of({window.x, window.y});
  window_start += glm::ivec2(window.x, window.y);
  size = window.size();
}

bool ElevationFile::is_in_degrees() const {
  constexpr double kLongestUnit = 1000;
  return georeference->system.empty() && to_metres && std::abs((*to_metres)[1].y) > kLongestUnit;
}

std::optional<glm::dmat2> ElevationFile::scale_at(glm::dvec2 coordinates) const {
  if (is_in_degrees()) return ground_scale_of_degrees(coordinates);
  return to_metres && is_on_globe(georeference->system) ? ground_scale(georeference->system, coordinates) : to_metres;
}

std::unique_ptr<ElevationFile> open_elevation(const std::filesystem::path& path, const Value& node,
                                              std::vector<std::string>& warnings) {
  // This also keeps out the names of GDAL's virtual and network file systems.
  std::error_code failure;
  if (!std::filesystem::is_regular_file(path, failure)) {
    throw InputError("cannot read it: {}", failure ? failure.message() : "it is not a file");
  }
  if (std::filesystem::is_empty(path, failure)) throw InputError("the file is empty");
  std::unique_ptr<ElevationFile> file = open_by_ending(std::filesystem::absolute(path), node);
  const Size size = file->size;
  // A mosaic of a whole country can be cropped.
  constexpr int kLargestCropped = 1 << 24;
  if (std::min(size.width, size.height) < 2 ||
      std::max(size.width, size.height) > (node.has("crop") ? kLargestCropped : kMaxTerrainSide)) {
    const bool could_crop = file->georeference && !node.has("crop") && std::min(size.width, size.height) > 1;
    throw InputError("it has {} x {} samples, but each side must have from 2 to {}{}", size.width, size.height,
                     kMaxTerrainSide, could_crop ? R"(; import a part of it with "crop")" : "");
  }
  file->check_whole();
  file->choose_channels(node);
  scale_to_metres(*file, node, warnings);
  if (node.has("nodata")) file->nodata = node["nodata"].precise_number();
  return file;
}

}  // namespace kiln
