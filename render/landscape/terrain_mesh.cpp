#include "render/landscape/terrain_mesh.h"

#include <tbb/parallel_for.h>

#include <bit>
#include <functional>
#include <glm/common.hpp>
#include <numbers>

#include "shaders/support/ground_layers.h"

namespace kiln {
namespace {

// The ground is a quadtree of square blocks, each a grid of this many cells a side.
constexpr int kBlockCells = 16;
// Vertices lie on a lattice that is this much finer than the samples.
constexpr int kLatticeSteps = 8;
// The widest that a cell may look. Between samples there is only a spline to follow, so there it may be wider.
constexpr float kCellPixels = 2.5F;
constexpr float kSplinePixels = 10;
// Along a road they are finer, or one that is a pixel or two wide would slip between the vertices.
constexpr float kLinePixels = 1;
// A thumbnail gets the detail of a picture of this height, or the camera might end up below the ground.
constexpr int kLeastRows = 256;
// Radians. Finer pixels add no detail far outside the view, where a long lens would otherwise spend all its triangles.
constexpr float kOffscreenPixel = 0.0015F;

Dicing suited_to_terrain(Dicing dicing) {
  const int factor = ceil_divide(kLeastRows, dicing.frame.height);
  dicing.frame = {dicing.frame.width * factor, dicing.frame.height * factor};
  if (!dicing.camera.orthographic) {
    const float pixel = 2 * dicing.camera.half_height / static_cast<float>(dicing.frame.height);
    dicing.offscreen_scale = 1 + (dicing.offscreen_scale - 1) * std::max(kOffscreenPixel / pixel, 1.0F);
  }
  return dicing;
}

glm::vec2 place_of(glm::ivec2 lattice) { return glm::vec2(lattice) / float{kLatticeSteps}; }

struct Block {
  glm::ivec2 corner;
  int cell;  // its side, in lattice steps
  int first_child = 0;

  int side() const { return cell * kBlockCells; }
};

class Quadtree {
 public:
  Quadtree(const TerrainMaps& maps, const TerrainView* view)
      : maps_(maps), view_(view), end_(glm::ivec2(maps.last()) * kLatticeSteps) {
    for (float tolerance = 1; !grow(tolerance);) tolerance *= 1.2F;
  }

  const std::vector<Block>& leaves() const { return leaves_; }
  glm::ivec2 end() const { return end_; }

  // The side of the cells around the lattice square that starts here. Beyond the map, they are as large as can be.
  int cell_at(glm::ivec2 at) const {
    if (!is_on_map(at)) return blocks_[0].cell;
    const Block* block = blocks_.data();
    while (block->first_child != 0) {
      const glm::ivec2 half = (at - block->corner) / (block->side() / 2);
      block = &blocks_[block->first_child + half.x + 2 * half.y];
    }
    return block->cell;
  }

 private:
  bool is_on_map(glm::ivec2 at) const { return at.x >= 0 && at.y >= 0 && at.x < end_.x && at.y < end_.y; }

  // Returns false if that makes too many triangles.
  bool grow(float tolerance) {
    const auto longest = static_cast<unsigned>(ceil_divide(std::max(end_.x, end_.y), kBlockCells));
    blocks_ = {{{0, 0}, std::max(static_cast<int>(std::bit_ceil(longest)), kLatticeSteps)}};
    leaves_.clear();
    const size_t room = view_ != nullptr ? view_->max_triangles() / (size_t{2} * kBlockCells * kBlockCells) : SIZE_MAX;
    for (size_t i = 0; i < blocks_.size(); ++i) {
      const Block block = blocks_[i];
      if (!is_on_map(block.corner)) continue;
      if (!is_too_coarse(block, tolerance)) {
        leaves_.push_back(block);
        continue;
      }
      // An infinite tolerance splits nothing, so the search ends.
      if (blocks_.size() / 4 * 3 + 4 > room) return false;
      blocks_[i].first_child = static_cast<int>(blocks_.size());
      for (int child = 0; child < 4; ++child)
        blocks_.push_back({block.corner + glm::ivec2(child % 2, child / 2) * (block.side() / 2), block.cell / 2});
    }
    return true;
  }

  bool is_too_coarse(const Block& block, float tolerance) const {
    if (view_ == nullptr) return block.cell > kLatticeSteps;
    if (block.cell == 1) return false;
    const float samples = static_cast<float>(block.cell) / kLatticeSteps;
    const float metres = samples * std::max(maps_.spacing().x, maps_.spacing().y);
    for (int i = 0; i < 9; ++i) {
      const glm::vec2 place = place_of(block.corner + glm::ivec2(i % 3, i / 3) * (block.side() / 2));
      float pixels = samples > 1.5F * maps_.coarseness(place) ? kCellPixels : kSplinePixels;
      // Every place in the block is this near to one of the nine.
      const float reach = metres * kBlockCells * std::numbers::sqrt2_v<float> / 4;
      if (samples > 0.75F && maps_.distance_to_lines(place) < reach) pixels = kLinePixels;
      if (metres * view_->pixels_per_metre(maps_.point(place)) > pixels * tolerance) return true;
    }
    return false;
  }

