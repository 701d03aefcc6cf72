#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <glm/vec3.hpp>
#include <vector>

#include "core/image.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {

struct MeshVertex {
  // Metres from the middle of the map: east, up and south.
  glm::vec3 position;
  glm::vec3 normal;
  // From the top left of the tile's colour map.
  glm::vec2 texture;
};

// One tile of the terrain as triangles. Inside, each level of detail keeps every second row and column of the one
// before. The border keeps every sample, so tiles of any two levels meet without a crack.
class TileMesh {
 public:
  // Anticlockwise from above.
  using Triangle = std::array<uint32_t, 3>;

  // `heights` covers the tile and one sample more. With a second channel it is water and its depth, as
  // level_dry_samples() leaves them, and the mesh has only the cells with a wet corner.
  TileMesh(const Image& heights, const MapGrid& grid, const Rect& tile, int level);

  bool is_water() const { return heights_.channels() > 1; }
  size_t vertex_count() const { return vertex_count_; }
  size_t triangle_count() const { return triangle_count_; }
  // The lowest and the highest corner of the box around the vertices.
  std::array<glm::vec3, 2> bounds() const;

  // The mesh comes in strips of a few rows, from north to south, which threads may visit at once.
  int strip_count() const { return ceil_divide(tile_.height, kStripRows); }
  void for_each_vertex(int strip, const std::function<void(const MeshVertex&)>& visit) const;
  void for_each_triangle(int strip, const std::function<void(const Triangle&)>& visit) const;

 private:
  static constexpr int kStripRows = 8;

  // The corners are samples of the tile, counted row by row.
  template <class Visit>
  void triangulate(int strip, const Visit& visit) const;
  // How many cells from this one eastwards make one quad of water: none if it is dry, and many on a lake.
  int water_span(int x, int y) const;
  glm::vec3 position(int x, int y) const;
  std::vector<uint32_t> outline(const Rect& quad) const;
  uint32_t sample(int x, int y) const { return y * tile_.width + x; }

  const Image& heights_;
  MapGrid grid_;
  glm::dvec2 spacing_;
  Rect tile_;
  int stride_;
  // For each sample of the tile.
  std::vector<uint32_t> vertex_numbers_;
  size_t vertex_count_ = 0;
  size_t triangle_count_ = 0;
};

// Gives each dry sample of a tile the level of the water beside it, so that the surface ends under the bank.
void level_dry_samples(Image& water_and_depth, const Rect& tile);

}  // namespace kiln
