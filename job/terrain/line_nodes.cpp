#include "job/terrain/line_nodes.h"

#include <absl/strings/numbers.h>
#include <cpl_conv.h>

#include <algorithm>
#include <glm/common.hpp>

#include "core/suggest.h"
#include "image_io/gdal_library.h"
#include "import/elevation/georeference.h"
#include "import/files.h"
#include "import/geojson.h"
#include "scene/stored.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/terrain/support/polyline.h"

namespace kiln {
namespace {

constexpr std::string_view kLongitudeAndLatitude = "EPSG:4326";

// The WKT of a system that GeoJSON names. GDAL's own guess at a name could open a file or an address.
std::string system_named(std::string_view name) {
  if (name.find('[') != std::string_view::npos) return std::string(name);
  if (name.ends_with("CRS84")) name = kLongitudeAndLatitude;
  const GdalSystem system(KILN_GDAL(OSRNewSpatialReference)(nullptr));
  int code = 0;
  if (name.find("EPSG") == std::string_view::npos ||
      !absl::SimpleAtoi(std::string(name.substr(name.find_last_of(":/") + 1)), &code) ||
      KILN_GDAL(OSRImportFromEPSG)(system.get(), code) != OGRERR_NONE) {
    throw InputError("its coordinate system {} is unknown; save it in longitude and latitude", in_quotes(name));
  }
  char* text = nullptr;
  KILN_GDAL(OSRExportToWkt)(system.get(), &text);
  std::string wkt = text != nullptr ? text : "";
  KILN_GDAL(VSIFree)(text);
  return wkt;
}

bool could_be_degrees(std::span<const glm::dvec2> positions) {
  return std::ranges::all_of(positions, [](glm::dvec2 at) { return std::abs(at.x) <= 180 && std::abs(at.y) <= 90; });
}

class LineMap {
 public:
  explicit LineMap(const Value& job) : extent_(precise_pair(job["extent"])) {
    if (!job.has("georeference")) return;
    const auto stored = from_stored<StoredGeoreference>(job["georeference"]);
    Georeference::Transform transform{};
    std::ranges::copy(stored.transform, transform.begin());
    place_ = Georeference::of(stored.wkt, transform);
    last_sample_ = {stored.size.width - 1, stored.size.height - 1};
  }

  // A point that was snapped to the edge, and then rounded, is still on the map.
  bool holds(glm::dvec2 point) const { return glm::all(glm::lessThanEqual(glm::abs(point), extent_ * 0.5001)); }

  std::string off_map(glm::dvec2 point) const {
    return fmt::format(
        "the point at {} is off the map, which reaches {:.9g} m east and west of its middle and {:.9g} m north and "
        "south",
        describe_place(point), extent_.x / 2, extent_.y / 2);
  }

  // What a file's numbers are, as one of the choices of "coordinates".
  std::string guess_coordinates(std::span<const glm::dvec2> positions) const {
    if (could_be_degrees(positions)) {
      if (place_ && is_on_globe(place_->system)) return "degrees";
      const auto is_close = [&](glm::dvec2 at) {
        return glm::all(glm::lessThan(glm::abs(at - positions[0]), glm::dvec2(1)));
      };
      if (std::ranges::all_of(positions, is_close)) return "degrees";
    }
    if (!place_) return "metres";
    const bool fits_as_metres = std::ranges::all_of(positions, [&](glm::dvec2 at) { return holds(at); });
    const auto fits = std::ranges::count_if(positions, [&](glm::dvec2 at) { return holds(from_own_system(at)); });
    if (fits_as_metres && fits == std::ssize(positions))
      throw InputError(
          R"(its numbers could be "metres" or "projected"; give the node one of those as its "coordinates")");
    return !fits_as_metres && fits > 0 ? "projected" : "metres";
  }

  // `system` is a name, or empty for the map's own.
  void lay(std::span<glm::dvec2> positions, std::string_view system) const {
    if (!place_ || (!system.empty() && !is_on_globe(place_->system))) {
      throw InputError(
          R"(it gives places on the Earth, and the map has none. Import georeferenced ground, with no other "extent" or "origin"; or if the numbers are [x, z], give the node "coordinates": "metres")");
    }
    if (!system.empty()) reproject(positions, system_named(system), place_->system);
    for (glm::dvec2& position : positions) position = from_own_system(position);
  }

