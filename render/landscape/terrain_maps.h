#pragma once

#include <bit>
#include <span>

#include "core/image.h"
#include "scene/scene.h"
#include "scene/terrain_contents.h"

namespace kiln {

// What was baked of one terrain. A place is in samples of the finest level, from the north-west corner. Each value
// depends on its place alone, so meshes that share a place meet there.
class TerrainMaps {
 public:
  // `inputs` starts with the terrain's own, and must outlast it. Throws Error if they do not suit the terrain.
  TerrainMaps(const TerrainObject& terrain, std::span<const Image> inputs);

  const TerrainContents& contents() const { return contents_; }
  const Image& points(size_t scatter) const { return inputs_[levels_.size() + scatter]; }
  // The place of the south-east corner, and the metres between samples.
  glm::vec2 last() const { return last_; }
  glm::vec2 spacing() const { return extent_ / last_; }
  // The samples between those of the finest level that holds a place.
  float coarseness(glm::vec2 place) const { return 1 / level_at(place).scale.x; }

  glm::vec2 place_of(const glm::vec3& point) const { return (glm::vec2(point.x, point.z) / extent_ + 0.5F) * last_; }
  // All of these take a place beyond the map to its edge.
  float value(int channel, glm::vec2 place) const;
  glm::vec3 point(glm::vec2 place) const;
  // The least of its attributes that are distances, as from the middle of a road. Infinite if it has none.
  float distance_to_lines(glm::vec2 place) const;
  // Of the slope between the places that lie `reach` to each side.
  glm::vec3 normal(glm::vec2 place, float reach) const;
  // The height of the water, which carries on level for a sample under its banks. Empty further from it.
  std::optional<float> water_level(glm::vec2 place) const;

 private:
  struct Level {
    const Image* image;
    glm::vec2 scale;       // from a place to its own samples
    glm::ivec2 low, high;  // the samples that it holds
    glm::vec2 from, to;    // the places that it serves
  };

  const Level& level_at(glm::vec2 place) const;
  glm::vec2 on_map(glm::vec2 place) const;

  TerrainContents contents_;
  std::span<const Image> inputs_;
  glm::vec2 extent_;
  glm::vec2 last_{1};
  std::vector<Level> levels_;
  std::vector<bool> is_distance_;  // for each channel
};

// The random numbers of a place, from 0 to 1 (Steele, Lea and Flood 2014, "Fast splittable pseudorandom number
// generators").
class RandomStream {
 public:
  explicit RandomStream(glm::ivec2 place) : state_(std::bit_cast<uint64_t>(place)) {}

  float operator()() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return static_cast<float>(bits >> 40) * 0x1p-24F;
  }

 private:
  uint64_t state_;
};

// The maps of each of a scene's terrains, whose inputs follow one another.
std::vector<TerrainMaps> terrain_maps(const Scene& scene, std::span<const Image> inputs);

}  // namespace kiln
