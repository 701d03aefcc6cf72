#include "shaders/terrain/support/pools.h"

#include <algorithm>
#include <glm/geometric.hpp>
#include <map>

#include "shaders/support/list_tile.h"

namespace kiln {
namespace {

struct PoolSize {
  double cells = 0;
  double depth = 0;

  void add(const PoolSize& part) {
    cells += part.cells;
    depth = std::max(depth, part.depth);
  }
  bool is_lake(const LakeRules& rules) const { return cells >= rules.cells && depth >= rules.depth; }
};

// Parts that are joined into pools. A pool is named by its first part.
class Pools {
 public:
  int add(const PoolSize& size) {
    sizes_.push_back(size);
    return names_.emplace_back(static_cast<int>(names_.size()));
  }
  int pool_of(int part) {
    while (names_[part] != part) part = names_[part] = names_[names_[part]];
    return part;
  }
  void join(int a, int b) {
    const auto [first, second] = std::minmax({pool_of(a), pool_of(b)});
    if (first == second) return;
    names_[second] = first;
    sizes_[first].add(sizes_[second]);
  }
  const PoolSize& size_of(int part) { return sizes_[pool_of(part)]; }

 private:
  std::vector<int> names_;
  std::vector<PoolSize> sizes_;
};

// Wet cells in a row, up to but not including `end`.
struct WetRun {
  int y;
  int start;
  int end;
};

// Each run is the part of that number.
struct BlockPools {
  explicit BlockPools(const PoolBlock& block) {
    const Rect rect = block.rect();
    for (int y = rect.y; y < rect.bottom(); ++y) {
      const float* ground = block.ground.cell(0, rect.x, y);
      const float* water = block.water.cell(0, rect.x, y);
      if (std::memcmp(ground, water, rect.width * sizeof(float)) == 0) continue;
      for (int x = 0; x < rect.width; ++x) {
        const int start = x;
        float depth = 0;
        for (; x < rect.width && water[x] > ground[x]; ++x) depth = std::max(depth, water[x] - ground[x]);
        if (x == start) continue;
        // The next blocks count the east and south rims.
        const int own = y - rect.y == block.side ? 0 : std::min(x, block.side) - start;
        pools.add({static_cast<double>(own), depth});
        runs.push_back({y, rect.x + start, rect.x + x});
        join_last_run();
      }
    }
  }

  void join_last_run() {
    const WetRun& run = runs.back();
    while (runs[above].y < run.y - 1 || (runs[above].y < run.y && runs[above].end < run.start)) ++above;
    for (int other = above; runs[other].y < run.y && runs[other].start <= run.end; ++other)
      pools.join(other, static_cast<int>(runs.size()) - 1);
  }

  std::vector<WetRun> runs;
  Pools pools;
  // The first run that the next can touch.
  int above = 0;
};

struct PoolName {
  float block;
  float pool;

