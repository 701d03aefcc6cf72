#include "shaders/terrain/support/landform.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kGroundParameter,
    {.name = "wavelength", .fallback = "400", .range = {0.01, 1e5}, .unit = "m", .help = "From one crest to the next."},
    {.name = "height",
     .range = {0, 1e4},
     .unit = "m",
     .help = "Of the tallest dunes. By default, an eighth of the wavelength."},
    {.name = "direction",
     .fallback = "270",
     .range = {-360, 360},
     .unit = "degrees",
     .help = "Where the wind comes from, clockwise from north. The steep faces look the other way."},
    {.name = "sand",
     .type = Type::kNumberOrNode,
     .fallback = "1",
     .range = {0, 1},
     .help = "1 gives a sea of sand, about 0.4 separate crescents, and 0 bare ground."},
    {.name = "sinuosity", .fallback = "0.5", .range = {0, 1}, .help = "How much the crests wind."},
    {.name = "detail", .fallback = "0.5", .range = {0, 1}, .help = "Of the small dunes that climb the large ones."},
    kNodeSeedParameter,
});

enum Result : uint8_t { kHeight, kDepth, kMask };

// From metres east and south to wavelengths along the wind and across it.
struct WindAxes {
  WindAxes(const Wiring& node, double wavelength, float veer)
      : wind(-compass_direction(node.parameters["direction"].number() + veer) / static_cast<float>(wavelength)),
        middle(glm::dvec2(wind.x, -wind.y) * middle_of(node.grid).x +
               glm::dvec2(wind.y, wind.x) * middle_of(node.grid).y) {}

  // Counted from the middle of the map.
  Vec2 operator()(const Vec2& place) const {
    return {fma(place.x, wind.x, place.y * wind.y), fma(place.y, wind.x, place.x * -wind.y)};
  }

  glm::vec2 wind;
  // Where that lies in the endless world of noise.
  glm::dvec2 middle;
};

// Dunes of one size. They are a wave whose phase and height are those of a complex noise, so that a crest forks or ends
// wherever that noise is zero.
class DuneTrain {
 public:
  struct Sample {
    // Both are from 0 to 1.
    Float height;
    Float windward;
  };

  DuneTrain(const Wiring& node, double wavelength, float veer, uint32_t seed)
      : axes_(node, wavelength, veer),
        sinuosity_(node.parameters["sinuosity"].number()),
        real_(3.2, 1, seed, 0.5F, axes_.middle),
        imaginary_(3.2, 1, seed + 1, 0.5F, axes_.middle),
        lobes_(0.85, 2, seed + 2, 0.15F, axes_.middle) {}

  // `lee` is the share of a wavelength that the slip face of the tallest dune takes.
  Sample operator()(const Vec2& place, float lee) const {
    const auto [along, across] = axes_(place);
    const Float real = real_(along, across) + 0.1F;
    const Float imaginary = imaginary_(along, across);
    const Float lobes = lobes_(along, across);
    const Float strength = length({real, imaginary});
    const Float crest = strength / (strength + 0.07F) * smoothstep(0.0F, 0.14F, strength) * fma(lobes, 0.7F, 0.85F);
    // Low parts of a dune travel faster, and so lie downwind as horns.
    const Float phase = fract(along + static_cast<float>(axes_.middle.x - std::floor(axes_.middle.x)) +
                              fma(atan2(imaginary, real), 0.5F / kPi, lobes * sinuosity_ * 1.1F));
    const Float face = clamp(crest * lee, 0.02F, 0.5F);
    const Float up = min(phase / (1.0F - face), 1.0F);
    const Float back = square(up) * fma(up, -1.25F, 2.25F);
    const Float slip = (1.0F - phase) / face;
    const Float foot = select(slip < 0.2F, square(slip) * 2.5F, slip - 0.1F) / 0.9F;
    return {crest * min(back, foot), smoothstep(0.0F, 0.2F, up) * smoothstep(1.0F, 0.6F, up)};
  }

 private:
  WindAxes axes_;
  float sinuosity_;
  PointNoise real_;
  PointNoise imaginary_;
  PointNoise lobes_;
};

