#include "import/elevation/height_reader.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/isa_list.h"
#include "core/suggest.h"
#include "import/files.h"
#include "shaders/terrain/support/voids.h"

namespace kiln {
namespace {

// What files use for gaps without saying so. -10000 is also -9999 as a half float.
constexpr std::array kUsualMarkers{-999999.0, -99999.0, -32768.0, -32767.0, -32766.0, -10000.0,
                                   -9999.0,   -999.0,   9999.0,   32767.0,  65535.0,  99999.0};
// Real ground that reaches such a value has other heights within this many stored units of it.
constexpr double kLeastDistance = 500;
// In metres. No ground on Earth is this far from sea level.
constexpr float kBeyondEarth = 12000;

}  // namespace

HeightReader::HeightReader(const std::filesystem::path& path, const std::string& written, const Value& node)
    : name_(in_quotes(written)), file_(reading(name_, [&] { return open_elevation(path, node, warnings_); })) {
  // Every shade of a picture is a height.
  looks_for_markers_ = !node.has("nodata") && !(node.has("range") && file_->white != 1) && file_->scale != 0;
}

void HeightReader::read_rows(int first, int count, float* heights) {
  reading(name_, [&] { file_->read_rows(first, count, heights); });
  const std::span values(heights, static_cast<size_t>(count) * file_->size.width);
  const StoredHeights meaning{file_->scale, file_->offset, static_cast<float>(file_->nodata.value_or(kVoidHeight))};
  glm::vec2 range = KILN_WIDE(active_isa(), convert_heights)(meaning, values);
  for (bool found = looks_for_markers_; found && range.x <= range.y;)
    found = remove_marker(values, range.x, range) || remove_marker(values, range.y, range);
}

// The lowest or the highest value marks gaps if it stands far from all others, and is either a usual marker or absurd.
bool HeightReader::remove_marker(std::span<float> heights, float extreme, glm::vec2& range) {
  std::vector<float> usual;
  for (const double marker : kUsualMarkers) {
    // Heights that are packed into integers reach the largest one.
    if (marker < 0 || file_->offset == 0) usual.push_back(static_cast<float>(marker * file_->scale + file_->offset));
  }
  const bool is_usual = std::ranges::count(usual, extreme) > 0;
  if (!is_usual && extreme > -kBeyondEarth && extreme < 10 * kBeyondEarth) return false;

  constexpr float kEndless = std::numeric_limits<float>::infinity();
  glm::vec2 ground(kEndless, -kEndless);
  glm::vec2 others = ground;
  for (const float height : heights) {
    if (height == extreme || height == kVoidHeight) continue;
    others = {std::min(others.x, height), std::max(others.y, height)};
    if (std::ranges::count(usual, height) == 0) ground = {std::min(ground.x, height), std::max(ground.y, height)};
  }
  const double stored = (extreme - file_->offset) / file_->scale;
  const double distance = std::max(ground.x - extreme, extreme - ground.y);
  const double relief = ground.y - ground.x;
  if (ground.x > ground.y) {
    if (!is_usual || (stored > 0 && file_->scale != 1)) return false;
  } else if (distance < (is_usual ? kLeastDistance * std::abs(file_->scale) : kBeyondEarth) ||
             (distance < relief && (!is_usual || stored > 0))) {
    return false;
  }
  std::ranges::replace(heights, extreme, kVoidHeight);
  markers_.insert(std::round(stored));
  range = others;
  return true;
}

std::vector<std::string> HeightReader::warnings() const {
  std::vector<std::string> all = warnings_;
  for (const double marker : markers_) {
    all.push_back(fmt::format(
        R"(cells of {} are taken as gaps with no data, and filled; give the node a "nodata" to say which value marks gaps)",
        marker));
  }
  for (std::string& warning : all) warning = fmt::format("{}: {}", name_, warning);
  return all;
}

}  // namespace kiln
