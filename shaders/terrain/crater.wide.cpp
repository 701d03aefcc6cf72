#include "shaders/terrain/support/beds.h"
#include "shaders/terrain/support/landform.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kGroundParameter,
    kCenterParameter,
    {.name = "radius", .fallback = "700", .range = {0.1, 1e6}, .unit = "m", .help = "From the centre to the rim."},
    {.name = "depth",
     .range = {0, 1e5},
     .unit = "m",
     .help = "From the rim to the floor. By default, 0.3 of the radius."},
    {.name = "floor", .fallback = "0.35", .range = {0, 0.9}, .help = "The flat floor's share of the radius."},
    {.name = "peak",
     .fallback = "0",
     .range = {0, 1},
     .help = "The height of a central peak, as a share of the depth."},
    {.name = "terraces", .fallback = "0.3", .range = {0, 1}, .help = "How far the walls have slumped into steps."},
    {.name = "roughness", .fallback = "0.5", .range = {0, 1}, .help = "Of the walls, the rim and the debris."},
    kNodeSeedParameter,
});

enum Result : uint8_t { kHeight, kMask, kEjecta };

// In radii.
constexpr float kEjectaReach = 3;
// Of the depth, as in fresh craters on the Moon.
constexpr float kRimShare = 0.27F;

class Crater {
 public:
  explicit Crater(const Wiring& node)
      : position_(node.grid),
        ground_(node, "input"),
        center_(node.parameters["center"].vec2()),
        radius_(node.parameters["radius"].number()),
        depth_(number_or(node.parameters["depth"], 0.3F * radius_)),
        floor_(node.parameters["floor"].number()),
        peak_(node.parameters["peak"].number()),
        terraces_(node.parameters["terraces"].number()),
        roughness_(node.parameters["roughness"].number()),
        result_(node.result),
        seed_(node.seed),
        outline_(0.8, 6, node.seed, 0.56F),
        hummocks_(0.3, 6, node.seed + 1, 0.55F),
        rays_(0.16, 3, node.seed + 2, 0.7F),
        gullies_(0.22, 5, node.seed + 3) {}

  Float operator()(const Spot& spot) const {
    const Vec2 place{(position_.east(spot) - center_.x) / radius_, (position_.south(spot) - center_.y) / radius_};
    const Float outside = result_ == kHeight ? ground_(spot) : 0.0F;
    const Mask within = length(place) < kEjectaReach;
    return any(within) ? select(within, outside + inside(place), outside) : outside;
  }

 private:
  // `place` is in radii.
  Float inside(const Vec2& place) const {
    const Float distance = max(length(place), 1e-6F);
    const Float across = distance * fma(outline_(place.x, place.y), 0.2F * roughness_, 1.0F);
    if (result_ == kMask) return smoothstep(1.0F, 0.95F, across);

    // The blanket thins with the cube of the distance (McGetchin et al. 1973).
    const Float beyond = max(across, 1.0F);
    const Float fade = smoothstep(kEjectaReach, 1.3F, distance);
    const Float blanket = fade / (beyond * beyond * beyond);
    const Float stretch = fma(distance, 0.07F, 1.0F) / distance;
    const Float rays = rays_(place.x * stretch, place.y * stretch) * smoothstep(1.0F, 1.6F, across);
    if (result_ == kEjecta) return saturate(fma(rays, 2.0F * fade, sqrt(blanket))) * smoothstep(0.95F, 1.0F, across);

    const Float hummocks = hummocks_(place.x, place.y);
    const Float gullies = gullies_({fma(hummocks, 0.05F, place.x), fma(hummocks, -0.05F, place.y)}, place);
    // Landslides run out over the floor.
    const Float slumped = fma(hummocks * saturate(1.0F - across), 0.5F * roughness_, across);
    const Float wall = saturate((slumped - floor_) / (1 - floor_));
    const Float bowl = wall * mix(wall, 1.0F, smoothstep(0.0F, 0.8F, wall) * 0.45F);
    const Float flank = 4.0F * bowl * (1.0F - bowl);
    const Float shift = hummocks * 1.6F;
    const Float steps = (cut_beds(fma(bowl, 4.0F, shift), 0.65F, 1, seed_) - shift) / 4.0F;
    const Float sides = fma(gullies * flank, 0.1F * roughness_, mix(bowl, steps, terraces_ * flank * (2.0F - flank)));
    const Float massif = saturate(1.0F - fma(hummocks, -0.2F, across) / 0.34F);
    const Float peak = peak_ * square(massif) * fma(gullies, smoothstep(0.0F, 0.2F, distance) * 0.45F, 1.0F);
    const Float outer = saturate(4.0F * (beyond - 1.0F));
    const Float debris = fma(hummocks, fma(outer, 0.1F, 0.13F), fma(rays, 0.1F, gullies * outer * 0.045F)) *
                         roughness_ * sqrt(blanket) * fma(bowl, 0.7F, 0.3F);
    return depth_ * (kRimShare * blanket + (sides - 1.0F) + peak + debris);
  }

  MapPosition position_;
  Wire ground_;
  glm::vec2 center_;
  float radius_;
  float depth_;
  float floor_;
  float peak_;
  float terraces_;
  float roughness_;
  int result_;
  uint32_t seed_;
  PointNoise outline_;
  PointNoise hummocks_;
  PointNoise rays_;
  GullyPattern gullies_;
};

BlockFunction prepare(const Wiring& node) { return per_sample(Crater(node)); }

}  // namespace

extern constexpr NodeType crater_node{
    .declaration = {"crater",
                    "An impact crater with a raised rim. NAME.mask is 1 inside it, and NAME.ejecta on the rays of "
                    "debris around it.",
                    kParameters},
    .prepare = prepare,
    .extra_results = "mask ejecta",
    .cost = 10,
};

}  // namespace kiln::KILN_ISA