  const TerrainMaps& maps_;
  const TerrainView* view_;
  glm::ivec2 end_;
  std::vector<Block> blocks_;
  std::vector<Block> leaves_;
};

// Cuts one block into triangles. A cell beside finer ones becomes a fan that has their vertices too, so no crack opens.
class BlockMesher {
 public:
  BlockMesher(const Quadtree& tree, const Block& block, const TerrainMaps& maps)
      : tree_(tree), block_(block), maps_(maps) {
    const glm::ivec2 left = tree.end() - block.corner;
    cells_ = glm::min(glm::ivec2(ceil_divide(left.x, block.cell), ceil_divide(left.y, block.cell)), kBlockCells);
    for (int y = 0; y <= cells_.y; ++y) {
      for (int x = 0; x <= cells_.x; ++x) add_vertex(block.corner + glm::ivec2(x, y) * block.cell);
    }
    for (int y = 0; y < cells_.y; ++y) {
      for (int x = 0; x < cells_.x; ++x) add_cell(x, y);
    }
  }

  TerrainMeshes finish() && {
    const TerrainContents& contents = maps_.contents();
    for (const glm::ivec2 lattice : lattice_) {
      const glm::vec2 place = glm::min(place_of(lattice), maps_.last());
      mesh_.normals.push_back(maps_.normal(place, std::max(samples() * 0.7F, 0.5F * maps_.coarseness(place))));
      mesh_.uvs.push_back(place / maps_.last());
      const auto color = [&](int i) { return maps_.value(TerrainContents::kColorChannel + i, place); };
      if (contents.has_color) mesh_.colors.emplace_back(color(0), color(1), color(2), 1);
    }
    for (int channel = contents.first_attribute_channel(); const std::string& name : contents.attributes) {
      std::vector<glm::vec4>& values = mesh_.attributes.emplace_back(Attribute{name}).values;
      for (const glm::ivec2 lattice : lattice_) values.emplace_back(glm::vec3(mean(channel, place_of(lattice))), 1);
      ++channel;
    }
    Mesh water = contents.has_water() ? flood() : Mesh();
    return {std::move(mesh_), std::move(water)};
  }

 private:
  float samples() const { return static_cast<float>(block_.cell) / kLatticeSteps; }

  // Over about a cell, or a distant road would break into dashes.
  float mean(int channel, glm::vec2 place) const {
    if (samples() < 2 * maps_.coarseness(place)) return maps_.value(channel, place);
    float sum = 0;
    const float reach = std::max(std::floor(samples() / 4), 1.0F);
    for (const glm::vec2 side : {glm::vec2(0), glm::vec2(-1, -1), glm::vec2(1, -1), glm::vec2(-1, 1), glm::vec2(1, 1)})
      sum += maps_.value(channel, place + side * reach);
    return sum / 5;
  }

  uint32_t add_vertex(glm::ivec2 lattice) {
    lattice_.push_back(lattice);
    mesh_.positions.push_back(maps_.point(place_of(lattice)));
    return lattice_.size() - 1;
  }

  // Appends the vertices that the neighbours have between two of a cell's corners.
  void follow_side(glm::ivec2 from, glm::ivec2 to, std::vector<uint32_t>& outline) {
    const glm::ivec2 along = glm::sign(to - from);
    const glm::ivec2 outside = glm::min(from, to) + glm::min(glm::ivec2(-along.y, along.x), 0);
    if (tree_.cell_at(outside) >= std::abs(to.x - from.x) + std::abs(to.y - from.y)) return;
    const glm::ivec2 middle = (from + to) / 2;
    follow_side(from, middle, outline);
    if (middle.x <= tree_.end().x && middle.y <= tree_.end().y) outline.push_back(add_vertex(middle));
    follow_side(middle, to, outline);
  }

