#include "render/media/sparse_grids.h"

#include <algorithm>
#include <glm/glm.hpp>
#include <map>

#include "core/wide_records.h"
#include "scene/grid_blob.h"

namespace kiln::KILN_ISA {

KILN_RECORD(GridBrick, least, step, first_level, most);

namespace {

using Interpolation = GridSet::Interpolation;

constexpr glm::ivec3 kCube(kBrickSide);

struct Interval {
  float least = kInfinity, most = -kInfinity;

  bool holds(const Interval& other) const { return least <= other.least && other.most <= most; }
  void include(const Interval& other) { *this = {std::min(least, other.least), std::max(most, other.most)}; }
};

// A cubic B-spline along one axis is two linear look-ups: Sigg and Hadwiger 2005, "Fast third-order texture filtering".
struct SplineTaps {
  std::array<Float, 2> places, weights;

  KILN_INLINE explicit SplineTaps(Float place) {
    const Float whole = floor(place);
    const Float t = place - whole;
    const Float s = 1.0F - t;
    const Float first = s * s * s * (1.0F / 6);
    const Float last = t * t * t * (1.0F / 6);
    weights[0] = first + fma(t * t, fma(t, 0.5F, -1.0F), 2.0F / 3);
    weights[1] = 1.0F - weights[0];
    places = {whole - first / weights[0], whole + 1.0F + last / weights[1]};
  }
};

class SparseGrid {
 public:
  explicit SparseGrid(Blob blob) : blob_(std::move(blob)), tables_(decode_grid(*blob_)) {
    node_ranges_.resize(tables_.nodes.size() / kBricksInNode * tables_.channels);
    for (size_t i = 0; i < node_ranges_.size(); ++i) {
      for (const int32_t brick : tables_.nodes.subspan(i / tables_.channels * kBricksInNode, kBricksInNode))
        node_ranges_[i].include(range_of(brick_at(brick, static_cast<int>(i % tables_.channels))));
    }
  }

  Vec3 sample(const Vec3& position, Interpolation interpolation) const {
    const glm::mat4x3& to = tables_.to_voxels;
    const Vec3 place = Transform{to[0], to[1], to[2], to[3]}.point(position);
    if (interpolation == Interpolation::kLinear) return trilinear(place);
    if (interpolation == Interpolation::kNearest) return trilinear({round(place.x), round(place.y), round(place.z)});
    const SplineTaps x(place.x);
    const SplineTaps y(place.y);
    const SplineTaps z(place.z);
    Vec3 sum(0.0F);
    for_each_place(glm::ivec3(0), glm::ivec3(1), [&](const glm::ivec3& tap) {
      sum = fma(trilinear({x.places[tap.x], y.places[tap.y], z.places[tap.z]}),
                x.weights[tap.x] * y.weights[tap.y] * z.weights[tap.z], sum);
    });
    return sum;
  }

  VolumeGrids::Extremes extremes(const Bounds& box, Interpolation interpolation) const {
    Bounds places;
    for (const glm::vec3& corner : box.corners())
      places.include(glm::dmat4x3(tables_.to_voxels) * glm::dvec4(corner, 1));
    // It allows for the rounding of places.
    const double reach = interpolation == Interpolation::kCubic ? 1.01 : 0.01;
    const glm::dvec3 low = glm::floor(places.low - reach);
    const glm::dvec3 high = glm::ceil(places.high + reach);
    const glm::dvec3 last = tables_.size * kNodeSide - 1;
    const bool leaves_grid = glm::any(glm::lessThan(low, glm::dvec3(0))) || glm::any(glm::greaterThan(high, last));
    const bool meets_grid = glm::all(glm::lessThanEqual(glm::max(low, 0.0), glm::min(high, last)));
    VolumeGrids::Extremes found;
    for (int channel = 0; channel < tables_.channels; ++channel) {
      Interval range = leaves_grid || !meets_grid ? range_of(brick_at(0, channel)) : Interval();
      if (meets_grid) include_voxels(glm::max(low, 0.0), glm::min(high, last), channel, range);
      // And for that of values.
      const float slack = 2e-6F * (range.most - range.least);
      found.least[channel] = range.least == 0 ? 0 : range.least - slack - 2e-6F * std::abs(range.least);
      found.most[channel] = range.most + slack + 2e-6F * std::abs(range.most);
    }
    return tables_.channels == 3 ? found : VolumeGrids::Extremes{glm::vec3(found.least.x), glm::vec3(found.most.x)};
  }

  float voxel_size() const {
    const glm::mat3 edges = glm::inverse(glm::dmat3(glm::mat3(tables_.to_voxels)));
    return std::min({glm::length(edges[0]), glm::length(edges[1]), glm::length(edges[2])});
  }

 private:
  const GridBrick& brick_at(int32_t brick, int channel) const {
    return tables_.bricks[brick * tables_.channels + channel];
  }
  static Interval range_of(const GridBrick& brick) { return {brick.least, brick.most}; }

