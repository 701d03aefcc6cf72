#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/atomic_file.h"
#include "picture/terrain/product_files.h"
#include "shaders/terrain/support/polyline.h"

namespace kiln {
namespace {

std::string csv_of(const std::vector<Polyline>& lines) {
  std::string text = "line,x,y,z,width\n";
  for (size_t line = 0; line < lines.size(); ++line) {
    for (const Station& station : lines[line]) {
      const glm::vec2 place(station.place);
      text += fmt::format("{},{},{},{},{}\n", line, place.x, static_cast<float>(station.height), place.y,
                          static_cast<float>(station.width));
    }
  }
  return text;
}

// In the coordinates of the imported ground, if the map has them.
std::string position_of(const Station& station, const TerrainBake& bake) {
  const auto height = static_cast<float>(station.height);
  if (!bake.georeference)
    return fmt::format("[{}, {}, {}]", static_cast<float>(station.place.x), static_cast<float>(station.place.y),
                       height);
  const Size size = bake.georeference->size;
  const std::vector<double>& terms = bake.georeference->transform;
  const glm::dvec2 cell = (station.place / bake.grid.extent + 0.5) * glm::dvec2(size.width - 1, size.height - 1) + 0.5;
  return fmt::format("[{:.12g}, {:.12g}, {}]", terms[0] + terms[1] * cell.x + terms[2] * cell.y,
                     terms[3] + terms[4] * cell.x + terms[5] * cell.y, height);
}

std::string geojson_of(const std::vector<Polyline>& lines, const TerrainBake& bake) {
  std::vector<std::string> features;
  for (const Polyline& line : lines) {
    std::vector<std::string> positions;
    std::vector<float> widths;
    for (const Station& station : line) {
      positions.push_back(position_of(station, bake));
      widths.push_back(static_cast<float>(station.width));
    }
    const float middle = widths[widths.size() / 2];
    const std::string properties =
        middle > 0 ? fmt::format(R"("width": {}, "widths": [{}])", middle, fmt::join(widths, ", ")) : "";
    features.push_back(fmt::format(
        R"({{"type": "Feature", "properties": {{{}}}, "geometry": {{"type": "LineString", "coordinates": [{}]}}}})",
        properties, fmt::join(positions, ", ")));
  }
  std::string system;
  if (bake.georeference && !bake.georeference->wkt.empty()) {
    system = fmt::format(R"("crs": {{"type": "name", "properties": {{"name": {}}}}}, )",
                         Value(bake.georeference->wkt).dump());
  }
  return fmt::format("{{\"type\": \"FeatureCollection\", {}\"features\": [\n{}\n]}}\n", system,
                     fmt::join(features, ",\n"));
}

}  // namespace

void write_lines(const Product& product, const Raster& list, const TerrainBake& bake,
                 const std::filesystem::path& folder) {
  const std::vector<Polyline> lines = unpack_lines(list.read(list.tiling.rect(0)));
  AtomicFile file(folder / product.file(0));
  file.append(product.format == TerrainFormat::kCsv ? csv_of(lines) : geojson_of(lines, bake));
  file.commit();
}

}  // namespace kiln
