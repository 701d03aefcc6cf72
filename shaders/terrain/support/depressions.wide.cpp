#include "shaders/terrain/support/depressions.h"

#include <bit>

#include "shaders/terrain/support/map_grid.h"
#include "shaders/terrain/support/spill_tree.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

enum SpillChannel : uint8_t { kSpillTarget, kSpillHeight };

struct Blocks {
  explicit Blocks(const Value& parameters)
      : grid(size_of_pair(parameters["size"])), side(static_cast<int>(parameters["side"].integer())) {}

  Rect rect(int column, int row) const {
    return Rect{column * side, row * side, side + 1, side + 1}.intersection(Rect::of(grid));
  }
  // A block's first basins are the outlet and then each place on its rim.
  int rim_basin(int edge, int step) const { return 1 + edge * side + step; }
  int first_inner_basin() const { return rim_basin(kRimSides, 0); }

  // Calls visit(edge, step, x, y) once for each cell of a block's rim, clockwise.
  template <class Visit>
  static void for_each_on_rim(const Rect& block, const Visit& visit) {
    const int east = block.right() - 1;
    const int south = block.bottom() - 1;
    for (int step = 0; step < block.width - 1; ++step) {
      visit(0, step, block.x + step, block.y);
      visit(2, step, east - step, south);
    }
    for (int step = 0; step < block.height - 1; ++step) {
      visit(1, step, east, block.y + step);
      visit(3, step, block.x, south - step);
    }
  }

  Size grid;
  int side;
};

// Keeps the lowest pass of each pair of basins that it has seen lately, since a border is met many times in a row.
class PassList {
 public:
  KILN_INLINE void add(float height, int a, int b) {
    Pass& slot = recent_[(static_cast<uint32_t>(a) * 0x9e3779b1U + static_cast<uint32_t>(b) * 0x85ebca77U) >> kShift];
    if (slot.a != a || slot.b != b) {
      if (slot.a != slot.b) passes_.push_back(slot);
      slot = {height, a, b};
    }
    slot.height = std::min(slot.height, height);
  }

  std::vector<Pass> finish() && {
    for (const Pass& pass : recent_) {
      if (pass.a != pass.b) passes_.push_back(pass);
    }
    return std::move(passes_);
  }

 private:
  static constexpr uint32_t kShift = 20;

  std::vector<Pass> recent_ = std::vector<Pass>(size_t{1} << (32 - kShift));
  std::vector<Pass> passes_;
};

// Divides a block among the places where its water ends up: the outlet, a cell on its rim, or a pit.
class Basins {
 public:
  Basins(const KernelCall& call, const Blocks& blocks, const Rect& block)
      : blocks_(blocks),
        block_(block),
        height_(call.inputs[0], static_cast<int>(call.parameters["channel"].integer())),
        sinks_(call.parameters.has("sinks") ? &call.inputs[1] : nullptr),
        sea_level_(call.parameters.has("sea_level") ? call.parameters["sea_level"].number() : -kInfinity),
        stride_(block.width + kLanes),
        count_(blocks.first_inner_basin()),
        cells_(static_cast<size_t>(stride_) * block.height + kLanes, ~SpillTree::kOutlet) {
    point_downhill();
    name_rim();
    follow_pointers();
    find_passes();
  }

  void add_exit(int basin, float height) { passes_.add(height, SpillTree::kOutlet, basin); }
  SpillTree spill_tree() { return {std::move(passes_).finish(), count_}; }
  Int at(int x, int y) const { return Int(-1) - Int::load(&cells_[index(x, y)]); }

 private:
  int index(int x, int y) const { return (y - block_.y) * stride_ + x - block_.x; }

  Mask is_outlet(int x, int y) const {
    const Mask sea = height_(x, y) <= sea_level_;
    return sinks_ == nullptr ? sea : sea | (Float::load(sinks_->cell(0, x, y)) > 0.0F);
  }

