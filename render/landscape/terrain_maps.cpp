#include "render/landscape/terrain_maps.h"

#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vector_relational.hpp>

#include "core/error.h"

namespace kiln {
namespace {

// A Catmull-Rom spline. A bounded one stays between its middle two samples, so that a road is flat beside its cutting.
template <class Sample>
float between(float share, bool is_bounded, const Sample& sample) {
  const float from = sample(0);
  if (share == 0) return from;
  const float before = sample(-1) - from;
  const float to = sample(1) - from;
  const float after = sample(2) - from;
  const float rise =
      0.5F * share * (to - before + share * (2 * before + 4 * to - after + share * (after - before - 3 * to)));
  return from + (is_bounded ? std::clamp(rise, std::min(to, 0.0F), std::max(to, 0.0F)) : rise);
}

}  // namespace

TerrainMaps::TerrainMaps(const TerrainObject& terrain, std::span<const Image> inputs)
    : contents_(TerrainContents::of(terrain.contents)), inputs_(inputs), extent_(terrain.extent) {
  if (inputs.size() < contents_.inputs()) throw InputError("the job does not bake each of the scene's terrains");
  is_distance_.resize(contents_.first_attribute_channel());
  for (const std::string& name : contents_.attributes) is_distance_.push_back(name.ends_with(".distance"));
  std::vector<Size> sizes = contents_.levels();
  if (contents_.samples == Size()) sizes[0] = inputs[0].rect().size();
  last_ = {sizes[0].width - 1, sizes[0].height - 1};
  for (const Size size : sizes) {
    const Image& image = inputs[levels_.size()];
    const Rect held = image.rect().intersection(Rect::of(size));
    if (image.channels() != contents_.channels() || std::min(held.width, held.height) < 2)
      throw Error("a terrain's surface has the wrong shape");
    const glm::ivec2 end(size.width - 1, size.height - 1);
    Level level{&image, glm::vec2(end) / last_, {held.x, held.y}, {held.right() - 1, held.bottom() - 1}};
    // The spline needs two samples on each side.
    level.from = glm::mix(glm::vec2(level.low + 2) / level.scale, glm::vec2(0), glm::equal(level.low, glm::ivec2(0)));
    level.to = glm::mix(glm::vec2(level.high - 2) / level.scale, last_, glm::equal(level.high, end));
    levels_.push_back(level);
  }
}

// It takes NaN to the corner.
glm::vec2 TerrainMaps::on_map(glm::vec2 place) const {
  return {std::max(0.0F, std::min(place.x, last_.x)), std::max(0.0F, std::min(place.y, last_.y))};
}

const TerrainMaps::Level& TerrainMaps::level_at(glm::vec2 place) const {
  place = on_map(place);
  for (const Level& level : levels_) {
    if (place.x >= level.from.x && place.x <= level.to.x && place.y >= level.from.y && place.y <= level.to.y)
      return level;
  }
  return levels_.back();
}

float TerrainMaps::value(int channel, glm::vec2 place) const {
  const Level& level = level_at(place);
  const glm::vec2 own = on_map(place) * level.scale;
  const glm::ivec2 cell(own);
  const glm::vec2 share = own - glm::vec2(cell);
  // The square of the distance to a line is a parabola, which the spline follows exactly. So the middle of a road is
  // found even where it falls between samples.
  const bool squares = is_distance_[channel];
  const float value = between(share.y, !squares, [&](int down) {
    const int y = std::clamp(cell.y + down, level.low.y, level.high.y);
    return between(share.x, !squares, [&](int across) {
      const float sample = level.image->at(channel, std::clamp(cell.x + across, level.low.x, level.high.x), y);
      return squares ? sample * sample : sample;
    });
  });
  return squares ? std::sqrt(std::max(value, 0.0F)) : value;
}

glm::vec3 TerrainMaps::point(glm::vec2 place) const {
  const glm::vec2 level = (on_map(place) / last_ - 0.5F) * extent_;
  return {level.x, value(0, place), level.y};
}

float TerrainMaps::distance_to_lines(glm::vec2 place) const {
  float least = std::numeric_limits<float>::infinity();
  for (int channel = 0; channel < contents_.channels(); ++channel) {
    if (is_distance_[channel]) least = std::min(least, value(channel, place));
  }
  return least;
}

glm::vec3 TerrainMaps::normal(glm::vec2 place, float reach) const {
  place = on_map(place);
  const glm::vec2 low = on_map(place - reach);
  const glm::vec2 high = on_map(place + reach);
  const glm::vec2 rise(value(0, {high.x, place.y}) - value(0, {low.x, place.y}),
                       value(0, {place.x, high.y}) - value(0, {place.x, low.y}));
  const glm::vec2 slope = rise / ((high - low) * spacing());
  return glm::normalize(glm::vec3(-slope.x, 1, -slope.y));
}

std::optional<float> TerrainMaps::water_level(glm::vec2 place) const {
  const Level& level = level_at(place);
  const glm::vec2 own = on_map(place) * level.scale;
  const glm::ivec2 nearest(own + 0.5F);
  const glm::ivec2 low = glm::max(nearest - 1, level.low);
  const glm::ivec2 high = glm::min(nearest + 1, level.high);
  double sum = 0;
  double weights = 0;
  for (int y = low.y; y <= high.y; ++y) {
    for (int x = low.x; x <= high.x; ++x) {
      const float depth = level.image->at(contents_.depth_channel(), x, y);
      if (depth <= 0) continue;
      // A coarse level has smeared the water up its banks, where it is shallow.
      const glm::vec2 nearness = 1.5F - glm::abs(glm::vec2(x, y) - own);
      const double weight = nearness.x * nearness.y * depth;
      sum += weight * (level.image->at(0, x, y) + depth);
      weights += weight;
    }
  }
  return weights > 0 ? std::optional(static_cast<float>(sum / weights)) : std::nullopt;
}

std::vector<TerrainMaps> terrain_maps(const Scene& scene, std::span<const Image> inputs) {
  std::vector<TerrainMaps> maps;
  for (const TerrainObject& terrain : scene.terrains)
    inputs = inputs.subspan(maps.emplace_back(terrain, inputs).contents().inputs());
  return maps;
}

}  // namespace kiln
