#include "picture/canvas.h"

#include <glm/geometric.hpp>
#include <glm/vec4.hpp>

#include "core/isa_list.h"

namespace kiln {
namespace {

constexpr int kChequerSide = 16;

int scaled_down(int position, int from, int to) { return static_cast<int>(int64_t{position} * to / from); }
int scaled_up(int position, int from, int to) {
  return static_cast<int>(ceil_divide<int64_t>(int64_t{position} * to, from));
}

// The first cell of each pixel in a range, and of the one after.
std::vector<int> first_cells(int first, int end, int pixels, int cells) {
  std::vector<int> starts;
  for (int pixel = first; pixel <= end; ++pixel) starts.push_back(scaled_down(pixel, pixels, cells));
  return starts;
}

float mean(const Image& tile, int channel, const Rect& box) {
  float sum = 0;
  for (int y = box.y; y < box.bottom(); ++y) {
    const float* row = tile.cell(channel, box.x, y);
    for (int x = 0; x < box.width; ++x) sum += row[x];
  }
  return sum / static_cast<float>(box.width * box.height);
}

}  // namespace

// A pixel belongs to the tile that holds its first cell, and is shaded from its cells in that tile alone.
template <class Shade>
Rect Canvas::paint(Rect tile, const Rect& window, int rank, const Shade& shade) {
  tile = tile.intersection(window);
  if (tile.empty()) return {};
  tile.x -= window.x;
  tile.y -= window.y;
  const Size grid = window.size();
  const Size size = image_.rect().size();
  const Rect pixels = Rect::between(
      scaled_up(tile.x, grid.width, size.width), scaled_up(tile.y, grid.height, size.height),
      scaled_up(tile.right(), grid.width, size.width), scaled_up(tile.bottom(), grid.height, size.height));
  const std::vector<int> lefts = first_cells(pixels.x, pixels.right(), size.width, grid.width);
  const std::vector<int> tops = first_cells(pixels.y, pixels.bottom(), size.height, grid.height);
  for (int row = 0; row < pixels.height; ++row) {
    const int y = pixels.y + row;
    const int bottom = std::clamp(tops[row + 1], tops[row] + 1, tile.bottom());
    for (int column = 0; column < pixels.width; ++column) {
      const int x = pixels.x + column;
      int& painted = ranks_[int64_t{y} * size.width + x];
      if (painted > rank) continue;
      painted = rank;
      const int right = std::clamp(lefts[column + 1], lefts[column] + 1, tile.right());
      const glm::vec4 color =
          shade(Rect{window.x + lefts[column], window.y + tops[row], right - lefts[column], bottom - tops[row]});
      for (int channel = 0; channel < 4; ++channel) image_.at(channel, x, y) = color[channel];
    }
  }
  return pixels;
}

Rect Canvas::paint_colors(const Image& tile, const Rect& window, int rank) {
  return paint(tile.rect(), window, rank, [&](const Rect& box) {
    if (tile.channels() < 3) return glm::vec4(glm::vec3(mean(tile, 0, box)), 1);
    return glm::vec4(mean(tile, 0, box), mean(tile, 1, box), mean(tile, 2, box),
                     tile.channels() > 3 ? mean(tile, 3, box) : 1);
  });
}

void Canvas::paint_relief(const Image& heights, Size grid, glm::dvec2 extent) {
  constexpr glm::vec3 kToLight(-0.5, 0.7071, -0.5);
  constexpr glm::vec3 kClay(0.7, 0.675, 0.625);
  constexpr float kAmbient = 0.06;
  const glm::vec2 spacing = extent / glm::dvec2(std::max(grid.width - 1, 1), std::max(grid.height - 1, 1));
  paint(heights.rect(), Rect::of(grid), 0, [&](const Rect& box) {
    const Rect span = box.grown(1, 1).intersection(heights.rect());
    const auto slope = [](float from, float to, int cells, float step) {
      return (to - from) / (static_cast<float>(std::max(cells - 1, 1)) * step);
    };
    const float east =
        slope(heights.at(0, span.x, box.y), heights.at(0, span.right() - 1, box.y), span.width, spacing.x);
    const float south =
        slope(heights.at(0, box.x, span.y), heights.at(0, box.x, span.bottom() - 1), span.height, spacing.y);
    const float light = std::max(glm::dot(glm::normalize(glm::vec3(-east, 1, -south)), kToLight), 0.0F);
    return glm::vec4(kClay * (kAmbient + light * light), 1);
  });
}

std::vector<uint8_t> Canvas::to_rgb(const Development& development) const {
  std::vector<uint8_t> rgb = KILN_WIDE(active_isa(), develop_8)(image_, development);
  const Size size = image_.rect().size();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const int64_t pixel = int64_t{y} * size.width + x;
      if (ranks_[pixel] != kUnpainted) continue;
      std::fill_n(&rgb[3 * pixel], 3, (x / kChequerSide + y / kChequerSide) % 2 == 0 ? 26 : 30);
    }
  }
  return rgb;
}

}  // namespace kiln
