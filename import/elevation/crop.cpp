#include "import/elevation/crop.h"

#include <algorithm>
#include <glm/common.hpp>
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

Georeference area_around(glm::dvec2 middle, glm::dvec2 metres, const HeightReader& reader) {
  const std::optional<glm::dmat2> scale = reader.file().scale_at(middle);
  if (!scale) throw InputError("{}: its scale at the crop is not known, so the crop cannot have a size", reader.name());
  const glm::dmat2 steps = glm::inverse(*scale) * glm::dmat2(metres.x, 0, 0, -metres.y);
  return {reader.file().georeference->system, middle - steps * glm::dvec2(0.5), steps};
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
  } else if (placing_keys == (crop.has("center") ? 1 : 0)) {
    const MapFrame all = MapFrame::around(files, finest_of(files));
    if (!all.extent)
      throw InputError("{}: its scale is not known, so it cannot be cropped in metres", files.front()->name());
    const glm::dvec2 share = (crop.has("center") ? precise_pair(crop["center"]) : glm::dvec2(0)) / *all.extent + 0.5;
    area = {all.place.system, all.place.coordinates_of(share * last_sample(all.size)), glm::dmat2(0)};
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

}  // namespace

MapFrame frame_of_crop(const std::vector<const HeightReader*>& files, const Value& crop,
                       const std::function<void(const std::string& warning)>& warn) {
  const Georeference area = area_of(files, crop);
  std::vector<const HeightReader*> met = files;
  std::erase_if(met, [&](const HeightReader* file) { return !overlap(own_frame(*file), area, kCorners); });
  if (met.empty()) refuse_outside(*files.front(), crop);

  const ElevationFile& lead = finest_of(met).file();
  const MapFrame cells = MapFrame::upright(lead);
  Bounds covered = cells.bounds_of(*lead.georeference, lead.size);
  for (const HeightReader* reader : met) {
    const auto [low, high] = cells.bounds_of(*reader->file().georeference, reader->file().size);
    covered = {glm::min(covered.first, low), glm::max(covered.second, high)};
  }
  const auto [low, high] = cells.bounds_of(area, kCorners);
  const glm::dvec2 first = glm::round(glm::max(low, covered.first));
  const glm::dvec2 last = glm::round(glm::min(high, covered.second));
  if (std::max({first.x - low.x, first.y - low.y, high.x - last.x, high.y - last.y}) > 1.5)
    warn("the crop reaches past the files, so the map is only the part that they cover");
  const glm::dvec2 samples = last - first + 1.0;
  if (std::min(samples.x, samples.y) < 2 || std::max(samples.x, samples.y) > kMaxTerrainSide) {
    throw InputError("the crop has {} x {} samples, but each side must have from 2 to {}", samples.x, samples.y,
                     kMaxTerrainSide);
  }
  return cells.part(first, last, lead.scale_at(cells.place.coordinates_of((first + last) / 2.0)));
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
