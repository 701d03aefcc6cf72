#include "render/landscape/ground_cover.h"

#include <tbb/parallel_for.h>

#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>
#include <numbers>

namespace kiln {
namespace {

// Cover is sown in squares of a metre. Up close, each has this many blades of this width.
constexpr float kFullDensity = 1300;
constexpr float kBladeWidth = 0.008F;
// They shrink away between these heights in the picture.
constexpr float kLeastPixels = 1.5F;
constexpr float kWholePixels = 5;
// Taller ones bend, which takes three triangles.
constexpr float kBentPixels = 12;
// A square of scree has this many stones over a metre wide, and four times as many over half that.
constexpr float kStoniness = 0.3F;
constexpr float kLeastStone = 0.012F;
constexpr float kLeastStonePixels = 2.5F;

constexpr float kMostBlades = 800'000;
constexpr float kMostStones = 200'000;
constexpr size_t kMostSquares = 400'000;

struct Square {
  glm::ivec2 corner;  // in metres from the middle of the map
  float pixels_per_metre;

  // In widths of a near blade.
  float widening() const { return std::max(1 / (pixels_per_metre * kBladeWidth), 1.0F); }
  float blades() const { return kFullDensity / (widening() * std::sqrt(widening())); }
  float stones() const {
    const float least = std::max(kLeastStonePixels / pixels_per_metre, kLeastStone);
    return kStoniness / (least * least);
  }
};

glm::vec3 level_direction(float turns) {
  const float angle = 2 * std::numbers::pi_v<float> * turns;
  return {std::cos(angle), 0, std::sin(angle)};
}

struct Blade {
  glm::vec3 root, outwards;
  float height, width, lean;

  glm::vec3 at(float along) const {
    return root + (outwards * (lean * along * along) + glm::vec3(0, along * (1 - 0.35F * lean * along), 0)) * height;
  }
};

void add_blade(const Blade& blade, bool bends, const glm::vec3& color, Mesh& mesh) {
  const glm::vec3 across = glm::vec3(blade.outwards.z, 0, -blade.outwards.x) * (blade.width / 2);
  const auto first = static_cast<uint32_t>(mesh.positions.size());
  const auto add = [&](float along, float side) {
    mesh.positions.push_back(blade.at(along) + across * side);
    mesh.colors.emplace_back(color * (0.75F + 0.25F * along), 1);
  };
  add(-0.05F, -1);
  add(-0.05F, 1);
  if (bends) {
    add(0.6F, -0.8F);
    add(0.6F, 0.8F);
    mesh.triangles.emplace_back(first + 2, first + 1, first + 3);
    mesh.triangles.emplace_back(first + 2, first + 3, first + 4);
  }
  add(1, 0);
  mesh.triangles.emplace_back(first, first + 1, first + 2);
}

// A lump of five sides with a blunt top, whose widest part is level with `middle`.
void add_lump(const glm::vec3& middle, float width, const glm::vec3& color, RandomStream random, Mesh& mesh) {
  constexpr uint32_t kSides = 5;
  const auto first = static_cast<uint32_t>(mesh.positions.size());
  const float turn = random();
  const float height = width * (0.25F + 0.3F * random());
  for (uint32_t side = 0; side < kSides; ++side) {
    const float around = turn + (static_cast<float>(side) + 0.6F * random()) / kSides;
    const float reach = width * (0.36F + 0.24F * random());
    const float top = 0.45F + 0.35F * random();
    mesh.positions.push_back(middle + level_direction(around) * reach - glm::vec3(0, 0.25F * height, 0));
    mesh.positions.push_back(middle + level_direction(around + 0.5F / kSides) * (reach * top) +
                             glm::vec3(0, height * (1.4F - top), 0));
    const uint32_t foot = first + 2 * side;
    const uint32_t next = first + 2 * ((side + 1) % kSides);
    mesh.triangles.emplace_back(foot, foot + 1, next);
    mesh.triangles.emplace_back(next, foot + 1, next + 1);
    if (side > 0 && side + 1 < kSides) mesh.triangles.emplace_back(first + 1, next + 1, foot + 1);
  }
  mesh.colors.resize(mesh.positions.size(), glm::vec4(color, 1));
}

class Sower {
 public:
  Sower(const TerrainMaps& maps, const TerrainView& view, std::span<const GroundLayer> layers, glm::vec3 scale)
      : maps_(maps), view_(view), layers_(layers), scale_(scale) {
    const std::vector<std::string>& names = maps.contents().attributes;
    for (const GroundLayer& layer : layers) {
      const auto found = std::ranges::find(names, layer.mask);
      channels_.push_back(found == names.end()
                              ? -1
                              : maps.contents().first_attribute_channel() + static_cast<int>(found - names.begin()));
      tallest_blade_ = std::max(tallest_blade_, layer.blades);
      largest_stone_ = std::max(largest_stone_, layer.stones);
    }
  }