  Vec3 trilinear(const Vec3& anywhere) const {
    const glm::vec3 size = tables_.size * kNodeSide;
    // A place that is not a number is outside.
    const auto is_within = [](Float place, float side) { return (place >= 0.0F) & (place < side); };
    const Mask inside = is_within(anywhere.x, size.x) & is_within(anywhere.y, size.y) & is_within(anywhere.z, size.z);
    const Vec3 place = select(inside, anywhere, Vec3(0.0F));
    const Int x = to_int(place.x);
    const Int y = to_int(place.y);
    const Int z = to_int(place.z);
    const Vec3 t = place - Vec3(to_float(x), to_float(y), to_float(z));
    const Int node = gather(tables_.places.data(), ((x >> 6) * tables_.size.y + (y >> 6)) * tables_.size.z + (z >> 6));
    const Int in_node = (x & 56) << 3 | (y & 56) | (z & 56) >> 3;
    const Int brick = select(inside, gather(tables_.nodes.data(), node * kBricksInNode + in_node), 0);
    const Int in_brick = ((x & 7) * kStoredSide + (y & 7)) * kStoredSide + (z & 7);
    if (tables_.channels == 1) return Vec3(within_brick(brick, in_brick, t));
    return {within_brick(brick * 3, in_brick, t), within_brick(brick * 3 + 1, in_brick, t),
            within_brick(brick * 3 + 2, in_brick, t)};
  }

  KILN_INLINE Float within_brick(Int index, Int voxel, const Vec3& t) const {
    const Lanes<GridBrick> brick = gather_records(tables_.bricks.data(), index);
    const Int first_byte = (brick.first_level + voxel) << 1;
    // One gather fetches two neighbours.
    const auto along_z = [&](int rows) __attribute__((always_inline)) {
      const auto* levels = reinterpret_cast<const uint32_t*>(tables_.levels.data());
      const Uint pair = hn::GatherOffset(Uint::Tag(), levels, (first_byte + 2 * kStoredSide * rows).raw);
      return mix(to_float(as<Int>(pair & 0xffffU)), to_float(as<Int>(pair >> 16)), t.z);
    };
    const Float level =
        mix(mix(along_z(0), along_z(1), t.y), mix(along_z(kStoredSide), along_z(kStoredSide + 1), t.y), t.x);
    return fma(level, brick.step, brick.least);
  }

  // Widens a range to hold a box of voxels. It looks into only those nodes and bricks that could widen it.
  void include_voxels(const glm::ivec3& low, const glm::ivec3& high, int channel, Interval& range) const {
    for_each_place(low / kNodeSide, high / kNodeSide, [&](const glm::ivec3& place) {
      const int32_t node = tables_.places[table_index(place, tables_.size)];
      if (range.holds(node_ranges_[node * tables_.channels + channel])) return;
      const glm::ivec3 first = glm::max(low / kBrickSide, place * kBrickSide);
      const glm::ivec3 last = glm::min(high / kBrickSide, place * kBrickSide + (kBrickSide - 1));
      for_each_place(first, last, [&](const glm::ivec3& at) {
        const GridBrick& brick = brick_at(tables_.nodes[node * kBricksInNode + table_index(at & 7, kCube)], channel);
        if (range.holds(range_of(brick))) return;
        range.include(range_within(brick, glm::max(low - at * kBrickSide, 0), glm::min(high - at * kBrickSide, kCube)));
      });
    });
  }

  Interval range_within(const GridBrick& brick, const glm::ivec3& low, const glm::ivec3& high) const {
    if (brick.step == 0 || (low == glm::ivec3(0) && high == kCube)) return range_of(brick);
    uint16_t least = GridBrick::kTopLevel;
    uint16_t most = 0;
    for_each_place(low, high, [&](const glm::ivec3& voxel) {
      const uint16_t level = tables_.levels[brick.first_level + table_index(voxel, kCube + 1)];
      least = std::min(least, level);
      most = std::max(most, level);
    });
    // A look-up rounds by the size of the whole brick's values, but its lowest level is exact.
    const float slack = 1e-6F * (std::abs(brick.least) + std::abs(brick.most));
    const auto value = [&](uint16_t level, float error) {
      return brick.least + (level > 0 ? brick.step * level + error : 0);
    };
    return {value(least, -slack), value(most, slack)};
  }

  Blob blob_;
  GridTables tables_;
  std::vector<Interval> node_ranges_;  // each one's channels in turn
};

class SparseGrids : public VolumeGrids {
 public:
  explicit SparseGrids(Interpolation interpolation) : interpolation_(interpolation) {}

  void add(int32_t id, std::shared_ptr<const SparseGrid> grid) { grids_.emplace(id, std::move(grid)); }

  bool has(int32_t id) const override { return grids_.contains(id); }
  Vec3 sample(int32_t id, const Vec3& position, Mask lanes) const override {
    // Spare lanes all read the background, which is in the cache.
    return grids_.at(id)->sample(select(lanes, position, Vec3(kInfinity)), interpolation_);
  }
  Extremes extremes(int32_t id, const Bounds& box) const override {
    return grids_.at(id)->extremes(box, interpolation_);
  }
  float voxel_size() const override {
    float finest = kInfinity;
    for (const auto& [id, grid] : grids_) finest = std::min(finest, grid->voxel_size());
    return finest;
  }

 private:
  Interpolation interpolation_;
  std::map<int32_t, std::shared_ptr<const SparseGrid>> grids_;
};

}  // namespace

std::vector<std::shared_ptr<const VolumeGrids>> load_grids(const Scene& scene, BlobSource& blobs) {
  std::map<Hash, std::shared_ptr<const SparseGrid>> loaded;
  std::vector<std::shared_ptr<const VolumeGrids>> sets;
  for (const GridSet& set : scene.grids) {
    const auto grids = std::make_shared<SparseGrids>(set.interpolation);
    for (const auto& [name, blob] : set.grids) {
      std::shared_ptr<const SparseGrid>& grid = loaded[blob];
      if (!grid) grid = std::make_shared<SparseGrid>(blobs.get(blob));
      grids->add(attribute_id(name), grid);
    }
    sets.push_back(grids);
  }
  return sets;
}

}  // namespace kiln::KILN_ISA
