#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/check.h"
#include "core/suggest.h"
#include "import/elevation/ascii_grid.h"
#include "import/files.h"
#include "import/model/line_reader.h"

namespace kiln {
namespace {

constexpr std::string_view kPadding = " \t\"\x1a";
constexpr std::array<std::string_view, 3> kColumnNames{
    "x east easting lon long lng longitude", "y north northing lat latitude", "z h height elev elevation alt altitude"};

std::string_view trimmed(std::string_view text, std::string_view padding) {
  const size_t start = text.find_first_not_of(padding);
  return start == std::string_view::npos ? "" : text.substr(start, text.find_last_not_of(padding) + 1 - start);
}

// A comma parts columns unless something else does, and is otherwise a decimal point.
void split(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  const size_t gap = line.find_first_of(" \t");
  const bool spaced =
      gap != std::string_view::npos && line[gap - 1] != ',' && !trimmed(line.substr(gap), " \t").starts_with(',');
  std::string_view separators = spaced && line.find_first_of(" \t", gap + 1) != std::string_view::npos ? " \t" : ",";
  if (line.find(';') != std::string_view::npos) separators = ";";
  for (size_t start = 0; start <= line.size();) {
    const size_t end = std::min(line.find_first_of(separators, start), line.size());
    if (end > start || separators.size() == 1) fields.push_back(trimmed(line.substr(start, end - start), kPadding));
    start = end + 1;
  }
}

std::optional<double> number_in(std::string_view field) {
  if (field.find(',') == std::string_view::npos) return parse_number(field);
  std::string changed(field);
  std::ranges::replace(changed, ',', '.');
  return parse_number(changed);
}

class PointReader {
 public:
  explicit PointReader(std::string_view text) {
    while (!text.empty()) {
      const size_t end = std::min(text.find_first_of("\r\n"), text.size());
      const std::string_view line = trimmed(text.substr(0, end), " \t\x1a");
      text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
      ++line_number_;
      if (trimmed(line, " \t,;\"").empty()) continue;
      split(line, fields_);
      // A spreadsheet's errors, such as #REF!, are no comments.
      if (line.starts_with('#') && fields_[0] != "#N/A" && !fields_[0].ends_with('!')) continue;
      if (points.empty() &&
          std::ranges::count_if(fields_, [](auto field) { return number_in(field).has_value(); }) < 2) {
        read_heading();
      } else {
        read_point();
      }
    }
  }

  std::vector<glm::dvec3> points;

 private:
  void read_heading() {
    std::array<size_t, 3> columns{};
    for (size_t axis = 0; axis < columns.size(); ++axis) {
      const std::vector<std::string_view> names = choices_of({.choices = kColumnNames[axis]});
      const auto is_named = [&](std::string_view field) {
        return std::ranges::count(names, lower_case(field.substr(0, field.find_first_of(" _([")))) > 0;
      };
      columns[axis] = std::ranges::find_if(fields_, is_named) - fields_.begin();
    }
    if (std::max(columns[0], columns[1]) == fields_.size()) return;
    if (columns[2] == fields_.size()) columns[2] = std::max(columns[0], columns[1]) + 1;
    columns_ = columns;
    named_ = true;
  }

  void read_point() {
    while (!named_ && fields_.size() > 3 && fields_.back().empty()) fields_.pop_back();
    if (fields_.size() <= std::ranges::max(columns_) || (!named_ && fields_.size() > 3)) {
      throw InputError("line {}: it has {} columns; a line needs x, y and z, or a heading that names them",
                       line_number_, fields_.size());
    }
    glm::dvec3& point = points.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      const std::string_view field = fields_[columns_[axis]];
      const std::optional<double> number = field.empty() ? std::numeric_limits<double>::quiet_NaN() : number_in(field);
      if (!number || (axis < 2 && !std::isfinite(*number)))
        throw InputError("line {}: {} is not a number", line_number_, in_quotes(field));
      point[axis] = *number;
    }
  }

  int64_t line_number_ = 0;
  std::vector<std::string_view> fields_;
  std::array<size_t, 3> columns_{0, 1, 2};
  bool named_ = false;
};

[[noreturn]] void refuse_scattered() {
  throw InputError(
      "its points are not an even grid of at least 2 x 2; make one from them with a tool such as gdal_grid");
}

// The even steps that the points take along one axis.
struct Axis {
  Axis(const std::vector<glm::dvec3>& points, int axis) {
    std::vector<double> places(points.size());
    std::ranges::transform(points, places.begin(), [axis](const glm::dvec3& point) { return point[axis]; });
    std::ranges::sort(places);
    places.erase(std::ranges::unique(places).begin(), places.end());
    if (places.size() < 2) refuse_scattered();
    std::vector<double> gaps(places.size() - 1);
    for (size_t index = 0; index < gaps.size(); ++index) gaps[index] = places[index + 1] - places[index];
    // Coordinates are rounded in print, so no one gap is exact enough to measure the whole side with.
    std::ranges::sort(gaps);
    for (const double gap : gaps) samples += std::round(gap / gaps[(gaps.size() - 1) / 2]);
    first = places.front();
    step = (places.back() - first) / (samples - 1);
  }

  size_t index_of(double place) const {
    constexpr double kLargestError = 0.1;
    const double index = (place - first) / step;
    if (!(std::abs(index - std::round(index)) <= kLargestError)) refuse_scattered();
    return static_cast<size_t>(std::round(index));
  }

  double first = 0;
  double step = 0;
  double samples = 1;
};

}  // namespace

AsciiGrid read_xyz_grid(const std::filesystem::path& path) {
  constexpr double kMostCellsForPoint = 16;
  const std::vector<glm::dvec3> points = PointReader(as_utf8(read_file(path))).points;
  const Axis x(points, 0);
  const Axis y(points, 1);
  if (!(x.samples * y.samples <= kMostCellsForPoint * static_cast<double>(points.size()))) refuse_scattered();
  const auto width = static_cast<size_t>(x.samples);
  const auto height = static_cast<size_t>(y.samples);
  std::vector<float> values(width * height, std::numeric_limits<float>::quiet_NaN());
  for (const glm::dvec3& point : points) {
    float& value = values[(height - 1 - y.index_of(point.y)) * width + x.index_of(point.x)];
    if (!std::isnan(value) && value != static_cast<float>(point.z))
      throw InputError("it has two heights at {}, {}", point.x, point.y);
    value = static_cast<float>(point.z);
  }
  return {{{"ncols", x.samples},
           {"nrows", y.samples},
           {"xllcenter", x.first},
           {"yllcenter", y.first},
           {"dx", x.step},
           {"dy", y.step}},
          std::move(values)};
}

}  // namespace kiln
