#include "shaders/terrain/support/landform.h"

namespace kiln::KILN_ISA {
namespace {

// Within 6% of the sine of a number of whole turns.
KILN_INLINE Float wave(Float turns) {
  const Float t = turns - round(turns);
  return t * fma(abs(t), -16.0F, 8.0F);
}

// Blends the cosines and sines of the waves that start from a cell's four corners, each with a phase of its own.
KILN_INLINE Vec2 phasor(const LatticePoint& east, const LatticePoint& south, const Vec2& turns, uint32_t seed) {
  const Float across = smoothstep(0.0F, 1.0F, east.fraction);
  const Float down = smoothstep(0.0F, 1.0F, south.fraction);
  const Float own = fma(east.fraction, turns.x, south.fraction * turns.y);
  Vec2 sum{0.0F, 0.0F};
#pragma GCC unroll 4
  for (int corner = 0; corner < 4; ++corner) {
    const int right = corner % 2;
    const int lower = corner / 2;
    const Uint bits =
        mix_bits((as<Uint>(east.cell + right) * kColumnSpread) ^ (as<Uint>(south.cell + lower) * kRowSpread + seed));
    const Float phase = to_unit(bits) + own - (right == 1 ? turns.x : 0.0F) - (lower == 1 ? turns.y : 0.0F);
    const Float weight = (right == 1 ? across : 1.0F - across) * (lower == 1 ? down : 1.0F - down);
    sum = {fma(wave(phase + 0.25F), weight, sum.x), fma(wave(phase), weight, sum.y)};
  }
  return sum;
}

KILN_INLINE Vec2 unit(const Vec2& vector) {
  const Float scale = 1.0F / max(length(vector), 1e-12F);
  return {vector.x * scale, vector.y * scale};
}

}  // namespace

Float GullyPattern::operator()(const Vec2& place, const Vec2& slope) const {
  constexpr float kBranching = 0.55F;
  Vec2 uphill = unit(slope);
  Float sum = 0.0F;
  Float last = 0.0F;
  // Finer layers spare the crests and the beds of coarser ones, which so stay unbroken.
  Float open = 1.0F;
  for (const NoiseLayer& layer : layers_) {
    const Vec2 side{-uphill.y, uphill.x};
    const Vec2 both = phasor(layer.along(0, place.x), layer.along(1, place.y),
                             {side.x * kWavesInCell, side.y * kWavesInCell}, layer.seed);
    // Dividing by this makes a triangle wave, which dies away where the four waves cancel.
    const Float size = abs(both.y) + sqrt(fma(both.x, both.x, 0.06F));
    last = mix(last, both.x / size, open);
    sum = fma(last, layer.weight, sum);
    const Float flank = clamp(both.y / size * 4.0F, -1.0F, 1.0F);
    const Float turn = -kBranching * flank * open;
    uphill = unit({fma(side.x, turn, uphill.x), fma(side.y, turn, uphill.y)});
    open = open * (2.0F - open) * abs(flank);
  }
  return sum;
}

}  // namespace kiln::KILN_ISA