 private:
  glm::dvec2 from_own_system(glm::dvec2 coordinates) const {
    return (place_->sample_at(coordinates) / last_sample_ - 0.5) * extent_;
  }

  glm::dvec2 extent_;
  std::optional<Georeference> place_;
  glm::dvec2 last_sample_{};
};

// All of a file's positions, in metres from the middle of the map. The second is how they were read.
std::pair<std::vector<glm::dvec2>, std::string> points_of(const GeoJson& file, const Value& node, const LineMap& map) {
  std::vector<glm::dvec2> points;
  for (const GeoJsonLine& line : file.lines) points.insert(points.end(), line.positions.begin(), line.positions.end());
  if (points.empty()) throw InputError("it holds no LineString or Polygon");
  if (points.size() > kMostGivenPoints) throw InputError("it has more than {} points; simplify it", kMostGivenPoints);
  if (!node.has("coordinates") && !file.system.empty()) {
    map.lay(points, file.system);
    return {points, ""};
  }
  const std::string coordinates = node.has("coordinates") ? node["coordinates"].text() : map.guess_coordinates(points);
  if (coordinates != "metres") map.lay(points, coordinates == "degrees" ? kLongitudeAndLatitude : "");
  return {points, fmt::format(R"( (the file was read with "coordinates": "{}"))", coordinates)};
}

Value lines_of(const GeoJson& file, const std::string& name, const Value& node, const LineMap& map) {
  const auto [points, how] = reading(name, [&] { return points_of(file, node, map); });
  const CheckContext context{[&](const std::string& place) { return file.text.locate(place); }};
  const bool is_outline = !node.has("width");
  auto point = points.begin();
  std::vector<Value> lines;
  for (const GeoJsonLine& line : file.lines) {
    if (line.is_hole && is_outline) refuse(context, line.place, "an outline cannot have a hole");
    std::vector<Value> pairs;
    for (; pairs.size() < line.positions.size(); ++point) {
      if (!map.holds(*point)) refuse(context, place_of(line.place, pairs.size()), map.off_map(*point) + how);
      pairs.push_back(Value::list({point->x, point->y}));
    }
    const Value given = Value::object({{"points", Value::list(pairs)}})
                            .with("width", line.width && !is_outline ? Value(*line.width) : Value());
    // A fault is reported in the file, and not in a list that the user never wrote.
    const CheckContext in_file{[&](const std::string&) { return file.text.locate(line.place); }};
    lines.push_back(check_object(kOneLine, given, in_file));
    (is_outline ? check_outlines : check_lines)(given, in_file, "");
  }
  return Value::list(lines);
}

void expect_on_map(const Value& line, const LineMap& map, const CheckContext& context, const std::string& place) {
  size_t index = 0;
  for (const Value& point : line["points"].items()) {
    if (!map.holds(precise_pair(point)))
      refuse(context, place_of(place_of(place, "points"), index), map.off_map(precise_pair(point)));
    ++index;
  }
}

}  // namespace

Value with_lines_read(const Value& job, const std::filesystem::path& folder, const CheckContext& context,
                      const TerrainImportOptions& options) {
  const LineMap map(job);
  Value nodes = job["nodes"];
  for (const auto& [name, node] : job["nodes"].entries()) {
    const std::span<const Parameter> parameters = node_type(node["type"].text()).declaration.parameters;
    if (std::ranges::count(parameters, &kOneLine, &Parameter::object) == 0) continue;
    const std::string place = place_of("nodes", name);
    expect_on_map(node, map, context, place);
    for (size_t index = 0; const Value& line : node["lines"].items())
      expect_on_map(line, map, context, place_of(place_of(place, "lines"), index++));
    if (!node.has("file")) continue;
    try {
      const std::string written = node["file"].text();
      const std::filesystem::path path = find_file(folder, written).value_or(folder / written);
      const GeoJson file(path);
      options.note_file(path);
      nodes = nodes.with(name, node.with("file", {}).with("lines", lines_of(file, shown(path), node, map)));
      if (file.has_points) options.warn(fmt::format("{}: the Points in {} are left out", place, shown(path)));
    } catch (const InputError& error) {
      refuse(context, place_of(place, "file"), error.what());
    }
  }
  return job.with("nodes", nodes);
}

}  // namespace kiln
