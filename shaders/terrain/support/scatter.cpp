// The sites where a point may stand are fixed blue noise, laid over the world at the node's spacing. The rules only
// leave sites out, so no block needs its neighbours' choices, and a change of the ground moves no point elsewhere.

#include "shaders/terrain/support/scatter.h"

#include <bit>
#include <limits>
#include <utility>

#include "core/check.h"
#include "shaders/support/scatter_point.h"
#include "shaders/terrain/support/blue_noise.h"

namespace kiln {
namespace {

// The map is cut into equal blocks, each of which is one tile of the list. These bound a block's side.
constexpr double kBlockSpacings = 384;
constexpr int kBlockSamples = 1024;
constexpr double kMostSites = 5e8;
static_assert(kBlockSpacings * kBlockSpacings < kMostRecordsInTile<ScatterPoint>);

Size blocks_of(Size list) { return {list.width / kListWidth, list.height}; }

double radius_of(const Value& scatter) {
  return scatter.has("radius") ? scatter["radius"].precise_number() : scatter["spacing"].precise_number() / 2;
}

// A file's folder is left out, so that moving it moves no point.
std::string model_of(const Value& scatter) {
  const std::string name = scatter[scatter.has("file") ? "file" : "model"].text();
  return name.substr(name.find_last_of("/\\") + 1);
}

// Floats, and then the millimetres of a text file, can bring two points this much nearer.
double rounding_margin(glm::dvec2 extent) {
  return 0.003 * static_cast<double>(std::bit_ceil(static_cast<uint32_t>(std::max(extent.x, extent.y) / 32768) + 1));
}

// Finds whether any point of another species is near a place in one block.
class AvoidedPoints {
 public:
  AvoidedPoints(const Image& list, double distance, glm::dvec2 low, glm::dvec2 high)
      : distance_(distance),
        corner_(low - 2 * distance),
        cell_(std::max({distance, (high.x - low.x) / kBlockSpacings, (high.y - low.y) / kBlockSpacings})),
        cells_(cell_of(high + 2 * distance) + 1),
        newest_(cells_.x * cells_.y, kNone) {
    for_each_in_list<ScatterPoint>(list, [&](const ScatterPoint& point) {
      const glm::vec2 place(point.position.x, point.position.z);
      if (glm::clamp(glm::dvec2(place), corner_, high + 2 * distance) != glm::dvec2(place)) return;
      const glm::ivec2 cell = cell_of(place);
      entries_.push_back({place, std::exchange(newest_[cell.y * cells_.x + cell.x], std::ssize(entries_))});
    });
  }

  bool is_near(glm::dvec2 place) const {
    const glm::ivec2 first = glm::max(cell_of(place) - 1, 0);
    const glm::ivec2 last = glm::min(cell_of(place) + 1, cells_ - 1);
    for (int y = first.y; y <= last.y; ++y) {
      for (int x = first.x; x <= last.x; ++x) {
        for (int index = newest_[y * cells_.x + x]; index != kNone; index = entries_[index].older) {
          const glm::dvec2 apart = glm::dvec2(entries_[index].place) - place;
          if (glm::dot(apart, apart) < distance_ * distance_) return true;
        }
      }
    }
    return false;
  }

 private:
  static constexpr int kNone = -1;

  // Those of one cell form a chain.
  struct Entry {
    glm::vec2 place;
    int older = kNone;
  };

  glm::ivec2 cell_of(glm::dvec2 place) const { return glm::ivec2((place - corner_) / cell_); }

  double distance_;
  glm::dvec2 corner_;
  double cell_;
  glm::ivec2 cells_;
  std::vector<int> newest_;
  std::vector<Entry> entries_;
};

class BlockScatter {
 public:
  BlockScatter(const PassCall& call, glm::vec2 uprightness)
      : call_(call),
        given_(call.parameters),
        sampler_(call.grid.resized(size_of_pair(call.details["ground"]))),
        uprightness_(uprightness),
        heights_(number_or("min_height", -kInfinity), number_or("max_height", kInfinity)),
        scales_(given_["scale"].vec2()),
        yaws_(given_["rotation"].vec2()),
        lean_(number_or("lean", lies_on_ground() ? 1 : 0)),
        density_(given_["density"].is_number() ? given_["density"].number() : 0),
        shares_sites_(call.details["sharers"].integer() > 0),
        seed_(seed_with(model_of(given_)) + call.details["sharers"].integer()) {
    const Size blocks = blocks_of(call.grid.size);
    const glm::dvec2 block(call.tile.x / kListWidth, call.tile.y);
    const glm::dvec2 count(blocks.width, blocks.height);
    low_ = call.grid.extent * (block / count - 0.5);
    high_ = call.grid.extent * ((block + 1.0) / count - 0.5);
    std::span<const Image> inputs = call.inputs.subspan(1);
    if (given_["density"].is_text()) {
      density_map_ = inputs.data();
      inputs = inputs.subspan(1);
    }
    exclusions_ = inputs.first(given_["exclude"].items().size());
    for (size_t index = exclusions_.size(); const Value& distance : call.details["distances"].items())
      avoided_.emplace_back(inputs[index++], distance.precise_number(), low_, high_);
  }

