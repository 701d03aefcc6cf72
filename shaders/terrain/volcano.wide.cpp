#include "shaders/terrain/support/beds.h"
#include "shaders/terrain/support/landform.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kGroundParameter,
    kCenterParameter,
    {.name = "radius", .fallback = "2000", .range = {1, 1e6}, .unit = "m", .help = "From the centre to the foot."},
    {.name = "height",
     .range = {0, 1e5},
     .unit = "m",
     .help = "Of the rim above the ground. By default, 0.35 of the radius."},
    {.name = "summit",
     .range = {-1e5, 1e5},
     .unit = "m",
     .help = "In place of a height: the altitude of the rim's highest point. The cone then buries the hills under it."},
    {.name = "crater",
     .range = {0, 1e6},
     .unit = "m",
     .help = "The crater's radius; 0 gives a peak, and a large one a caldera. By default, 0.09 of the radius."},
    {.name = "depth", .range = {0, 1e5}, .unit = "m", .help = "The crater's depth. By default it suits its radius."},
    {.name = "gullies", .fallback = "0.5", .range = {0, 1}, .help = "How deeply the flanks are furrowed."},
    kNodeSeedParameter,
});

enum Result : uint8_t { kHeight, kMask, kCrater };

void check(const Value& node, const CheckContext& context, const std::string& place) {
  if (node.has("height") && node.has("summit")) refuse(context, place, R"(give a "height" or a "summit", not both)");
  if (node.has("crater") && node["crater"].number() > 0.8F * node["radius"].number())
    refuse(context, place_of(place, "crater"), "it must be at most 0.8 of the volcano's radius");
}

class Volcano {
 public:
  explicit Volcano(const Wiring& node)
      : position_(node.grid),
        ground_(node, "input"),
        center_(node.parameters["center"].vec2()),
        radius_(node.parameters["radius"].number()),
        crater_(std::max(number_or(node.parameters["crater"], 0.09F * radius_), 1e-5F * radius_)),
        buries_(node.parameters.has("summit")),
        height_(number_or(node.parameters[buries_ ? "summit" : "height"], 0.35F * radius_)),
        depth_(number_or(node.parameters["depth"],
                         std::min({0.62F * crater_, 0.1F * radius_, buries_ ? kInfinity : 0.7F * height_}))),
        wall_(std::clamp(1.4F * depth_ / crater_, 0.1F, 0.7F)),
        gullies_(node.parameters["gullies"].number()),
        result_(node.result),
        seed_(node.seed),
        outline_(1.1, 3, node.seed),
        lumps_(radius_ / 5, 7, node.seed + 1, 0.55F),
        crags_(crater_ * wall_, 5, node.seed + 4, 0.55F),
        flanks_(radius_ / 6.5, 6, node.seed + 2),
        walls_(crater_ * wall_ / 1.8, 4, node.seed + 3) {
    for (int degrees = 0; degrees < 360; degrees += 10) {
      const glm::vec2 outwards = compass_direction(static_cast<float>(degrees));
      highest_rim_ = std::max(highest_rim_, rim_noise({outwards.x, outwards.y}).lanes()[0]);
    }
  }

  Float operator()(const Spot& spot) const {
    const Vec2 place{position_.east(spot) - center_.x, position_.south(spot) - center_.y};
    const Float distance = length(place);
    const Float outside = result_ == kHeight ? ground_(spot) : 0.0F;
    const Mask within = distance < radius_;
    return any(within) ? select(within, inside(place, max(distance, 1e-6F), ground_(spot)), outside) : outside;
  }

 private:
  Float rim_noise(const Vec2& outwards) const { return outline_(outwards.x, outwards.y + 9.0F); }