  void add_cell(int x, int y) {
    const uint32_t first = y * (cells_.x + 1) + x;
    const uint32_t south = first + cells_.x + 1;
    const std::array corners{first, south, south + 1, first + 1};
    const std::array is_outer{x == 0, y == kBlockCells - 1, x == kBlockCells - 1, y == 0};
    outline_.clear();
    for (int side = 0; side < 4; ++side) {
      outline_.push_back(corners[side]);
      if (is_outer[side]) follow_side(lattice_[corners[side]], lattice_[corners[(side + 1) % 4]], outline_);
    }
    if (outline_.size() > 4) {
      const uint32_t middle = add_vertex((lattice_[first] + glm::min(lattice_[south + 1], tree_.end())) / 2);
      for (size_t i = 0; i < outline_.size(); ++i)
        mesh_.triangles.emplace_back(middle, outline_[i], outline_[(i + 1) % outline_.size()]);
      return;
    }
    // Each square is cut along its more level diagonal, which follows ridges and valleys instead of notching them.
    const auto rise = [&](uint32_t from, uint32_t to) {
      return std::abs(mesh_.positions[from].y - mesh_.positions[to].y);
    };
    const bool falling = rise(first, south + 1) <= rise(first + 1, south);
    mesh_.triangles.emplace_back(first, south, falling ? south + 1 : first + 1);
    mesh_.triangles.emplace_back(falling ? first : south, south + 1, first + 1);
  }

  // Negative on dry land, even where a bank is lower than the water beside it.
  float depth_at(uint32_t vertex) const {
    constexpr float kLeastFreeboard = 0.02F;
    const glm::vec2 place = place_of(lattice_[vertex]);
    const std::optional<float> level = maps_.water_level(place);
    if (!level) return -0.2F * samples() * maps_.spacing().x;
    const float baked = maps_.value(maps_.contents().depth_channel(), place);
    return std::min(*level - mesh_.positions[vertex].y, 8 * baked - kLeastFreeboard);
  }

  // The water has the ground's own triangles, wherever a corner is wet.
  Mesh flood() const {
    std::vector<float> depths(lattice_.size());
    for (uint32_t i = 0; i < depths.size(); ++i) depths[i] = depth_at(i);
    Mesh water{.attributes = {{std::string(kDepthAttribute)}}};
    std::vector<int> numbers(depths.size(), -1);
    const auto number_of = [&](uint32_t i) {
      if (numbers[i] >= 0) return numbers[i];
      water.positions.push_back(mesh_.positions[i] + glm::vec3(0, depths[i], 0));
      water.normals.emplace_back(0, 1, 0);
      water.uvs.push_back(mesh_.uvs[i]);
      water.attributes[0].values.emplace_back(glm::vec3(depths[i]), 1);
      return numbers[i] = static_cast<int>(water.positions.size()) - 1;
    };
    for (const glm::uvec3& corners : mesh_.triangles) {
      if (!(std::max({depths[corners.x], depths[corners.y], depths[corners.z]}) > 0)) continue;
      // Braces fix the order in which the corners are numbered.
      const glm::uvec3 numbered{number_of(corners.x), number_of(corners.y), number_of(corners.z)};
      water.triangles.push_back(numbered);
    }
    return water;
  }

  const Quadtree& tree_;
  Block block_;
  const TerrainMaps& maps_;
  glm::ivec2 cells_{0};
  Mesh mesh_;
  std::vector<glm::ivec2> lattice_;  // for each vertex
  std::vector<uint32_t> outline_;
};

}  // namespace

TerrainView::TerrainView(const Dicing& dicing, const glm::mat4x3& transform)
    : dicing_(suited_to_terrain(dicing)), target_(dicing_, {}, transform) {}

Mesh joined(std::vector<Mesh> pieces) {
  Mesh whole;
  const auto join = [&](const auto& member_of) {
    size_t size = 0;
    for (Mesh& piece : pieces) size += member_of(piece).size();
    auto& all = member_of(whole);
    all.reserve(size);
    for (Mesh& piece : pieces) {
      const auto own = std::move(member_of(piece));
      all.insert(all.end(), own.begin(), own.end());
    }
  };
  for (uint32_t first = 0; Mesh& piece : pieces) {
    for (glm::uvec3& corners : piece.triangles) corners += first;
    first += piece.positions.size();
  }
  join(std::mem_fn(&Mesh::positions));
  join(std::mem_fn(&Mesh::triangles));
  join(std::mem_fn(&Mesh::normals));
  join(std::mem_fn(&Mesh::uvs));
  join(std::mem_fn(&Mesh::colors));
  for (size_t i = 0; !pieces.empty() && i < pieces[0].attributes.size(); ++i) {
    whole.attributes.push_back({pieces[0].attributes[i].name});
    join([i](Mesh& mesh) -> auto& { return mesh.attributes[i].values; });
  }
  return whole;
}

TerrainMeshes terrain_meshes(const TerrainMaps& maps, const TerrainView* view) {
  const Quadtree tree(maps, view);
  std::vector<Mesh> ground(tree.leaves().size());
  std::vector<Mesh> water(ground.size());
  tbb::parallel_for(size_t{0}, ground.size(), [&](size_t i) {
    TerrainMeshes block = BlockMesher(tree, tree.leaves()[i], maps).finish();
    ground[i] = std::move(block.ground);
    water[i] = std::move(block.water);
  });
  return {joined(std::move(ground)), joined(std::move(water))};
}

}  // namespace kiln
