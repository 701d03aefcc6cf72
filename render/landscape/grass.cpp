#include "render/landscape/grass.h"

#include <tbb/parallel_for.h>

#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>
#include <numbers>

namespace kiln {
namespace {

// Grass is sown in squares of a metre. Up close, each has this many blades of this width.
constexpr float kFullDensity = 1300;
constexpr float kBladeWidth = 0.008F;
// They shrink away between these heights in the picture.
constexpr float kLeastPixels = 1.5F;
constexpr float kWholePixels = 5;
// Taller ones bend, which takes three triangles.
constexpr float kBentPixels = 12;
constexpr float kMostBlades = 800'000;
constexpr size_t kMostSquares = 400'000;

struct Square {
  glm::ivec2 corner;  // in metres from the middle of the map
  float pixels_per_metre;

  // In widths of a near blade.
  float widening() const { return std::max(1 / (pixels_per_metre * kBladeWidth), 1.0F); }
  float blades() const { return kFullDensity / (widening() * std::sqrt(widening())); }
};

class Meadow {
 public:
  Meadow(const TerrainMaps& maps, const TerrainView& view, std::span<const GroundLayer> layers, glm::vec3 scale)
      : maps_(maps), view_(view), layers_(layers), scale_(scale) {
    const std::vector<std::string>& names = maps.contents().attributes;
    for (const GroundLayer& layer : layers) {
      const auto found = std::ranges::find(names, layer.mask);
      channels_.push_back(found == names.end()
                              ? -1
                              : maps.contents().first_attribute_channel() + static_cast<int>(found - names.begin()));
      tallest_ = std::max(tallest_, layer.blades);
    }
  }

  Mesh sow() && {
    constexpr int kWidestMap = 1 << 27;
    while (!find_squares(glm::ivec2(-kWidestMap / 2), kWidestMap)) {
      squares_.clear();
      least_pixels_ *= 1.3F;
    }
    float wanted = 0;
    for (const Square& square : squares_) wanted += square.blades();
    const float share = kMostBlades / std::max(wanted, kMostBlades);
    constexpr size_t kSquaresInPiece = 64;
    std::vector<Mesh> pieces(ceil_divide<int64_t>(std::ssize(squares_), kSquaresInPiece));
    tbb::parallel_for(size_t{0}, pieces.size(), [&](size_t piece) {
      for (size_t i = piece * kSquaresInPiece; i < std::min((piece + 1) * kSquaresInPiece, squares_.size()); ++i)
        sow_square(squares_[i], share, pieces[piece]);
    });
    return joined(std::move(pieces));
  }

 private:
  glm::vec2 place_of(glm::vec2 metres) const { return maps_.place_of({metres.x, 0, metres.y}); }

  // Returns false if there are too many.
  bool find_squares(glm::ivec2 corner, int side) {
    const glm::vec2 low = place_of(corner);
    const glm::vec2 high = place_of(corner + side);
    if (high.x <= 0 || high.y <= 0 || low.x >= maps_.last().x || low.y >= maps_.last().y) return true;
    const float pixels = view_.pixels_per_metre(maps_.point((low + high) / 2.0F));
    const bool shows = pixels * tallest_ > least_pixels_;
    if (side == 1) {
      if (shows) squares_.push_back({corner, pixels});
      return squares_.size() <= kMostSquares;
    }
    // The middle speaks for a square that looks small.
    constexpr float kSmallPixels = 32;
    if (pixels * tallest_ < least_pixels_ / 2 && pixels * static_cast<float>(side) < kSmallPixels) return true;
    for (int i = 0; i < 4; ++i) {
      if (!find_squares(corner + glm::ivec2(i % 2, i / 2) * (side / 2), side / 2)) return false;
    }
    return true;
  }

  // Of the blades here. They thin out and shorten where another layer begins.
  float height_at(glm::vec2 place, const glm::vec3& root, float degrees, float chance) const {
    if (maps_.contents().has_water() && maps_.value(maps_.contents().depth_channel(), place) > 0) return 0;
    float room = 1;
    for (size_t i = layers_.size(); i-- > 0;) {
      const float masked = channels_[i] < 0 ? 0 : maps_.value(channels_[i], place);
      const float weight = i == 0 ? 1 : layers_[i].weight(masked, degrees, root.y * scale_.y);
      if (weight > 0.2F + 0.45F * chance) return layers_[i].blades * room * weight;
      room *= 1 - weight;
    }
    return 0;
  }