  Image run() && {
    const double unit = (given_["spacing"].precise_number() + rounding_margin(call_.grid.extent)) / kBlueNoiseSpacing;
    const double period = unit * kBlueNoisePeriod;
    SplitMix random(seed_with(call_.details["sites"].text()));
    // The corner of the world's first square of noise, from the middle of the map.
    const glm::dvec2 start =
        glm::dvec2{random.unit(), random.unit()} * period - call_.grid.origin - call_.grid.extent / 2.0;
    // A unit more makes up for rounding.
    const glm::ivec2 first(glm::floor((low_ - unit - start) / period));
    const glm::ivec2 last(glm::floor((high_ + unit - start) / period));
    for (int row = first.y; row <= last.y; ++row) {
      for (int column = first.x; column <= last.x; ++column) {
        const glm::dvec2 corner = start + glm::dvec2(column, row) * period;
        const uint64_t square = SplitMix(SplitMix(SplitMix(seed_).next() + column).next() + row).next();
        const auto position = [&](const BlueNoisePoint& site) { return corner + glm::dvec2(site.place) * unit; };
        const std::span<const BlueNoisePoint> sites = blue_noise();
        auto site = std::ranges::partition_point(sites, [&](const auto& each) { return position(each).y < low_.y; });
        for (; site != sites.end() && position(*site).y < high_.y; ++site) {
          const glm::dvec2 place = position(*site);
          if (place.x >= low_.x && place.x < high_.x)
            try_site(glm::vec2(place), site->rank, SplitMix(square + (site - sites.begin())));
        }
      }
    }
    return pack_list<ScatterPoint>(call_.tile, points_);
  }

 private:
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  float number_or(std::string_view key, float fallback) const {
    return given_.has(key) ? given_[key].number() : fallback;
  }

  bool lies_on_ground() const {
    return !given_.has("file") && (given_["model"] == "rock" || given_["model"] == "grass");
  }

  uint64_t seed_with(std::string_view name) const {
    uint64_t seed = call_.seed;
    for (const unsigned char letter : name) seed = SplitMix(seed).next() + letter;
    return SplitMix(seed).next();
  }

  void try_site(glm::vec2 place, float rank, SplitMix random) {
    // The species that it avoids may have taken all the sites of low rank. And the very lowest ranks are so few that
    // they would repeat as a lattice, so each square draws them afresh.
    constexpr float kFewest = 0.01F;
    const float chance = random.unit();
    if (shares_sites_) {
      rank = chance;
    } else if (rank < kFewest) {
      rank = kFewest * chance;
    }
    const glm::dvec2 located = sampler_.locate(place);
    if (rank >= (density_map_ != nullptr ? TileSampler::read(*density_map_, located) : density_)) return;
    const float height = TileSampler::read(call_.inputs[0], located);
    if (height < heights_.x || height > heights_.y) return;
    if (std::ranges::any_of(exclusions_, [&](const Image& mask) { return TileSampler::read(mask, located) >= 0.5F; }))
      return;
    glm::vec3 up(0, 1, 0);
    if (lean_ > 0 || uprightness_ != glm::vec2(0, 1)) {
      const glm::vec2 gradient = sampler_.gradient(call_.inputs[0], located);
      const glm::vec3 normal = glm::normalize(glm::dvec3(-gradient.x, 1, -gradient.y));
      if (normal.y < uprightness_.x || normal.y > uprightness_.y) return;
      up = glm::normalize(glm::mix(up, normal, lean_));
    }
    if (std::ranges::any_of(avoided_, [&](const AvoidedPoints& other) { return other.is_near(place); })) return;
    const float scale = random.between(scales_.x, scales_.y);
    const float yaw = random.between(yaws_.x, yaws_.y);
    points_.emplace_back(glm::vec3(place.x, height, place.y), scale, yaw, random.next() % ScatterPoint::kVariants, up);
  }

