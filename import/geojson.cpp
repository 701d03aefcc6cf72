#include "import/geojson.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "core/check.h"
#include "core/suggest.h"
#include "import/files.h"

namespace kiln {
namespace {

class GeoJsonReader {
 public:
  explicit GeoJsonReader(GeoJson& file)
      : file_(file), context_{[&file](const std::string& place) { return file.text.locate(place); }} {}

  void read(const Value& object, const std::string& place) {
    if (!object["type"].is_text()) refuse(context_, place, R"(this is not GeoJSON, whose objects have a "type")");
    const std::string type = object["type"].text();
    const auto each = [&](std::string_view key, const auto& visit) {
      for_each(object[key], place_of(place, key), visit);
    };
    if (type == "FeatureCollection" || type == "GeometryCollection") {
      each(type == "FeatureCollection" ? "features" : "geometries",
           [&](const Value& item, const std::string& at) { read(item, at); });
    } else if (type == "Feature") {
      width_ = width_of(object["properties"], place_of(place, "properties"));
      if (object.has("geometry")) read(object["geometry"], place_of(place, "geometry"));
    } else if (type == "LineString") {
      read_line(object["coordinates"], place_of(place, "coordinates"), false);
    } else if (type == "MultiLineString") {
      each("coordinates", [&](const Value& line, const std::string& at) { read_line(line, at, false); });
    } else if (type == "Polygon") {
      read_polygon(object["coordinates"], place_of(place, "coordinates"));
    } else if (type == "MultiPolygon") {
      each("coordinates", [&](const Value& rings, const std::string& at) { read_polygon(rings, at); });
    } else if (type == "Point" || type == "MultiPoint") {
      file_.has_points = true;
    } else {
      refuse(context_, place_of(place, "type"), fmt::format("GeoJSON has no type {}", in_quotes(type)));
    }
  }

 private:
  template <class Visit>
  void for_each(const Value& list, const std::string& place, const Visit& visit) const {
    if (!list.is_list()) refuse(context_, place, "expected a list");
    size_t index = 0;
    for (const Value& item : list.items()) visit(item, place_of(place, index++));
  }

  // OpenStreetMap's widths are text, such as "6.5" or "6.5 m".
  std::optional<double> width_of(const Value& properties, const std::string& place) const {
    for (const auto& [key, value] : properties.is_object() ? properties.entries() : std::vector<Value::Entry>()) {
      if (lower_case(key) != "width" || value.is_null() || value == "") continue;
      if (value.is_number()) return value.precise_number();
      double metres = 0;
      if (value.is_text() && absl::SimpleAtod(absl::StripSuffix(value.text(), "m"), &metres) && std::isfinite(metres))
        return metres;
      refuse(context_, place_of(place, key), "a width must be a number of metres");
    }
    return {};
  }

  void read_polygon(const Value& rings, const std::string& place) {
    bool is_hole = false;
    for_each(rings, place, [&](const Value& ring, const std::string& at) {
      read_line(ring, at, is_hole);
      is_hole = true;
    });
  }

  void read_line(const Value& positions, const std::string& place, bool is_hole) {
    GeoJsonLine line{.place = place, .width = width_, .is_hole = is_hole};
    for_each(positions, place, [&](const Value& position, const std::string& at) {
      const std::vector<Value> numbers = position.is_list() ? position.items() : std::vector<Value>();
      if (numbers.size() < 2 || !numbers[0].is_number() || !numbers[1].is_number())
        refuse(context_, at, "a position must be a list of two or three numbers");
      line.positions.emplace_back(numbers[0].precise_number(), numbers[1].precise_number());
    });
    if (!line.positions.empty()) file_.lines.push_back(std::move(line));
  }

  GeoJson& file_;
  CheckContext context_;
  std::optional<double> width_;
};

}  // namespace

GeoJson::GeoJson(const std::filesystem::path& file)
    : text(file, as_utf8(read_file(file)), JsonText::RepeatedKeys::kLastCounts) {
  GeoJsonReader(*this).read(text.root(), "");
  if (const Value name = text.root()["crs"]["properties"]["name"]; name.is_text()) system = name.text();
}

}  // namespace kiln
