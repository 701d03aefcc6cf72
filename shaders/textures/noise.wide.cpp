#include <cmath>

#include "shaders/support/color_stops.h"
#include "shaders/support/pattern.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "colors",
     .type = Type::kRamp,
     .fallback = "[0, 1]",
     .range = {0, 1e9},
     .help = "The values from the noise's lowest, at 0, to its highest, at 1"},
    {.name = "octaves",
     .type = Type::kInteger,
     .fallback = "4",
     .range = {1, 12},
     .help = "Layers of noise, each twice as fine as the last"},
    {.name = "gain", .fallback = "0.5", .range = {0, 1}, .help = "Each layer's strength against the last"},
    {.name = "seed", .type = Type::kInteger, .fallback = "0", .range = {0, 1e9}, .help = "Picks another pattern"},
    Pattern::kScale,
    Pattern::kSpace,
});

// Perlin's gradient noise, within about [-0.75, 0.75]. Each corner's gradient is three bytes of its hash.
Float gradient_noise(const Vec3& at, uint32_t seed) {
  const Vec3 cell(floor(at.x), floor(at.y), floor(at.z));
  const Vec3 inside = at - cell;
  static constexpr std::array<uint32_t, 3> kStep{0x8da6b343, 0xd8163841, 0xcb1ab31f};
  const Uint origin = as<Uint>(to_int(cell.x)) * kStep[0] + as<Uint>(to_int(cell.y)) * kStep[1] +
                      as<Uint>(to_int(cell.z)) * kStep[2] + seed;
  const auto corner = [&](uint32_t x, uint32_t y, uint32_t z) {
    const Int bits = as<Int>(mix_bits(origin + (x * kStep[0] + y * kStep[1] + z * kStep[2])));
    return dot({to_float(bits), to_float(bits << 8), to_float(bits << 16)}, inside - glm::vec3(x, y, z));
  };
  const auto fade = [](Float t) { return t * t * t * fma(t, fma(t, 6.0F, -15.0F), 10.0F); };
  const Vec3 weight(fade(inside.x), fade(inside.y), fade(inside.z));
  const auto edge = [&](uint32_t y, uint32_t z) { return mix(corner(0, y, z), corner(1, y, z), weight.x); };
  const auto face = [&](uint32_t z) { return mix(edge(0, z), edge(1, z), weight.y); };
  return mix(face(0), face(1), weight.z) * 0x1p-31F;
}

class Noise : public Pattern {
 public:
  Noise(const Value& parameters, TextureUse /*use*/, const FindBitmap& /*find_bitmap*/)
      : Pattern(parameters),
        colors_(parameters["colors"]),
        octaves_(static_cast<int>(parameters["octaves"].integer())),
        gain_(parameters["gain"].number()),
        seed_(static_cast<uint32_t>(parameters["seed"].integer()) * 0x9e3779b9U) {}

  [[gnu::flatten]] Color color(const TexturePoint& point) const override {
    Vec3 at = cells(point);
    Float sum = 0.0F;
    float strength = 1;
    float power = 0;
    for (int octave = 0; octave < octaves_; ++octave) {
      // The shift keeps the layers' lattices, where each is zero, from lining up.
      at += glm::vec3(0.37F, 0.61F, 0.83F);
      sum = fma(gradient_noise(at, seed_ + octave), strength, sum);
      power += strength * strength;
      strength *= gain_;
      at = at * 2.0F;
    }
    return colors_.blended(fma(sum, 0.8F / std::sqrt(power), 0.5F));
  }

  Float detail_size(const Surface& surface) const override { return cell_size(surface) * std::ldexp(0.25F, -octaves_); }

 private:
  ColorStops colors_;
  int octaves_;
  float gain_;
  uint32_t seed_;
};

}  // namespace

extern constexpr TextureType noise_texture{{"noise", "Fractal gradient noise, through a ramp", kParameters},
                                           create_texture<Noise>};

}  // namespace kiln::KILN_ISA