  const PassCall& call_;
  const Value& given_;
  TileSampler sampler_;
  glm::vec2 uprightness_, heights_, scales_, yaws_;
  float lean_;
  float density_;
  bool shares_sites_;
  uint64_t seed_;
  // The block's corners, from the middle of the map.
  glm::dvec2 low_{}, high_{};
  const Image* density_map_ = nullptr;
  std::span<const Image> exclusions_;
  std::vector<AvoidedPoints> avoided_;
  std::vector<ScatterPoint> points_;
};

// What a block reads of the blocks of another list, up to a distance away.
Reach reach_into_list(Size own, Size other, glm::dvec2 extent, double distance) {
  const glm::dvec2 halo = glm::ceil(glm::min(distance / extent, 1.0) * glm::dvec2(other.width, other.height));
  return {.halo_x = static_cast<int>(halo.x),
          .halo_y = static_cast<int>(halo.y),
          .multiply = other.width,
          .divide = own.width,
          .multiply_y = other.height,
          .divide_y = own.height,
          .stacked = true};
}

// Each model has its own sites. But a species that avoids others of the same spacing shares theirs, and so can fill
// every gap that they leave. Returns the model whose sites they are, and how many of those others there are.
std::pair<std::string, int> sites_of(const NodePlanner& node) {
  const Value& given = node.parameters();
  std::vector<Value> names;
  std::vector<Value> peers;
  for (size_t index = 0; const Value& name : given["avoid"].items()) {
    const Value& other = node.parameters_of(place_of("avoid", index++));
    if (other["spacing"].precise_number() != given["spacing"].precise_number()) continue;
    names.push_back(name);
    peers.push_back(other);
  }
  const auto came_first = [&](const Value& peer) {
    const std::vector<Value> avoided = peer["avoid"].items();
    return std::ranges::find_first_of(avoided, names) == avoided.end();
  };
  const auto first = std::ranges::find_if(peers, came_first);
  return {model_of(first == peers.end() ? given : *first), static_cast<int>(peers.size())};
}

}  // namespace

StoredField plan_scatter(NodePlanner& node) {
  const Value& given = node.parameters();
  const MapGrid& grid = node.grid();
  const double spacing = given["spacing"].precise_number();
  const glm::dvec2 across = glm::max(grid.extent / spacing, kBlockSpacings);
  if (const double sites = across.x * across.y * kBlueNoiseDensity; sites > kMostSites) {
    throw InputError("a scatter with a spacing of {} m has room for over {} million points on this map; widen it",
                     spacing, kMostSites / 1e6);
  }
  const glm::ivec2 cells(grid.size.width - 1, grid.size.height - 1);
  const glm::ivec2 blocks(glm::ceil(glm::max(across / kBlockSpacings, glm::dvec2(cells) / double{kBlockSamples})));
  NodePass pass{.size = {blocks.x * kListWidth, blocks.y}, .tile = {kListWidth, 1}};
  pass.cell_cost = 40 * grid.extent.x * grid.extent.y / (spacing * spacing * static_cast<double>(pass.size.area()));

  const Reach map{.halo_x = 3,
                  .halo_y = 3,
                  .multiply = cells.x,
                  .divide = pass.size.width,
                  .multiply_y = cells.y,
                  .divide_y = pass.size.height};
  pass.inputs.push_back({node.input("input", grid.size), map});
  if (given["density"].is_text()) pass.inputs.push_back({node.input("density", grid.size), map});
  for (size_t index = 0; index < given["exclude"].items().size(); ++index)
    pass.inputs.push_back({node.input(place_of("exclude", index), grid.size), map});

  std::vector<Value> distances;
  for (size_t index = 0; index < given["avoid"].items().size(); ++index) {
    const Value& other = node.parameters_of(place_of("avoid", index));
    const double margin = rounding_margin(grid.extent);
    const double distance = radius_of(given) + radius_of(other) + margin / 2;
    const int stage = node.input(place_of("avoid", index), grid.size);
    pass.inputs.push_back({stage, reach_into_list(pass.size, node.size_of(stage), grid.extent, distance + margin)});
    distances.emplace_back(distance);
  }
  const auto [sites, sharers] = sites_of(node);
  pass.details = Value::object(
      {{"ground", pair_of(grid.size)}, {"distances", Value::list(distances)}, {"sites", sites}, {"sharers", sharers}});
  return {node.add(pass)};
}

Image run_scatter(const PassCall& call, glm::vec2 uprightness) { return BlockScatter(call, uprightness).run(); }

}  // namespace kiln
