#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <glm/glm.hpp>
#include <map>

#include "core/error.h"
#include "import/volume/voxels.h"
#include "scene/finite.h"
#include "scene/grid_blob.h"

namespace kiln {
namespace {

static_assert(Voxels::kLeafSide == kBrickSide);
constexpr glm::ivec3 kCube(kBrickSide);
constexpr glm::ivec3 kPair(2);

// What fills a brick or a node, and the seven after it, with which it shares its last voxels.
using Neighbours = std::array<int32_t, 8>;

template <class Find>
Neighbours neighbours_of(const glm::ivec3& place, const Find& find) {
  Neighbours found{};
  for_each_place(glm::ivec3(0), kPair - 1,
                 [&](const glm::ivec3& step) { found[table_index(step, kPair)] = find(place + step); });
  return found;
}

bool are_alike(const Neighbours& neighbours) { return std::ranges::count(neighbours, neighbours[0]) == 8; }

[[noreturn]] void refuse_size() {
  throw InputError("it is too large: a grid may have {} million voxels that vary; use a coarser one",
                   int64_t{GridTables::kMostBricks} * Voxels::kLeafVoxels / 1'000'000);
}

// Finds the leaf or the constant that fills any brick. Such a "source" is the index of a constant, of which the first
// is the background, or the complement of the index of a leaf.
class SourceIndex {
 public:
  explicit SourceIndex(const Voxels& voxels) : constants_{voxels.background} {
    fit(voxels);
    std::map<std::array<float, 3>, int32_t> known{{{constants_[0].x, constants_[0].y, constants_[0].z}, 0}};
    for (const auto& [origin, side, value] : voxels.tiles) {
      const auto [entry, is_new] = known.try_emplace({value.x, value.y, value.z}, constants_.size());
      if (is_new) constants_.push_back(value);
      fill(origin, side, entry->second);
    }
    for (int32_t leaf = 0; leaf < std::ssize(voxels.leaves); ++leaf) fill(voxels.leaves[leaf], kBrickSide, ~leaf);
  }

  const glm::dvec3& origin() const { return origin_; }
  const glm::ivec3& size() const { return size_; }
  const std::vector<glm::vec3>& constants() const { return constants_; }

  // The constant that fills a node, or a negative number if none does.
  int32_t of_node(const glm::ivec3& node) const {
    return glm::all(glm::lessThan(node, size_)) ? places_[table_index(node, size_)] : 0;
  }

  int32_t of_brick(const glm::ivec3& brick) const {
    const int32_t node = of_node(brick >> 3);
    return node >= 0 ? node : nodes_[~node][table_index(brick & 7, kCube)];
  }

 private:
  // It leaves a brick before the first voxel, to interpolate from the background.
  void fit(const Voxels& voxels) {
    Bounds bounds;
    for (const Voxels::Tile& tile : voxels.tiles) {
      bounds.include(tile.origin);
      bounds.include(glm::dvec3(tile.origin) + (tile.side - 1.0));
    }
    for (const glm::ivec3& leaf : voxels.leaves) bounds.include(leaf);
    if (bounds.empty()) bounds.include(glm::dvec3(1));
    origin_ = glm::floor((bounds.low - 1.0) / double{kNodeSide}) * double{kNodeSide};
    const glm::dvec3 size = glm::floor((bounds.high - origin_) / double{kNodeSide}) + 1.0;
    if (size.x * size.y * size.z > GridTables::kMostPlaces ||
        std::max({size.x, size.y, size.z}) > GridTables::kLongestSide) {
      throw InputError(
          "it is too large: its voxels are spread over {:.0f} x {:.0f} x {:.0f}, and {} on each side is the most",
          size.x * kNodeSide, size.y * kNodeSide, size.z * kNodeSide,
          std::lround(std::cbrt(GridTables::kMostPlaces)) * kNodeSide);
    }
    size_ = size;
    places_.resize(table_index(size_ - 1, size_) + 1);
  }

  void fill(const glm::ivec3& origin, int side, int32_t source) {
    const glm::ivec3 first(glm::dvec3(origin) - origin_);
    const glm::ivec3 last = first + (side - 1);
    if (side >= kNodeSide) {
      for_each_place(first / kNodeSide, last / kNodeSide,
                     [&](const glm::ivec3& node) { places_[table_index(node, size_)] = source; });
      return;
    }
    int32_t& node = places_[table_index(first / kNodeSide, size_)];
    if (node >= 0) {
      if (std::ssize(nodes_) == GridTables::kMostNodes) refuse_size();
      nodes_.emplace_back().fill(node);
      node = ~static_cast<int32_t>(nodes_.size() - 1);
    }
    for_each_place(first / kBrickSide, last / kBrickSide,
                   [&](const glm::ivec3& brick) { nodes_[~node][table_index(brick & 7, kCube)] = source; });
  }

