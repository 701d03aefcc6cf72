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

enum Result : uint8_t { kHeight, kDepth };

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
      : wind_(-compass_direction(node.parameters["direction"].number() + veer) / static_cast<float>(wavelength)),
        sinuosity_(node.parameters["sinuosity"].number()),
        middle_(glm::dvec2(wind_.x, -wind_.y) * middle_of(node.grid).x +
                glm::dvec2(wind_.y, wind_.x) * middle_of(node.grid).y),
        real_(3.2, 1, seed, 0.5F, middle_),
        imaginary_(3.2, 1, seed + 1, 0.5F, middle_),
        lobes_(0.85, 2, seed + 2, 0.15F, middle_) {}

  // `lee` is the share of a wavelength that the slip face of the tallest dune takes.
  Sample operator()(const Vec2& place, float lee) const {
    const Float along = fma(place.x, wind_.x, place.y * wind_.y);
    const Float across = fma(place.y, wind_.x, place.x * -wind_.y);
    const Float real = real_(along, across) + 0.1F;
    const Float imaginary = imaginary_(along, across);
    const Float lobes = lobes_(along, across);
    const Float strength = length({real, imaginary});
    const Float crest = strength / (strength + 0.07F) * smoothstep(0.0F, 0.14F, strength) * fma(lobes, 0.7F, 0.85F);
    // Low parts of a dune travel faster, and so lie downwind as horns.
    const Float phase = fract(along + static_cast<float>(middle_.x - std::floor(middle_.x)) +
                              fma(atan2(imaginary, real), 0.5F / kPi, lobes * sinuosity_ * 1.1F));
    const Float face = clamp(crest * lee, 0.02F, 0.5F);
    const Float up = min(phase / (1.0F - face), 1.0F);
    const Float back = square(up) * fma(up, -1.25F, 2.25F);
    const Float slip = (1.0F - phase) / face;
    const Float foot = select(slip < 0.2F, square(slip) * 2.5F, slip - 0.1F) / 0.9F;
    return {crest * min(back, foot), smoothstep(0.0F, 0.2F, up) * smoothstep(1.0F, 0.6F, up)};
  }

 private:
  glm::vec2 wind_;
  float sinuosity_;
  // In wavelengths, along the wind and across it.
  glm::dvec2 middle_;
  PointNoise real_;
  PointNoise imaginary_;
  PointNoise lobes_;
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
                     small = DuneTrain(node, wavelength * kSmallShare, 28, node.seed + 3)](const Spot& spot) {
    const Vec2 place{position.east(spot), position.south(spot)};
    const DuneTrain::Sample dune = large(place, lee);
    const Float both = fma(small(place, lee * detail).height, dune.windward * (kSmallShare * detail), dune.height);
    // With little sand only the tops are left.
    const Float supply = saturate(sand(spot));
    const Float depth =
        max(smooth_max(both - (1.0F - supply) * 0.8F, 0.0F, 0.05F), 0.0F) * saturate(supply * 5.0F) * height;
    return result == kDepth ? depth : ground(spot) + depth;
  });
}

}  // namespace

extern constexpr NodeType dunes_node{
    .declaration = {"dunes",
                    "Sand dunes with gentle backs, sharp crests and slip faces. NAME.depth is the sand's, in metres.",
                    kParameters},
    .prepare = prepare,
    .extra_results = "depth",
    .cost = 10,
};

}  // namespace kiln::KILN_ISA