  void sow_square(const Square& square, float share, Mesh& mesh) const {
    RandomStream random(square.corner);
    const glm::vec3 facing = glm::normalize(maps_.normal(place_of(glm::vec2(square.corner) + 0.5F), 0.5F) / scale_);
    const float degrees = glm::degrees(std::acos(std::min(facing.y, 1.0F)));
    const float grown = glm::smoothstep(least_pixels_, least_pixels_ * (kWholePixels / kLeastPixels),
                                        square.pixels_per_metre * tallest_);
    // Blades come in tufts, whose heights differ.
    constexpr int kBladesInTuft = 9;
    glm::vec2 tuft(0);
    float vigour = 0;
    const auto count = static_cast<int>(square.blades() * share + random());
    for (int i = 0; i < count; ++i) {
      if (i % kBladesInTuft == 0) {
        tuft = {random(), random()};
        vigour = random();
      }
      const float turn = 2 * std::numbers::pi_v<float> * random();
      const glm::vec3 outwards(std::cos(turn), 0, std::sin(turn));
      const std::array chances{random(), random(), random(), random(), random()};
      const float spread = std::min(0.07F * square.widening(), 0.5F) * chances[0];
      const glm::vec2 place = place_of(glm::vec2(square.corner) + tuft + glm::vec2(outwards.x, outwards.z) * spread);
      if (place != glm::clamp(place, glm::vec2(0), maps_.last())) continue;
      const glm::vec3 root = maps_.point(place);
      const float height = height_at(place, root, degrees, chances[1]) * grown *
                           (0.45F + 1.1F * vigour * vigour * vigour) * (0.6F + 0.7F * chances[2]);
      const glm::vec3 tip = chances[3] < 0.12F ? glm::vec3(2.6F, 1.9F, 2.6F) : glm::vec3(1.3F + 0.5F * chances[3]);
      if (height > 0) add_blade(square, root, outwards, height, 0.15F + 0.75F * chances[4], tip, mesh);
    }
  }

  static void add_blade(const Square& square, const glm::vec3& root, const glm::vec3& outwards, float height,
                        float lean, const glm::vec3& tip_color, Mesh& mesh) {
    const glm::vec3 across = glm::vec3(outwards.z, 0, -outwards.x) * (kBladeWidth * square.widening() / 2);
    const auto first = static_cast<uint32_t>(mesh.positions.size());
    const auto add = [&](float along, float side) {
      const glm::vec3 bent = outwards * (lean * along * along) + glm::vec3(0, along * (1 - 0.35F * lean * along), 0);
      mesh.positions.push_back(root + bent * height + across * side);
      mesh.colors.emplace_back(tip_color * (0.75F + 0.25F * along), 1);
    };
    add(-0.05F, -1);
    add(-0.05F, 1);
    if (height * square.pixels_per_metre > kBentPixels) {
      add(0.6F, -0.8F);
      add(0.6F, 0.8F);
      mesh.triangles.emplace_back(first + 2, first + 1, first + 3);
      mesh.triangles.emplace_back(first + 2, first + 3, first + 4);
    }
    add(1, 0);
    mesh.triangles.emplace_back(first, first + 1, first + 2);
  }

  const TerrainMaps& maps_;
  const TerrainView& view_;
  std::span<const GroundLayer> layers_;
  glm::vec3 scale_;
  std::vector<int> channels_;  // of each layer's mask, or -1
  float tallest_ = 0;
  float least_pixels_ = kLeastPixels;
  std::vector<Square> squares_;
};

}  // namespace

Mesh grass_mesh(const TerrainMaps& maps, const TerrainView& view, std::span<const GroundLayer> layers,
                glm::vec3 scale) {
  return Meadow(maps, view, layers, scale).sow();
}

}  // namespace kiln