  GroundCover sow() && {
    constexpr int kWidestMap = 1 << 27;
    while (!find_squares(glm::ivec2(-kWidestMap / 2), kWidestMap)) {
      squares_.clear();
      least_pixels_ *= 1.3F;
    }
    glm::vec2 wanted(0);
    for (const Square& square : squares_) wanted += glm::vec2(square.blades(), square.stones());
    const glm::vec2 share = glm::vec2(kMostBlades, kMostStones) / glm::max(wanted, {kMostBlades, kMostStones});
    constexpr size_t kSquaresInPiece = 64;
    std::vector<Mesh> blades(ceil_divide<int64_t>(std::ssize(squares_), kSquaresInPiece));
    std::vector<Mesh> others(blades.size());
    tbb::parallel_for(size_t{0}, blades.size(), [&](size_t piece) {
      for (size_t i = piece * kSquaresInPiece; i < std::min((piece + 1) * kSquaresInPiece, squares_.size()); ++i) {
        const Square& square = squares_[i];
        const glm::vec3 facing = glm::normalize(maps_.normal(place_of(glm::vec2(square.corner) + 0.5F), 0.5F) / scale_);
        const float degrees = glm::degrees(std::acos(std::min(facing.y, 1.0F)));
        if (tallest_blade_ > 0) sow_grass(square, degrees, share.x, blades[piece], others[piece]);
        if (largest_stone_ > 0) strew_stones(square, degrees, share.y, others[piece]);
      }
    });
    return {joined(std::move(blades)), joined(std::move(others))};
  }

 private:
  glm::vec2 place_of(glm::vec2 metres) const { return maps_.place_of({metres.x, 0, metres.y}); }

  // Returns false if there are too many.
  bool find_squares(glm::ivec2 corner, int side) {
    const glm::vec2 low = place_of(corner);
    const glm::vec2 high = place_of(corner + side);
    if (high.x <= 0 || high.y <= 0 || low.x >= maps_.last().x || low.y >= maps_.last().y) return true;
    const float pixels = view_.pixels_per_metre(maps_.point((low + high) / 2.0F));
    const float largest = pixels * std::max(tallest_blade_, largest_stone_);
    if (side == 1) {
      if (largest > least_pixels_) squares_.push_back({corner, pixels});
      return squares_.size() <= kMostSquares;
    }
    // The middle speaks for a square that looks small.
    constexpr float kSmallPixels = 32;
    if (largest < least_pixels_ / 2 && pixels * static_cast<float>(side) < kSmallPixels) return true;
    for (int i = 0; i < 4; ++i) {
      if (!find_squares(corner + glm::ivec2(i % 2, i / 2) * (side / 2), side / 2)) return false;
    }
    return true;
  }

  struct Spot {
    glm::vec3 point;
    const GroundLayer& layer;
    // It falls from 1 where another layer begins.
    float strength;
  };

  // Where layers meet, `chance` chooses between them. Empty beyond the map.
  std::optional<Spot> spot_at(glm::vec2 metres, float degrees, float chance) const {
    const glm::vec2 place = place_of(metres);
    if (place != glm::clamp(place, glm::vec2(0), maps_.last())) return std::nullopt;
    const glm::vec3 point = maps_.point(place);
    float room = 1;
    for (size_t i = layers_.size() - 1; i > 0; --i) {
      const float masked = channels_[i] < 0 ? 0 : maps_.value(channels_[i], place);
      const float weight = layers_[i].weight(masked, degrees, point.y * scale_.y);
      if (weight > 0.2F + 0.45F * chance) return Spot{point, layers_[i], room * weight};
      room *= 1 - weight;
    }
    return Spot{point, layers_[0], room};
  }

  bool is_under_water(const glm::vec3& point) const {
    return maps_.contents().has_water() && maps_.value(maps_.contents().depth_channel(), maps_.place_of(point)) > 0;
  }