// Separate crescents, one to a cell. Each is a low dome, out of whose lee side the slip face takes a round bite.
class Barchans {
 public:
  Barchans(const Wiring& node, double wavelength, uint32_t seed)
      : axes_(node, wavelength, 0),
        cells_(noise_layers(1, 1, seed, 1, axes_.middle).front()),
        bends_(0.6, 2, seed + 1, 0.3F, axes_.middle) {}

  // From 0 to 1. They are largest at a `growth` of 1, and fewer and smaller below it.
  Float operator()(const Vec2& place, Float growth, float lee) const {
    const Vec2 straight = axes_(place);
    const Float bend = bends_(straight.x, straight.y);
    const LatticePoint along = cells_.along(0, fma(bend, 0.16F, straight.x));
    const LatticePoint across = cells_.along(1, fma(bend, 0.05F, straight.y));
    Float tallest = 0.0F;
    for (int neighbour = 0; neighbour < 9; ++neighbour) {
      const int ahead = neighbour % 3 - 1;
      const int aside = neighbour / 3 - 1;
      const Uint bits = mix_bits((as<Uint>(along.cell + ahead) * kColumnSpread) ^
                                 (as<Uint>(across.cell + aside) * kRowSpread + cells_.seed));
      const Float size = max(fma(to_unit(mix_bits(bits)), -0.7F, growth), 1e-6F);
      const Float radius = 0.62F * size;
      const Float u = (along.fraction - static_cast<float>(ahead) - to_unit(bits)) / radius;
      const Float v = (across.fraction - static_cast<float>(aside) - to_unit(bits << 12)) / radius;
      const Float dome = saturate(1.0F - fma(u * 0.7F, u, square(v)));
      const Float slip = max(length({(u - 1.0F) * 0.72F, v}) - 0.62F, 0.0F) * (0.9F / std::max(lee, 0.01F));
      tallest = max(tallest, size * min(dome * sqrt(dome), slip));
    }
    return tallest;
  }

 private:
  WindAxes axes_;
  NoiseLayer cells_;
  PointNoise bends_;
};

BlockFunction prepare(const Wiring& node) {
  // Dry sand rests at 33 degrees.
  constexpr float kReposeGrade = 0.65F;
  constexpr float kSmallShare = 0.21F;
  const float wavelength = node.parameters["wavelength"].number();
  const float height = number_or(node.parameters["height"], wavelength / 8);
  const float lee = 1.2F * height / (kReposeGrade * wavelength);
  const float detail = node.parameters["detail"].number();
  return per_sample([=, result = node.result, position = MapPosition(node.grid), ground = Wire(node, "input"),
                     sand = Wire(node, "sand"), large = DuneTrain(node, wavelength, 0, node.seed),
                     small = DuneTrain(node, wavelength * kSmallShare, 28, node.seed + 3),
                     barchans = Barchans(node, wavelength, node.seed + 6)](const Spot& spot) {
    const Vec2 place{position.east(spot), position.south(spot)};
    const DuneTrain::Sample dune = large(place, lee);
    const Float sea = fma(small(place, lee * detail).height, dune.windward * (kSmallShare * detail), dune.height);
    // As the sand runs out, the ridges sink into the ground and crescents take their place.
    const Float supply = saturate(sand(spot));
    Float share = max(smooth_max(sea - (1.0F - supply) * 2.2F, 0.0F, 0.05F) - 0.0125F * (1.0F - supply), 0.0F);
    if (const Mask sparse = supply < 0.9F; any(sparse)) {
      const Float crescents = barchans(place, saturate(supply * 2.4F), lee) * smoothstep(0.9F, 0.6F, supply);
      share = select(sparse, max(share, crescents * 0.7F), share);
    }
    if (result == kMask) return max(smoothstep(0.0F, 0.02F, share), smoothstep(0.9F, 1.0F, supply));
    return result == kDepth ? share * height : fma(share, height, ground(spot));
  });
}

}  // namespace

extern constexpr NodeType dunes_node{
    .declaration = {"dunes",
                    "Sand dunes with gentle backs, sharp crests and slip faces. NAME.depth is the sand's, in metres, "
                    "and NAME.mask is 1 where it covers the ground.",
                    kParameters},
    .prepare = prepare,
    .extra_results = "depth mask",
    .cost = 10,
};

}  // namespace kiln::KILN_ISA
