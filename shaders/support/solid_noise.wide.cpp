#include "shaders/support/solid_noise.h"

namespace kiln::KILN_ISA {
namespace {

constexpr uint32_t kStepX = 0x8da6b343U;
constexpr uint32_t kStepY = 0xd8163841U;
constexpr uint32_t kStepZ = 0xcb1ab31fU;

// Rotations, by rows. None keeps an axis level or upright.
constexpr std::array<std::array<float, 9>, 3> kTurns{{
    {2 / 3.0F, -1 / 3.0F, 2 / 3.0F, 2 / 3.0F, 2 / 3.0F, -1 / 3.0F, -1 / 3.0F, 2 / 3.0F, 2 / 3.0F},
    {2 / 7.0F, 3 / 7.0F, 6 / 7.0F, 3 / 7.0F, -6 / 7.0F, 2 / 7.0F, 6 / 7.0F, 2 / 7.0F, -3 / 7.0F},
    {1 / 9.0F, 8 / 9.0F, 4 / 9.0F, 8 / 9.0F, 1 / 9.0F, -4 / 9.0F, -4 / 9.0F, 4 / 9.0F, -7 / 9.0F},
}};

KILN_INLINE Vec3 floor_of(const Vec3& at) { return {floor(at.x), floor(at.y), floor(at.z)}; }

KILN_INLINE Uint key_of(const Vec3& corner) {
  return as<Uint>(to_int(corner.x)) * kStepX + as<Uint>(to_int(corner.y)) * kStepY +
         as<Uint>(to_int(corner.z)) * kStepZ;
}

KILN_INLINE Vec3 lattice_of(uint32_t corner) {
  return {static_cast<float>(corner & 1), static_cast<float>(corner >> 1 & 1), static_cast<float>(corner >> 2)};
}

KILN_INLINE Uint corner_bits(Uint key, uint32_t corner) {
  return mix_bits(key + ((corner & 1) * kStepX + (corner >> 1 & 1) * kStepY + (corner >> 2) * kStepZ));
}

// From -1 to 1.
KILN_INLINE Vec3 three_numbers(Uint bits) {
  return fma(Vec3(to_unit(bits), to_unit(bits << 10), to_unit(bits << 20)), 2.0F, Vec3(-1.0F));
}

}  // namespace

SlopedNoise sloped_noise(const Vec3& at, int turn) {
  const std::array<float, 9>& rows = kTurns[turn % kTurns.size()];
  const std::array axes{Vec3(rows[0], rows[1], rows[2]), Vec3(rows[3], rows[4], rows[5]),
                        Vec3(rows[6], rows[7], rows[8])};
  const Vec3 turned =
      Vec3(dot(axes[0], at), dot(axes[1], at), dot(axes[2], at)) + Vec3(0.37F * static_cast<float>(turn));
  const Vec3 corner = floor_of(turned);
  const Vec3 within = turned - corner;
  const Vec3 share = within * within * fma(within, -2.0F, Vec3(3.0F));
  const Uint key = key_of(corner);

  const Vec3 rate = within * (Vec3(1.0F) - within) * 6.0F;
  const auto corner_of = [&](uint32_t i) {
    const Vec3 gradient = three_numbers(corner_bits(key, i));
    return SlopedNoise{dot(gradient, within - lattice_of(i)), gradient};
  };
  const auto blend = [&](const SlopedNoise& from, const SlopedNoise& to, Float Vec3::* axis) {
    SlopedNoise blended{mix(from.value, to.value, share.*axis), mix(from.slope, to.slope, share.*axis)};
    blended.slope.*axis = fma(to.value - from.value, rate.*axis, blended.slope.*axis);
    return blended;
  };
  const auto edge = [&](uint32_t i) { return blend(corner_of(i), corner_of(i + 1), &Vec3::x); };
  const auto [value, slope] = blend(blend(edge(0), edge(2), &Vec3::y), blend(edge(4), edge(6), &Vec3::y), &Vec3::z);
  constexpr float kGain = 2;
  return {value * kGain, fma(axes[0], slope.x, fma(axes[1], slope.y, axes[2] * slope.z)) * kGain};
}

// Sites stay near their lattice points, so the eight around a place nearly always hold the nearest two.
NoiseCell noise_cell(const Vec3& at) {
  constexpr float kJitter = 0.36F;
  const Vec3 corner = floor_of(at);
  const Vec3 within = at - corner;
  const Uint key = key_of(corner);
  Float nearest = kInfinity;
  Float second = kInfinity;
  Vec3 from_site(0.0F);
  Uint site = 0U;
  for (uint32_t i = 0; i < 8; ++i) {
    const Uint bits = corner_bits(key, i);
    const Vec3 offset = fma(three_numbers(bits), kJitter, within - lattice_of(i));
    const Float squared = dot(offset, offset);
    const Mask is_nearest = squared < nearest;
    second = min(second, max(nearest, squared));
    nearest = min(nearest, squared);
    from_site = select(is_nearest, offset, from_site);
    site = select(is_nearest, bits, site);
  }
  return {from_site, 0.5F * (sqrt(second) - sqrt(nearest)), three_numbers(mix_bits(site))};
}

}  // namespace kiln::KILN_ISA