  void sow_grass(const Square& square, float degrees, float share, Mesh& blades, Mesh& flowers) const {
    RandomStream random(square.corner);
    const float grown = glm::smoothstep(least_pixels_, least_pixels_ * (kWholePixels / kLeastPixels),
                                        square.pixels_per_metre * tallest_blade_);
    // Blades come in tufts, whose heights differ.
    constexpr int kBladesInTuft = 9;
    glm::vec2 tuft(0);
    float vigour = 0;
    const auto count = static_cast<int>(square.blades() * share + random());
    for (int i = 0; i < count; ++i) {
      if (i % kBladesInTuft == 0) {
        tuft = glm::vec2(square.corner) + glm::vec2{random(), random()};
        vigour = random();
      }
      const glm::vec3 outwards = level_direction(random());
      const auto [offset, choice, growth, dryness, lean, bloom] =
          std::array{random(), random(), random(), random(), random(), random()};
      const float spread = std::min(0.07F * square.widening(), 0.5F) * offset;
      const std::optional<Spot> spot = spot_at(tuft + glm::vec2(outwards.x, outwards.z) * spread, degrees, choice);
      if (!spot || spot->layer.blades * grown == 0 || is_under_water(spot->point)) continue;
      const float usual = spot->layer.blades * spot->strength * grown;
      Blade blade{spot->point, outwards, usual * (0.45F + 1.1F * vigour * vigour * vigour) * (0.6F + 0.7F * growth),
                  kBladeWidth * square.widening(), 0.15F + 0.75F * lean};
      // Neighbouring flowers are of one kind, and some patches have none.
      RandomStream patch(glm::ivec2(glm::floor(tuft / 5.0F + glm::vec2(offset, lean))));
      const float plenty = patch();
      if (bloom < 0.06F * spot->layer.flowers * plenty * plenty * spot->strength) {
        constexpr auto kPetals = std::to_array<glm::vec3>({{0.8F, 0.8F, 0.72F},
                                                           {0.8F, 0.55F, 0.02F},
                                                           {0.8F, 0.8F, 0.72F},
                                                           {0.8F, 0.62F, 0.04F},
                                                           {0.3F, 0.16F, 0.6F}});
        blade.height = usual * (0.9F + 0.6F * growth);
        blade.lean /= 3;
        const glm::vec3& petals = kPetals.at(static_cast<size_t>(patch() * kPetals.size()));
        add_lump(blade.at(1), 0.026F * std::sqrt(square.widening()), petals, random, flowers);
      }
      const glm::vec3 tint = dryness < 0.14F ? glm::vec3(2.6F, 1.9F, 2.6F) : glm::vec3(1.3F + 0.5F * dryness);
      add_blade(blade, blade.height * square.pixels_per_metre > kBentPixels, spot->layer.color * tint, blades);
    }
  }

  // From the largest down, so a nearer camera only adds to them.
  void strew_stones(const Square& square, float degrees, float share, Mesh& mesh) const {
    RandomStream random(~square.corner);
    const float first = random();
    for (int i = 0; static_cast<float>(i) + first < square.stones() * share; ++i) {
      const float width = std::sqrt(kStoniness / (static_cast<float>(i) + first));
      const auto [x, z, choice, rank, shade, warmth] =
          std::array{random(), random(), random(), random(), random(), random()};
      if (width > largest_stone_) continue;
      const std::optional<Spot> spot = spot_at(glm::vec2(square.corner) + glm::vec2(x, z), degrees, choice);
      if (!spot || width > spot->layer.stones) continue;
      if (rank > spot->strength * (spot->layer.look == GroundLook::kScree ? 1 : 0.25F)) continue;
      const glm::vec3 tint = glm::mix(glm::vec3(0.9F, 1, 1.2F), glm::vec3(1.08F, 1, 0.92F), warmth) * (0.6F + shade);
      add_lump(spot->point, width, spot->layer.color * tint, random, mesh);
    }
  }

  const TerrainMaps& maps_;
  const TerrainView& view_;
  std::span<const GroundLayer> layers_;
  glm::vec3 scale_;
  std::vector<int> channels_;  // of each layer's mask, or -1
  float tallest_blade_ = 0;
  float largest_stone_ = 0;
  float least_pixels_ = kLeastPixels;
  std::vector<Square> squares_;
};

}  // namespace

GroundCover ground_cover(const TerrainMaps& maps, const TerrainView& view, std::span<const GroundLayer> layers,
                         glm::vec3 scale) {
  return Sower(maps, view, layers, scale).sow();
}

}  // namespace kiln