  // Level ground falls towards the first cell, so that a flat is one basin and not thousands.
  void point_downhill() {
    const Rect inner = block_.grown(-1, -1);
    for_each_vector(inner, [&](int x, int y) {
      Float lowest = height_(x, y);
      Int step = 0;
#pragma GCC unroll 8
      for (int k = 0; k < kNeighbourCount; ++k) {
        const Float other = height_(x + kNeighbourX[k], y + kNeighbourY[k]);
        const bool earlier = kNeighbourY[k] < 0 || (kNeighbourY[k] == 0 && kNeighbourX[k] < 0);
        const Mask lower = earlier ? other <= lowest : other < lowest;
        step = select(lower, Int(kNeighbourY[k] * stride_ + kNeighbourX[k]), step);
        lowest = min(lowest, other);
      }
      const Mask drains = is_outlet(x, y) | !Mask::first(inner.right() - x);
      select(drains, Int(~SpillTree::kOutlet), Int::lane_index() + index(x, y) + step).store(&cells_[index(x, y)]);
      for (uint32_t pits = lane_bits((step == 0) & !drains); pits != 0; pits &= pits - 1) {
        cells_[index(x, y) + std::countr_zero(pits)] = ~count_++;
      }
    });
  }

  void name_rim() {
    Blocks::for_each_on_rim(block_, [&](int edge, int step, int x, int y) {
      const int basin = blocks_.rim_basin(edge, step);
      cells_[index(x, y)] = ~basin;
      const bool on_edge = x == 0 || y == 0 || x == blocks_.grid.width - 1 || y == blocks_.grid.height - 1;
      if (on_edge || any(is_outlet(x, y) & Mask::first(1))) add_exit(basin, height_(x, y).lanes()[0]);
    });
  }

  // Each sweep at least halves every path, and settles those that run against it.
  void follow_pointers() {
    std::vector<int32_t> open;
    for (int at = 0; at + kLanes <= std::ssize(cells_); at += kLanes) open.push_back(at);
    while (!open.empty()) {
      size_t kept = 0;
      for (const int at : open) {
        const Int own = Int::load(&cells_[at]);
        const Int next = select(own < 0, own, gather(cells_.data(), max(own, 0)));
        next.store(&cells_[at]);
        open[kept] = at;
        kept += all(next < 0) ? 0 : 1;
      }
      open.resize(kept);
      std::ranges::reverse(open);
    }
  }

  void find_passes() {
    constexpr std::array<glm::ivec2, 4> kOnward{{{1, 0}, {0, 1}, {1, 1}, {-1, 1}}};
    std::vector<float> heights(stride_);
    std::vector<int32_t> firsts(stride_);
    std::vector<int32_t> seconds(stride_);
    for (int y = block_.y; y < block_.bottom(); ++y) {
      for (const glm::ivec2 step : kOnward) {
        if (y + step.y == block_.bottom()) continue;
        const int end = block_.right() - std::max(step.x, 0);
        int found = 0;
        for (int x = block_.x + std::max(-step.x, 0); x < end; x += kLanes) {
          const Int own = at(x, y);
          const Int other = at(x + step.x, y + step.y);
          const Mask border = (own != other) & Mask::first(end - x);
          max(height_(x, y), height_(x + step.x, y + step.y)).store_packed(border, &heights[found]);
          min(own, other).store_packed(border, &firsts[found]);
          max(own, other).store_packed(border, &seconds[found]);
          found += count(border);
        }
        for (int i = 0; i < found; ++i) passes_.add(heights[i], firsts[i], seconds[i]);
      }
    }
  }

  const Blocks& blocks_;
  Rect block_;
  PlaneReader height_;
  const Image* sinks_;
  float sea_level_;
  int stride_;
  int count_;
  // The index of a cell further downhill or, once it is known, the complement of the basin.
  std::vector<int32_t> cells_;
  PassList passes_;
};

}  // namespace

Image run_spill(const KernelCall& call) {
  const Blocks blocks(call.parameters);
  const Rect block = blocks.rect(call.tile.x / blocks.side, call.tile.y / kRimSides);
  const SpillTree tree = Basins(call, blocks, block).spill_tree();
  Image result(call.tile, 2);
  Blocks::for_each_on_rim(block, [&](int edge, int step, int, int) {
    const int basin = blocks.rim_basin(edge, step);
    result.at(kSpillTarget, call.tile.x + step, call.tile.y + edge) = static_cast<float>(tree.target(basin));
    result.at(kSpillHeight, call.tile.x + step, call.tile.y + edge) = tree.height(basin);
  });
  return result;
}

