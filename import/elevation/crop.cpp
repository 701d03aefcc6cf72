#include "import/elevation/crop.h"

#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>
#include <glm/vector_relational.hpp>

#include "scene/terrain/terrain_bake.h"

namespace kiln {
namespace {

// An area is a grid of its four corners.
constexpr Size kCorners{2, 2};

using Bounds = std::pair<glm::dvec2, glm::dvec2>;

// Where a grid lies on a frame, if they meet within `margin` of its cells. Far ground has no place in some projections.
std::optional<Bounds> overlap(const MapFrame& frame, const Georeference& place, Size size, double margin = 0) {
  try {
    const auto [low, high] = frame.bounds_of(place, size);
    if (glm::all(glm::lessThanEqual(low, last_sample(frame.size) + margin)) && std::min(high.x, high.y) >= -margin)
      return Bounds{low, high};
  } catch (const InputError&) {
    return {};
  }
  return {};
}

MapFrame own_frame(const HeightReader& reader) { return {*reader.file().georeference, reader.file().size}; }

Bounds bounds_of_all(const MapFrame& frame, const std::vector<const HeightReader*>& files) {
  Bounds all{glm::dvec2(std::numeric_limits<double>::max()), glm::dvec2(std::numeric_limits<double>::lowest())};
  for (const HeightReader* reader : files) {
    const auto [low, high] = frame.bounds_of(*reader->file().georeference, reader->file().size);
    all = {glm::min(all.first, low), glm::max(all.second, high)};
  }
  return all;
}

// From a file's coordinates to metres east and south.
glm::dmat2 to_metres_at(glm::dvec2 coordinates, const HeightReader& reader) {
  const std::optional<glm::dmat2> scale = reader.file().scale_at(coordinates);
  if (!scale) throw InputError("{}: its scale is not known, so it cannot be cropped in metres", reader.name());
  return glm::dmat2(1, 0, 0, -1) * *scale;
}

Georeference area_around(glm::dvec2 middle, glm::dvec2 metres, const HeightReader& reader) {
  const glm::dmat2 steps = glm::inverse(to_metres_at(middle, reader)) * glm::dmat2(metres.x, 0, 0, metres.y);
  return {reader.file().georeference->system, middle - steps * glm::dvec2(0.5), steps};
}

// The point that lies so many metres east and south of the middle of the files.
Georeference point_from_middle(const std::vector<const HeightReader*>& files, glm::dvec2 metres) {
  const HeightReader& lead = finest_of(files);
  const MapFrame cells = MapFrame::upright(lead.file());
  const auto [low, high] = bounds_of_all(cells, files);
  const glm::dvec2 middle = cells.place.coordinates_of((low + high) / 2.0);
  return {cells.place.system, middle + glm::inverse(to_metres_at(middle, lead)) * metres, glm::dmat2(0)};
}

// The file that holds a point, or else the first.
const HeightReader& file_at(const std::vector<const HeightReader*>& files, const Georeference& point) {
  const auto found = std::ranges::find_if(
      files, [&](const HeightReader* file) { return overlap(own_frame(*file), point, kCorners, 1).has_value(); });
  return found == files.end() ? *files.front() : **found;
}

Georeference area_of(const std::vector<const HeightReader*>& files, const Value& crop) {
  const bool in_degrees = crop.has("latitude") && crop.has("longitude");
  const bool in_own = crop.has("easting") && crop.has("northing");
  const size_t placing_keys = crop.with("size", {}).entries().size();
  const ElevationFile& first = files.front()->file();
  Georeference area;
  if (placing_keys == 2 && (in_degrees || in_own)) {
    if (in_degrees && !is_on_globe(first.georeference->system) && !first.is_in_degrees()) {
      throw InputError(R"({} has no coordinate system, so crop it by "easting" and "northing", or by "center")",
                       files.front()->name());
    }
    const glm::dvec2 x = precise_pair(crop[in_degrees ? "longitude" : "easting"]);
    const glm::dvec2 y = precise_pair(crop[in_degrees ? "latitude" : "northing"]);
    area = {in_degrees ? gps_system() : first.georeference->system, {x[0], y[0]}, {x[1] - x[0], 0, 0, y[1] - y[0]}};
  } else if (placing_keys == (crop.has("center") ? 1U : 0U)) {
    area = point_from_middle(files, crop.has("center") ? precise_pair(crop["center"]) : glm::dvec2(0));
  } else {
    throw InputError(R"(a crop is placed by "latitude" and "longitude", by "easting" and "northing", or by "center")");
  }
  if (!crop.has("size") && area.steps[0].x != 0 && area.steps[1].y != 0) return area;
  if (!crop.has("size") || area.steps != glm::dmat2(0))
    throw InputError(R"(a crop needs either two ranges, or a point and a "size" in metres)");
  const HeightReader& holder = file_at(files, area);
  reproject({&area.first_sample, 1}, area.system, holder.file().georeference->system);
  return area_around(area.first_sample, precise_pair(crop["size"]), holder);
}

[[noreturn]] void refuse_outside(const HeightReader& reader, const Value& crop) {
  const ElevationFile& file = reader.file();
  const bool in_degrees = crop.has("latitude");
  const MapFrame axes{{in_degrees ? gps_system() : file.georeference->system, {}, glm::dmat2(1)}};
  const auto [low, high] = axes.bounds_of(*file.georeference, file.size);
  throw InputError("the crop lies outside the files; {} covers {} {:.8g} to {:.8g} and {} {:.8g} to {:.8g}",
                   reader.name(), in_degrees ? "latitude" : "northing", low.y, high.y,
                   in_degrees ? "longitude" : "easting", low.x, high.x);
}

// An area of exactly this size, around a sample of `cells`. It takes those cells if it holds a whole number of them.
MapFrame frame_of_size(const MapFrame& cells, glm::dvec2 middle, glm::dvec2 metres, const HeightReader& lead) {
  constexpr double kSlack = 0.01;
  const glm::dmat2 ground = to_metres_at(cells.place.coordinates_of(middle), lead) * cells.place.steps;
  const glm::dvec2 cell(glm::length(ground[0]), glm::length(ground[1]));
  const glm::dvec2 span = metres / cell;
  const bool is_whole = glm::all(glm::lessThan(glm::abs(span - glm::round(span)), glm::dvec2(kSlack)));
  const glm::dvec2 first = is_whole ? glm::round(middle - span / 2.0) : middle - span / 2.0;
  const glm::dvec2 count =
      glm::clamp(glm::ceil((is_whole ? span : metres / std::min(cell.x, cell.y)) - kSlack), 1.0, kMaxTerrainSide - 1.0);
  const glm::dvec2 ratio = is_whole ? glm::dvec2(1) : span / count;
  const Georeference& place = cells.place;
  return {{place.system, place.coordinates_of(first), {place.steps[0] * ratio.x, place.steps[1] * ratio.y}},
          {static_cast<int>(count.x) + 1, static_cast<int>(count.y) + 1},
          metres};
}

}  // namespace

bool may_meet_crop(const HeightReader& file, const HeightReader& first, const Value& crop) {
  // In cells: what resampling may read around the area.
  constexpr double kMargin = 8;
  const bool in_own =
      crop.has("easting") && is_same_system(file.file().georeference->system, first.file().georeference->system);
  if (!crop.has("latitude") && !in_own) return true;
  try {
    Georeference area = area_of({&file}, crop);
    // The map may be turned against this file's own axes.
    if (crop.has("size")) area = {area.system, area.coordinates_of(glm::dvec2(-0.25)), area.steps * 1.5};
    return overlap(own_frame(file), area, kCorners, kMargin).has_value();
  } catch (const InputError&) {
    // Either the area has no place in the file's system, or frame_of_crop() will say what is wrong with the crop.
    return false;
  }
}

MapFrame frame_of_crop(const std::vector<const HeightReader*>& files, const Value& crop,
                       const std::function<void(const std::string& warning)>& warn) {
  const Georeference area = area_of(files, crop);
  std::vector<const HeightReader*> met = files;
  std::erase_if(met, [&](const HeightReader* file) { return !overlap(own_frame(*file), area, kCorners); });
  if (met.empty()) refuse_outside(*files.front(), crop);

  const HeightReader& lead = finest_of(met);
  const MapFrame cells = MapFrame::upright(lead.file());
  const Bounds covered = bounds_of_all(cells, met);
  const auto [low, high] = cells.bounds_of(area, kCorners);
  const glm::dvec2 first = glm::round(glm::max(low, covered.first));
  const glm::dvec2 last = glm::round(glm::min(high, covered.second));
  const bool reaches_past = std::max({first.x - low.x, first.y - low.y, high.x - last.x, high.y - last.y}) > 1.5;
  if (reaches_past) warn("the crop reaches past the files, so the map is only the part that they cover");
  const glm::dvec2 samples = last - first + 1.0;
  if (std::min(samples.x, samples.y) < 2 || std::max(samples.x, samples.y) > kMaxTerrainSide) {
    throw InputError("the crop has {} x {} samples, but each side must have from 2 to {}", samples.x, samples.y,
                     kMaxTerrainSide);
  }
  if (crop.has("size") && !reaches_past)
    return frame_of_size(cells, (low + high) / 2.0, precise_pair(crop["size"]), lead);
  return cells.part(first, last, lead.file().scale_at(cells.place.coordinates_of((first + last) / 2.0)));
}

void narrow_to_frame(std::vector<HeightReader>& files, const MapFrame& frame) {
  std::vector<HeightReader> needed;
  for (HeightReader& reader : files) {
    const MapFrame own = own_frame(reader);
    const std::optional<Bounds> bounds = overlap(own, frame.place, frame.size, 1);
    if (!bounds) continue;
    // Resampling reads two of the larger cells further.
    const double margin = 2 * std::max(own.cell_ratio(frame.place, frame.size), 1.0) + 2;
    const glm::ivec2 first(glm::max(bounds->first - margin, 0.0));
    const glm::ivec2 last(glm::min(glm::ceil(bounds->second + margin), last_sample(own.size)));
    reader.narrow(Rect::between(first.x, first.y, last.x + 1, last.y + 1));
    needed.push_back(std::move(reader));
  }
  files = std::move(needed);
}

}  // namespace kiln
