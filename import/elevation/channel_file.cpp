#include "import/elevation/channel_file.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "shaders/terrain/support/voids.h"

namespace kiln {
namespace {

constexpr float kGap = std::numeric_limits<float>::quiet_NaN();
constexpr double kFullByte = 255;

[[noreturn]] void refuse_colour() {
  throw InputError(
      R"(it is in colour, but heights are shades of grey; give the node a "channel", such as "red", or for a map tile an "encoding" and no "range")");
}

}  // namespace

void ChannelFile::choose_channels(const Value& node) {
  has_range_ = node.has("range");
  is_mask_ = is_mask_import(node);
  if (is_mask_ && nodata && !node.has("nodata")) clear_ = static_cast<float>(*std::exchange(nodata, {}));
  if (node.has("channel")) {
    if (node.has("encoding")) throw InputError(R"(give the node a "channel" or an "encoding", not both)");
    chosen_ = {channel_named(node["channel"])};
    return;
  }
  chosen_ = layout_.is_rgb ? std::vector{0, 1, 2} : std::vector{0};
  applies_alpha_ = layout_.alpha && !layout_.premultiplied;
  const bool has_rgb_bytes = layout_.is_rgb && layout_.full == kFullByte;
  if (node.has("encoding") && !has_rgb_bytes) throw InputError(R"(an "encoding" needs 8-bit red, green and blue)");
  is_encoded_ = node.has("encoding") || (has_rgb_bytes && !has_range_ && is_terrain_rgb());
  if (!is_encoded_) return;

  const bool is_terrarium = node["encoding"] == "terrarium";
  scale = is_terrarium ? 1.0 / 256 : 0.1;
  offset = is_terrarium ? -32768 : -10000;
  height_unit = std::string("m");
  nodata = 0;
  white.reset();
  needs_range = false;
}

int ChannelFile::channel_named(const Value& channel) const {
  if (channel.is_number()) {
    if (channel.integer() > layout_.channels) throw InputError("it has no channel {}", channel.integer());
    return static_cast<int>(channel.integer()) - 1;
  }
  if (channel == "alpha") {
    if (!layout_.alpha) throw InputError("it has no alpha channel");
    return *layout_.alpha;
  }
  if (!layout_.is_rgb || channel == "red") return 0;
  return channel == "green" ? 1 : 2;
}

// Land in Terrain-RGB has a red of 1 or 2, which no picture that is meant for the eye has all over.
bool ChannelFile::is_terrain_rgb() {
  constexpr int kRows = 256;
  bool in_colour = false;
  bool too_red = false;
  int64_t land_lead = 0;
  for (int first = 0; first < size.height && !(in_colour && too_red); first += kRows) {
    const int count = std::min(kRows, size.height - first);
    const size_t cells = static_cast<size_t>(count) * size.width;
    const std::vector<float> planes = read_planes(first, count);
    for (size_t cell = 0; cell < cells; ++cell) {
      const glm::vec3 color(planes[cell], planes[cells + cell], planes[2 * cells + cell]);
      if (color == glm::vec3(0) || (applies_alpha_ && planes[3 * cells + cell] == 0)) continue;
      in_colour |= color != glm::vec3(color.x);
      too_red |= color.x > 2;
      land_lead += color.x > 0 ? 1 : -1;
    }
  }
  if (in_colour && (too_red || land_lead <= 0)) refuse_colour();
  return in_colour;
}

std::vector<float> ChannelFile::read_planes(int first, int count) {
  std::vector<int> channels = chosen_;
  if (applies_alpha_) channels.push_back(*layout_.alpha);
  std::vector<float> planes(channels.size() * count * size.width);
  read_channels(first, count, channels, planes.data());
  return planes;
}

float ChannelFile::value_of(glm::vec3 color) const {
  if (is_encoded_) return (color.x * 256 + color.y) * 256 + color.z;
  // Engines keep floats in red alone.
  const bool only_red = layout_.full == 1 && color.y == 0 && color.z == 0;
  if (color != glm::vec3(color.x) && !only_red && !std::isnan(color.x)) refuse_colour();
  return color.x;
}

void ChannelFile::read_rows(int first, int count, float* values) {
  const size_t cells = static_cast<size_t>(count) * size.width;
  if (chosen_.size() == 1 && !applies_alpha_) {
    read_channels(first, count, chosen_, values);
    if (clear_) std::replace(values, values + cells, *clear_, 0.0F);
    return;
  }
  const std::vector<float> planes = read_planes(first, count);
  const auto full = static_cast<float>(layout_.full);
  for (size_t cell = 0; cell < cells; ++cell) {
    float value = planes[cell];
    const float alpha = applies_alpha_ ? planes[chosen_.size() * cells + cell] : full;
    if (layout_.is_rgb && alpha > 0) value = value_of({value, planes[cells + cell], planes[2 * cells + cell]});
    if (alpha == 0 || value == clear_) {
      values[cell] = is_mask_ ? 0 : kGap;
    } else {
      values[cell] = has_range_ ? value * (alpha / full) : value;
    }
  }
}

}  // namespace kiln