Image run_level(const KernelCall& call) {
  const Blocks blocks(call.parameters);
  const int columns = call.grid.width / blocks.side;
  const int rows = call.grid.height / kRimSides;
  // The rims' cells are numbered along the lines that run east, and then along those that run south.
  const int first_southward = 1 + (rows + 1) * blocks.grid.width;
  const auto number_of = [&](int x, int y) {
    if (y % blocks.side == 0 || y == blocks.grid.height - 1)
      return 1 + ceil_divide(y, blocks.side) * blocks.grid.width + x;
    return first_southward + ceil_divide(x, blocks.side) * blocks.grid.height + y;
  };
  std::vector<int> numbers(blocks.first_inner_basin(), SpillTree::kOutlet);
  // Calls visit(number, x, y) with each rim cell's place in this stage's grid.
  const auto for_each_rim_cell = [&](const auto& visit) {
    for (int block = 0; block < columns * rows; ++block) {
      const Rect rect = blocks.rect(block % columns, block / columns);
      Blocks::for_each_on_rim(
          rect, [&](int edge, int step, int x, int y) { numbers[blocks.rim_basin(edge, step)] = number_of(x, y); });
      Blocks::for_each_on_rim(rect, [&](int edge, int step, int, int) {
        visit(numbers[blocks.rim_basin(edge, step)], rect.x + step, block / columns * kRimSides + edge);
      });
    }
    call.checkpoint();
  };

  std::vector<Pass> passes;
  for_each_rim_cell([&, &spills = call.inputs[0]](int number, int x, int y) {
    const auto target = static_cast<int>(spills.at(kSpillTarget, x, y));
    if (target != SpillTree::kNone) passes.push_back({spills.at(kSpillHeight, x, y), number, numbers.at(target)});
  });
  const std::vector<float> levels =
      SpillTree(std::move(passes), first_southward + (columns + 1) * blocks.grid.height).water_levels();
  Image result(call.tile, 1);
  for_each_rim_cell([&](int number, int x, int y) { result.at(0, x, y) = levels[number]; });
  return result;
}

Image run_fill(const KernelCall& call) {
  const Blocks blocks(call.parameters);
  const int row = call.tile.y / blocks.side;
  const Rect block = blocks.rect(call.tile.x / blocks.side, row);
  const PlaneReader height(call.inputs[0], static_cast<int>(call.parameters["channel"].integer()));
  Image result(call.tile, 1);
  // Such a tile holds only the map's edge.
  if (block.width == 1 || block.height == 1) {
    fill_plane(result, 0, call.tile, height);
    return result;
  }
  Basins basins(call, blocks, block);
  if (block != Rect::of(blocks.grid)) {
    Blocks::for_each_on_rim(block, [&](int edge, int step, int, int) {
      basins.add_exit(blocks.rim_basin(edge, step), call.inputs.back().at(0, block.x + step, row * kRimSides + edge));
    });
  }
  const std::vector<float> levels = basins.spill_tree().water_levels();
  fill_plane(result, 0, call.tile, [&](int x, int y) {
    const Float level = gather(levels.data(), basins.at(x, y));
    return select(level > height(x, y), level, height(x, y));
  });
  return result;
}

Image run_sinks(const KernelCall& call) {
  const Size from = size_of_pair(call.parameters["from"]);
  const auto nearest = [](int64_t cell, int source, int target) {
    return static_cast<int>((2 * cell * (target - 1) + source - 1) / (int64_t{2} * (source - 1)));
  };
  const PlaneReader height(call.inputs[0], static_cast<int>(call.parameters["channel"].integer()));
  const PlaneReader filled(call.inputs[1]);
  const Rect inner = call.inputs[0].rect().intersection(Rect::of(from)).grown(-1, -1);
  Image result(call.tile, 1);
  for_each_vector(inner, [&](int x, int y) {
    Mask floor = (height(x, y) < filled(x, y)) & Mask::first(inner.right() - x);
    if (!any(floor)) return;
    for (int k = 0; k < kNeighbourCount; ++k) floor &= height(x, y) <= height(x + kNeighbourX[k], y + kNeighbourY[k]);
    for (uint32_t lanes = lane_bits(floor); lanes != 0; lanes &= lanes - 1) {
      const Rect cell{nearest(x + std::countr_zero(lanes), from.width, call.grid.width),
                      nearest(y, from.height, call.grid.height), 1, 1};
      if (!cell.intersection(call.tile).empty()) result.at(0, cell.x, cell.y) = 1;
    }
  });
  return result;
}

}  // namespace kiln::KILN_ISA
