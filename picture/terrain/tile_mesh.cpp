#include "picture/terrain/tile_mesh.h"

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
    for (int x = 0; x < cells.width; x += span(x, cells.width)) {
      const Rect quad{x, y, span(x, cells.width), span(y, cells.height)};
      const bool on_border = x == 0 || y == 0 || quad.right() == cells.width || quad.bottom() == cells.height;
      if (stride_ == 1 || !on_border) {
        visit(Triangle{sample(x, y), sample(x, quad.bottom()), sample(quad.right(), y)});
        visit(Triangle{sample(quad.right(), y), sample(x, quad.bottom()), sample(quad.right(), quad.bottom())});
        continue;
      }
      const uint32_t middle = sample(x + quad.width / 2, y + quad.height / 2);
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
  glm::vec3 lowest = position(tile_.x, tile_.y);
  glm::vec3 highest = position(tile_.right() - 1, tile_.bottom() - 1);
  for (int y = 0; y < tile_.height; ++y) {
    for (int x = 0; x < tile_.width; ++x) {
      if (vertex_numbers_[sample(x, y)] == kUnused) continue;
      lowest.y = std::min(lowest.y, heights_.at(0, tile_.x + x, tile_.y + y));
      highest.y = std::max(highest.y, heights_.at(0, tile_.x + x, tile_.y + y));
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
      visit({position(x, y), glm::normalize(upwards),
             (glm::vec2(x - tile_.x, y - tile_.y) + 0.5F) / glm::vec2(tile_.width, tile_.height)});
    }
  }
}

void TileMesh::for_each_triangle(int strip, const std::function<void(const Triangle&)>& visit) const {
  triangulate(strip, [&](const Triangle& corners) {
    visit({vertex_numbers_[corners[0]], vertex_numbers_[corners[1]], vertex_numbers_[corners[2]]});
  });
}

}  // namespace kiln