  Float inside(const Vec2& place, Float distance, Float ground) const {
    // Loose ash and lava rest at about 36 degrees under the rim, and ever more gently further down.
    constexpr float kSummitGrade = 0.68F;
    const Vec2 outwards{place.x / distance, place.y / distance};
    // The wall has fallen in here and there.
    const Float near = smoothstep(2.5F * crater_, 1.3F * crater_, distance);
    const Float crags = any(near > 0.0F) ? select(near > 0.0F, crags_(place.x, place.y) * near, 0.0F) : 0.0F;
    const Float rim = crater_ * fma(crags, 0.3F * wall_, fma(outline_(outwards.x + 9.0F, outwards.y), 0.25F, 1.0F));
    const Float foot = radius_ * min(fma(outline_(outwards.x, outwards.y), 0.2F, 0.95F), 1.0F);
    const Float down = saturate((distance - rim) / max(foot - rim, 0.01F * radius_));
    const Float across = min(distance / rim, 1.0F);
    if (result_ == kMask) return smoothstep(1.0F, 0.6F, down);
    if (result_ == kCrater) return smoothstep(1.0F, 0.9F, across);

    const Float height = buries_ ? max(height_ - ground, 0.0F) : height_;
    const Float power = clamp(kSummitGrade * (radius_ - crater_) / max(height, 1e-3F), 1.25F, 2.5F);
    // The foot thins out with no crease.
    const Float cone = pow(1.15F * square(1.0F - down) / (1.15F - down), power);
    const Float grade = height * power * cone / (max(1.0F - down, 1e-3F) * (radius_ - crater_));
    // Nothing stands higher than the rim.
    const Float relief =
        min(flank_relief(place, outwards) * grade * smoothstep(-0.15F, 0.3F, down) * smoothstep(1.0F, 0.7F, down),
            0.5F * down * height);
    // The rim has saddles, and keeps its full height where this noise is highest.
    const Float saddle = saturate(fma(highest_rim_ - rim_noise(outwards), 1.3F, -0.25F)) * 0.3F *
                         min(height, std::min(crater_, 0.1F * radius_)) * smoothstep(0.25F, 0.0F, down);
    const Mask in_crater = across < 1.0F;
    const Float bowl = any(in_crater) ? select(in_crater, bowl_at(place, outwards, across, crags), 1.0F) : 1.0F;
    return fma(height, min(cone, 1.0F), ground) + (relief - saddle) * saturate(bowl) - depth_ * (1.0F - bowl);
  }

  // In metres, on a slope of 45 degrees.
  Float flank_relief(const Vec2& place, const Vec2& outwards) const {
    const Float lumps = lumps_(place.x, place.y);
    const Vec2 side{outwards.y * lumps, -outwards.x * lumps};
    const Vec2 bent{fma(side.x, 0.035F * radius_, place.x), fma(side.y, 0.035F * radius_, place.y)};
    const Vec2 fall{fma(side.x, 0.3F, outwards.x), fma(side.y, 0.3F, outwards.y)};
    const Float furrows = (flanks_(bent, fall) - 0.4F) * gullies_ * 0.075F * fma(lumps, 0.8F, 1.0F);
    return fma(lumps, 0.022F, furrows) * radius_;
  }

  // From 0 on the crater's floor to 1 at its rim: scree below, and above it the ledges of old lava flows.
  Float bowl_at(const Vec2& place, const Vec2& outwards, Float across, Float crags) const {
    const Float wall = saturate((across - 1.0F) / wall_ + 1.0F);
    const Float plain = wall * mix(wall, 1.0F, smoothstep(0.0F, 0.7F, wall) * 0.45F);
    const Float flank = 4.0F * plain * (1.0F - plain);
    const Float ledges = (cut_beds(fma(plain, 5.0F, crags), 0.6F, 1, seed_) - crags) / 5.0F;
    const Float rubble = crags * 0.1F * smoothstep(0.0F, 0.3F, across) * (1.0F - plain);
    return fma(walls_(place, outwards) * flank, 0.16F * gullies_, mix(plain, ledges, flank * wall * 0.8F)) + rubble;
  }

  MapPosition position_;
  Wire ground_;
  glm::vec2 center_;
  float radius_;
  float crater_;
  bool buries_;
  float height_;
  float depth_;
  // The wall's share of the crater's radius.
  float wall_;
  float gullies_;
  int result_;
  uint32_t seed_;
  PointNoise outline_;
  PointNoise lumps_;
  PointNoise crags_;
  GullyPattern flanks_;
  GullyPattern walls_;
  float highest_rim_ = -kInfinity;
};

BlockFunction prepare(const Wiring& node) { return per_sample(Volcano(node)); }

}  // namespace

extern constexpr NodeType volcano_node{
    .declaration = {"volcano",
                    "A volcanic cone with a crater and furrowed flanks. NAME.mask is 1 on the cone, and NAME.crater in "
                    "the crater.",
                    kParameters, check},
    .prepare = prepare,
    .extra_results = "mask crater",
    .cost = 10,
};

}  // namespace kiln::KILN_ISA
