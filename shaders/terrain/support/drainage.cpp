#include "shaders/terrain/support/drainage.h"

#include <algorithm>
#include <queue>

#include "core/isa_list.h"
#include "shaders/terrain/support/descent.h"

namespace kiln {

CellValues values_of(const Image& image) {
  CellValues values;
  for (int y = 0; y < image.rect().height; ++y)
    values.insert(values.end(), image.cell(0, 0, y), image.cell(0, image.rect().width, y));
  return values;
}

Drainage::Drainage(const MapGrid& grid, Outlets outlets)
    : receiver(grid.size.area()),
      distance(receiver.size()),
      area(receiver.size()),
      size_(grid.size),
      outlets_(outlets),
      distances_(neighbour_distances(grid.spacing())) {}

void Drainage::flood(const CellValues& height) {
  // No two entries are equal, so every standard library pops them in the same order.
  using Entry = std::pair<float, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> shore;
  std::vector<bool> reached(height.size());
  const auto reach = [&](int cell, int from, float metres) {
    reached[cell] = true;
    receiver[cell] = from;
    distance[cell] = metres;
    shore.emplace(height[cell], cell);
  };
  for (int cell = 0; cell < std::ssize(height); ++cell) {
    if (height[cell] <= outlets_.sea_level) {
      reach(cell, kSea, 0);
    } else if (on_edge(cell % size_.width, cell / size_.width)) {
      reach(cell, kOffMap, outlets_.base_distance);
    }
  }
  while (!shore.empty()) {
    const int cell = shore.top().second;
    shore.pop();
    for_each_neighbour(cell, [&](int neighbour, float metres) {
      if (!reached[neighbour]) reach(neighbour, cell, metres);
    });
  }
  sort_and_accumulate();
}

void Drainage::descend(const CellValues& height, uint32_t seed) {
  KILN_WIDE(active_isa(), choose_receivers)({size_, outlets_, distances_, seed}, height, *this);
  sort_and_accumulate();
}

// Follows each stream from its source for as long as all of a cell's tributaries are in.
void Drainage::sort_and_accumulate() {
  constexpr int8_t kDone = -1;
  std::vector<int8_t> waiting(receiver.size());
  for (const int below : receiver) {
    if (below >= 0) ++waiting[below];
  }
  std::ranges::fill(area, cell_area());
  order.clear();
  for (int source = 0; source < std::ssize(receiver); ++source) {
    for (int cell = source; waiting[cell] == 0 && receiver[cell] != kSea;) {
      waiting[cell] = kDone;
      order.push_back(cell);
      const int below = receiver[cell];
      if (below < 0) break;
      area[below] += area[cell];
      --waiting[below];
      cell = below;
    }
  }
  std::ranges::reverse(order);
}

}  // namespace kiln