  glm::dvec3 origin_{0};
  glm::ivec3 size_{0};
  std::vector<glm::vec3> constants_;
  // A constant, or the complement of the index of a node.
  std::vector<int32_t> places_;
  std::vector<std::array<int32_t, kBricksInNode>> nodes_;
};

class GridBuilder {
 public:
  explicit GridBuilder(const Voxels& voxels) : voxels_(voxels), sources_(voxels) {}

  std::string build() {
    std::vector<int32_t> places;
    for_each_place(glm::ivec3(0), sources_.size() - 1,
                   [&](const glm::ivec3& node) { places.push_back(node_at(node)); });

    // The constants' bricks come first, and share the levels at the start, which are zero.
    const int channels = voxels_.channels;
    std::vector<GridBrick> bricks;
    for (const glm::vec3& constant : sources_.constants()) {
      for (int channel = 0; channel < channels; ++channel)
        bricks.push_back({.least = constant[channel], .most = constant[channel]});
    }
    const size_t first = bricks.size();
    const size_t varying = varying_.size() * channels;
    bricks.resize(first + varying);
    std::vector<uint16_t> levels((1 + varying) * kStoredVoxels);
    // A thread that took up another frame meanwhile would hold two grids.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(size_t{0}, varying, [&](size_t i) {
        bricks[first + i] = quantise(values_of(varying_[i / channels], i % channels), (1 + i) * kStoredVoxels, levels);
      });
    });
    return encode_grid({to_voxels(), sources_.size(), channels, places, nodes_, bricks, levels});
  }

 private:
  using Values = std::array<float, kStoredVoxels>;

  glm::mat4x3 to_voxels() const {
    glm::dmat4 inverse = glm::inverse(glm::dmat4(voxels_.transform));
    inverse[3] -= glm::dvec4(sources_.origin(), 0);
    const glm::mat4x3 stored{glm::dmat4x3(inverse)};
    if (!all_finite(stored) || !std::isnormal(glm::determinant(glm::dmat3(glm::mat3(stored)))))
      throw InputError("its voxels have no size");
    return stored;
  }

  int32_t node_at(const glm::ivec3& node) {
    const auto index = static_cast<int32_t>(nodes_.size() / kBricksInNode);
    const Neighbours around = neighbours_of(node, [&](const glm::ivec3& other) { return sources_.of_node(other); });
    if (std::ranges::min(around) >= 0) {
      if (const auto [entry, is_new] = plain_nodes_.try_emplace(around, index); !is_new) return entry->second;
    }
    if (index == GridTables::kMostNodes) refuse_size();
    for_each_place(node * kCube, node * kCube + (kCube - 1),
                   [&](const glm::ivec3& brick) { nodes_.push_back(brick_at(brick)); });
    return index;
  }

  int32_t brick_at(const glm::ivec3& brick) {
    const Neighbours around = neighbours_of(brick, [&](const glm::ivec3& other) { return sources_.of_brick(other); });
    if (are_alike(around)) return around[0];
    const auto index = static_cast<int32_t>(sources_.constants().size() + varying_.size());
    if (std::ranges::min(around) >= 0) {
      if (const auto [entry, is_new] = plain_bricks_.try_emplace(around, index); !is_new) return entry->second;
    }
    if (std::ssize(varying_) * voxels_.channels >= GridTables::kMostBricks) refuse_size();
    varying_.push_back(around);
    return index;
  }

  Values values_of(const Neighbours& around, size_t channel) const {
    Values values{};
    for_each_place(glm::ivec3(0), kCube, [&](const glm::ivec3& voxel) {
      const int32_t source = around[table_index(voxel >> 3, kPair)];
      values[table_index(voxel, kCube + 1)] =
          source >= 0 ? sources_.constants()[source][static_cast<int>(channel)]
                      : voxels_.values[(size_t{Voxels::kLeafVoxels} * (~source * voxels_.channels + channel)) +
                                       table_index(voxel & 7, kCube)];
    });
    return values;
  }

  static GridBrick quantise(const Values& values, size_t first_level, std::span<uint16_t> levels) {
    const auto [least, most] = std::ranges::minmax(values);
    float step = (most - least) / GridBrick::kTopLevel;
    // Workers flush denormals.
    if (!std::isnormal(step)) step = 0;
    const float scale = step > 0 ? 1 / step : 0;
    std::ranges::transform(values, &levels[first_level], [&, base = least](float value) {
      return static_cast<uint16_t>(std::min<float>((value - base) * scale + 0.5F, GridBrick::kTopLevel));
    });
    return {least, step, static_cast<int32_t>(first_level), least + step * GridBrick::kTopLevel};
  }

  const Voxels& voxels_;
  SourceIndex sources_;
  std::vector<int32_t> nodes_;
  std::vector<Neighbours> varying_;
  // Those that hold only constants, such as the faces of a large tile.
  std::map<Neighbours, int32_t> plain_nodes_, plain_bricks_;
};

}  // namespace

std::string build_grid(const Voxels& voxels) { return GridBuilder(voxels).build(); }

}  // namespace kiln