  auto operator<=>(const PoolName&) const = default;
};

// The first cell of a stretch of water along a rim. The blocks on both sides list it.
struct RimPool {
  PoolName name;
  float x;
  float y;
  // Of the block's part of the pool.
  float cells;
  float depth;
};

PoolName name_of(const PoolBlock& block, int pool) {
  return {static_cast<float>(block.index.y * ceil_divide(block.grid.width, block.side) + block.index.x),
          static_cast<float>(pool)};
}

// From the middle of one side of a cell to that of another, in half cells.
struct WaterlinePiece {
  std::array<float, 2> from;
  std::array<float, 2> to;
  // Where the water meets the ground on the first side.
  float x;
  float z;
  float level;
};

// Drops the stations that lie close to the line between those that are kept (Douglas and Peucker 1973).
Polyline simplified(const Polyline& line, double tolerance) {
  Polyline result{line.front()};
  size_t first = 0;
  for (std::vector<size_t> ends{line.size() - 1, 2 * line.size() / 3, line.size() / 3}; !ends.empty();) {
    const glm::dvec2 chord = line[ends.back()].place - line[first].place;
    std::pair<double, size_t> furthest{tolerance, 0};
    for (size_t i = first + 1; i < ends.back(); ++i) {
      const glm::dvec2 offset = line[i].place - line[first].place;
      const double along = std::clamp(glm::dot(offset, chord) / std::max(glm::dot(chord, chord), 1e-12), 0.0, 1.0);
      furthest = std::max(furthest, {glm::length(offset - chord * along), i});
    }
    if (furthest.second > 0) {
      ends.push_back(furthest.second);
      continue;
    }
    first = ends.back();
    ends.pop_back();
    result.push_back(line[first]);
  }
  return result;
}

}  // namespace

Image list_rim_pools(const PoolBlock& block, const Rect& tile) {
  const Rect rect = block.rect();
  BlockPools found(block);
  std::vector<RimPool> list;
  for (int part = 0; part < std::ssize(found.runs); ++part) {
    const WetRun& run = found.runs[part];
    const auto add = [&](int x) {
      const PoolSize& size = found.pools.size_of(part);
      list.push_back({name_of(block, found.pools.pool_of(part)), static_cast<float>(x), static_cast<float>(run.y),
                      static_cast<float>(size.cells), static_cast<float>(size.depth)});
    };
    if (run.y == rect.y || run.y == rect.bottom() - 1) add(run.start);
    for (const int x : {rect.x, rect.right() - 1}) {
      if (x < run.start || x >= run.end) continue;
      if (run.y == rect.y || block.water.at(0, x, run.y - 1) <= block.ground.at(0, x, run.y - 1)) add(x);
    }
  }
  return pack_list<RimPool>(tile, list);
}

Image choose_lakes(const Image& rim_pools, const LakeRules& rules, const Rect& tile) {
  Pools pools;
  std::map<PoolName, int> parts;
  std::map<std::pair<float, float>, int> cells;
  for_each_in_list<RimPool>(rim_pools, [&](const RimPool& rim) {
    const auto [named, is_new] = parts.try_emplace(rim.name);
    if (is_new) named->second = pools.add({rim.cells, rim.depth});
    pools.join(named->second, cells.try_emplace({rim.x, rim.y}, named->second).first->second);
  });
  std::vector<PoolName> chosen;
  for (const auto& [name, part] : parts) {
    if (pools.size_of(part).is_lake(rules)) chosen.push_back(name);
  }
  return pack_list<PoolName>(tile, chosen);
}

Image drain_small_pools(const PoolBlock& block, const Image& chosen, const LakeRules& rules, const Rect& tile) {
  const std::vector<PoolName> lakes = unpack_list<PoolName>(chosen);
  BlockPools found(block);
  Image water(tile, 1);
  water.paste(block.ground);
  for (int part = 0; part < std::ssize(found.runs); ++part) {
    const WetRun& run = found.runs[part];
    const bool is_lake = found.pools.size_of(part).is_lake(rules) ||
                         std::ranges::binary_search(lakes, name_of(block, found.pools.pool_of(part)));
    if (!is_lake || run.y == tile.bottom()) continue;
    std::copy_n(block.water.cell(0, run.start, run.y), std::min(run.end, tile.right()) - run.start,
                water.cell(0, run.start, run.y));
  }
  return water;
}

// Marching squares.
Image list_waterline(const PoolBlock& block, const MapGrid& grid, const Rect& tile) {
  const Rect rect = block.rect();
  const auto ground = [&](glm::ivec2 cell) { return double{block.ground.at(0, cell.x, cell.y)}; };
  const auto water = [&](glm::ivec2 cell) { return block.water.at(0, cell.x, cell.y); };
  std::vector<WaterlinePiece> pieces;
  for (int y = rect.y; y + 1 < rect.bottom(); ++y) {
    for (int x = rect.x; x + 1 < rect.right(); ++x) {
      const auto corner = [&](int k) { return glm::ivec2(x + (k + 1) / 2 % 2, y + k / 2 % 2); };
      const auto is_wet = [&](int k) { return water(corner(k)) > ground(corner(k)); };
      for (int leaves = 0; leaves < 4; ++leaves) {
        if (!is_wet(leaves) || is_wet(leaves + 1)) continue;
        int returns = leaves + 1;
        while (!is_wet(returns + 1)) ++returns;
        const glm::ivec2 wet = corner(leaves);
        const glm::ivec2 dry = corner(leaves + 1);
        const double share = (water(wet) - ground(wet)) / (std::max<double>(ground(dry), water(wet)) - ground(wet));
        const glm::vec2 place((glm::dvec2(wet) + glm::dvec2(dry - wet) * share) * grid.spacing() - grid.extent / 2.0);
        const glm::vec2 from(wet + dry);
        const glm::vec2 to(corner(returns) + corner(returns + 1));
        pieces.push_back({{from.x, from.y}, {to.x, to.y}, place.x, place.y, water(wet)});
      }
    }
  }
  return pack_list<WaterlinePiece>(tile, pieces);
}

// No lake touches the map's edge, so every line closes.
std::vector<Polyline> join_waterlines(const Image& pieces, const MapGrid& grid) {
  std::vector<WaterlinePiece> all = unpack_list<WaterlinePiece>(pieces);
  std::ranges::sort(all, {}, &WaterlinePiece::from);
  std::vector<bool> used(all.size());
  std::vector<Polyline> lines;
  for (size_t first = 0; first < all.size(); ++first) {
    if (used[first]) continue;
    Polyline line;
    for (size_t at = first; !used.at(at);
         at = std::ranges::lower_bound(all, all[at].to, {}, &WaterlinePiece::from) - all.begin()) {
      used[at] = true;
      line.push_back({.place = {all[at].x, all[at].z}, .height = all[at].level});
    }
    line.push_back(line.front());
    lines.push_back(simplified(line, grid.finest_spacing() / 2));
  }
  return lines;
}

}  // namespace kiln
