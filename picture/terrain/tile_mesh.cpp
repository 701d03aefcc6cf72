#include "picture/terrain/tile_mesh.h"

#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <limits>

namespace kiln {
namespace {

constexpr uint32_t kUnused = std::numeric_limits<uint32_t>::max();

}  // namespace

template <class Visit>
void TileMesh::triangulate(int strip, const Visit& visit) const {
  const Size cells{tile_.width - 1, tile_.height - 1};
  // The last quad of a row or a column takes in what is left over.
  const auto span = [&](int start, int total) { return start + 2 * stride_ > total ? total - start : stride_; };
  const int end = std::min((strip + 1) * kStripRows, cells.height - stride_ + 1);
  for (int y = ceil_divide(strip * kStripRows, stride_) * stride_; y < end; y += stride_) {
    for (int x = 0; x < cells.width;) {
      const Rect quad{x, y, is_water() ? water_span(x, y) : span(x, cells.width), span(y, cells.height)};
      x += std::max(quad.width, 1);
      if (quad.empty()) continue;
      const bool on_border = quad.x == 0 || y == 0 || quad.right() == cells.width || quad.bottom() == cells.height;
      if (stride_ == 1 || !on_border) {
        visit(Triangle{sample(quad.x, y), sample(quad.x, quad.bottom()), sample(quad.right(), y)});
        visit(Triangle{sample(quad.right(), y), sample(quad.x, quad.bottom()), sample(quad.right(), quad.bottom())});
        continue;
      }
      const uint32_t middle = sample(quad.x + quad.width / 2, y + quad.height / 2);
      const std::vector<uint32_t> ring = outline(quad);
      for (size_t i = 0; i < ring.size(); ++i) visit(Triangle{middle, ring[i], ring[(i + 1) % ring.size()]});
    }
  }
}

TileMesh::TileMesh(const Image& heights, const MapGrid& grid, const Rect& tile, int level)
    : heights_(heights),
      grid_(grid),
      spacing_(grid.spacing()),
      tile_(tile),
      stride_(std::min({1 << level, tile.width - 1, tile.height - 1})),
      vertex_numbers_(tile.size().area(), kUnused) {
  for (int strip = 0; strip < strip_count(); ++strip) {
    triangulate(strip, [&](const Triangle& corners) {
      ++triangle_count_;
      for (const uint32_t corner : corners) vertex_numbers_[corner] = 0;
    });
  }
  for (uint32_t& number : vertex_numbers_) {
    if (number != kUnused) number = vertex_count_++;
  }
}

int TileMesh::water_span(int x, int y) const {
  const auto any_corner = [&](int channel, int column, const auto& test) {
    const float* upper = heights_.cell(channel, tile_.x + column, tile_.y + y);
    const float* lower = upper + heights_.stride();
    return test(upper[0]) || test(upper[1]) || test(lower[0]) || test(lower[1]);
  };
  const auto is_wet = [](float depth) { return depth > 0; };
  const auto differs = [level = heights_.at(0, tile_.x + x, tile_.y + y)](float other) { return other != level; };
  if (!any_corner(1, x, is_wet)) return 0;
  int end = x;
  while (end < tile_.width - 1 && any_corner(1, end, is_wet) && !any_corner(0, end, differs)) ++end;
  return std::max(end - x, 1);
}

// The corners, and every sample of a side that lies on the tile's border.
std::vector<uint32_t> TileMesh::outline(const Rect& quad) const {
  const auto step = [](int line, int samples, int length) { return line == 0 || line == samples - 1 ? 1 : length; };
  std::vector<uint32_t> ring;
  for (int y = quad.y; y < quad.bottom(); y += step(quad.x, tile_.width, quad.height))
    ring.push_back(sample(quad.x, y));
  for (int x = quad.x; x < quad.right(); x += step(quad.bottom(), tile_.height, quad.width))
    ring.push_back(sample(x, quad.bottom()));
  for (int y = quad.bottom(); y > quad.y; y -= step(quad.right(), tile_.width, quad.height))
    ring.push_back(sample(quad.right(), y));
  for (int x = quad.right(); x > quad.x; x -= step(quad.y, tile_.height, quad.width)) ring.push_back(sample(x, quad.y));
  return ring;
}

glm::vec3 TileMesh::position(int x, int y) const {
  const glm::dvec2 place = glm::dvec2(x, y) * spacing_ - grid_.extent / 2.0;
  return {place.x, heights_.at(0, x, y), place.y};
}

std::array<glm::vec3, 2> TileMesh::bounds() const {
  glm::vec3 lowest(std::numeric_limits<float>::max());
  glm::vec3 highest = -lowest;
  for (int y = 0; y < tile_.height; ++y) {
    for (int x = 0; x < tile_.width; ++x) {
      if (vertex_numbers_[sample(x, y)] == kUnused) continue;
      const glm::vec3 vertex = position(tile_.x + x, tile_.y + y);
      lowest = glm::min(lowest, vertex);
      highest = glm::max(highest, vertex);
    }
  }
  return {lowest, highest};
}

void TileMesh::for_each_vertex(int strip, const std::function<void(const MeshVertex&)>& visit) const {
  const auto run = [](int index, int samples) { return index == 0 || index == samples - 1 ? 1 : 2; };
  const int top = tile_.y + strip * kStripRows;
  for (int y = top; y < std::min(top + kStripRows, tile_.bottom()); ++y) {
    for (int x = tile_.x; x < tile_.right(); ++x) {
      if (vertex_numbers_[sample(x - tile_.x, y - tile_.y)] == kUnused) continue;
      const glm::dvec3 upwards(
          (heights_.at(0, x - 1, y) - heights_.at(0, x + 1, y)) / (spacing_.x * run(x, grid_.size.width)), 1,
          (heights_.at(0, x, y - 1) - heights_.at(0, x, y + 1)) / (spacing_.y * run(y, grid_.size.height)));
      visit({position(x, y), is_water() ? glm::dvec3(0, 1, 0) : glm::normalize(upwards),
             (glm::vec2(x - tile_.x, y - tile_.y) + 0.5F) / glm::vec2(tile_.width, tile_.height)});
    }
  }
}

void TileMesh::for_each_triangle(int strip, const std::function<void(const Triangle&)>& visit) const {
  triangulate(strip, [&](const Triangle& corners) {
    visit({vertex_numbers_[corners[0]], vertex_numbers_[corners[1]], vertex_numbers_[corners[2]]});
  });
}

void level_dry_samples(Image& water_and_depth, const Rect& tile) {
  const auto is_wet = [&](int x, int y) { return water_and_depth.at(1, x, y) > 0; };
  for (int y = tile.y; y < tile.bottom(); ++y) {
    for (int x = tile.x; x < tile.right(); ++x) {
      if (is_wet(x, y)) continue;
      float& level = water_and_depth.at(0, x, y);
      for (int k = 0; k < kNeighbourCount; ++k) {
        const glm::ivec2 other(x + kNeighbourX[k], y + kNeighbourY[k]);
        if (is_wet(other.x, other.y)) level = std::min(level, water_and_depth.at(0, other.x, other.y));
      }
    }
  }
}

}  // namespace kiln
