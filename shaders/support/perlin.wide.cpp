#include "shaders/support/perlin.h"

namespace kiln::KILN_ISA {
namespace {

// Flips the sign where the hash has this bit.
KILN_INLINE Float signed_by(Uint hash, int bit, Float x) {
  return as<Float>(as<Uint>(x) ^ ((hash << (31 - bit)) & 0x80000000U));
}

// For each axis, the top bytes of the floats that are half of the 16 gradients: the cube's 12 edges, and four of them
// again. Perlin 2002, "Improving noise".
constexpr auto kEdgeBytes = [] {
  std::array<std::array<uint8_t, 16>, 3> bytes{};
  constexpr std::array<std::array<int, 2>, 4> kPlanes{{{0, 1}, {0, 2}, {1, 2}, {1, 0}}};
  for (int edge = 0; edge < 16; ++edge) {
    const auto [first, second] = kPlanes[edge > 12 && edge % 2 == 1 ? 2 : edge / 4];
    bytes[first][edge] = (edge & 1) == 0 ? 0x3f : 0xbf;
    bytes[second][edge] = (edge & 2) == 0 ? 0x3f : 0xbf;
  }
  return bytes;
}();

// Each is the dot product of a corner's gradient with the way from that corner.
KILN_INLINE Float slope(Uint hash, Float x) { return signed_by(hash, 3, to_float(as<Int>(hash & 7U) + 1) * x); }

KILN_INLINE Float slope(Uint hash, Float x, Float y) {
  const Mask upright = (hash & 4U) == 0U;
  return fma(signed_by(hash, 1, select(upright, y, x)), 2.0F, signed_by(hash, 0, select(upright, x, y)));
}

// A byte shuffle looks the gradient up in one instruction on every CPU.
KILN_INLINE Float slope(Uint hash, Float x, Float y, Float z) {
  const hn::ScalableTag<uint8_t> bytes;
  const auto index = hn::BitCast(bytes, (((hash << 24) & 0x0f000000U) | 0x808080U).raw);
  const auto along = [&](int axis) -> Float {
    return hn::BitCast(Float::Tag(), hn::TableLookupBytesOr0(hn::LoadDup128(bytes, kEdgeBytes[axis].data()), index));
  };
  return fma(along(0), x, fma(along(1), y, along(2) * z));
}

KILN_INLINE Float slope(Uint hash, Float x, Float y, Float z, Float w) {
  const Int edge = as<Int>(hash & 31U);
  return signed_by(hash, 0, select(edge < 24, x, y)) + signed_by(hash, 1, select(edge < 16, y, z)) +
         signed_by(hash, 2, select(edge < 8, z, w));
}

// Far from the origin a float cannot tell a cell's inside from its corner, so the noise repeats.
KILN_INLINE Float repeated(Float x) {
  constexpr float kPeriod = 1e5F;
  const Mask is_far = abs(x) >= kPeriod;
  if (!any(is_far)) [[likely]] {
    return x;
  }
  return select(is_far, within_period(x, kPeriod) + select(abs(x) >= 10 * kPeriod, Float(0.5F), 0.0F), x);
}

template <int N>
class PerlinCell {
 public:
  KILN_INLINE PerlinCell(const Coordinates& at, Float frequency) {
#pragma GCC unroll 4
    for (int axis = 0; axis < N; ++axis) {
      const Float x = repeated(at[axis] * frequency);
      const Float t = fract(x);
      corner_[axis] = to_int(floor(x));
      inside_[axis] = t;
      weight_[axis] = t * t * t * fma(t, fma(t, 6.0F, -15.0F), 10.0F);
    }
  }

  // Blends the corners whose sides, 0 or 1, are these on the first axes.
  template <int... Sides>
  KILN_INLINE Float blend() const {
    if constexpr (sizeof...(Sides) == N) {
      return corner<Sides...>(std::make_index_sequence<N>());
    } else {
      return mix(blend<Sides..., 0>(), blend<Sides..., 1>(), weight_[sizeof...(Sides)]);
    }
  }

 private:
  template <int... Sides, size_t... Axes>
  KILN_INLINE Float corner(std::index_sequence<Axes...>) const {
    return slope(Lookup3::of((corner_[Axes] + Sides)...), (inside_[Axes] - static_cast<float>(Sides))...);
  }

  std::array<Int, N> corner_;
  std::array<Float, N> inside_, weight_;
};

template <int N>
Float noise(const Coordinates& at, Float frequency) {
  // Open Shading Language's measured scales. In three dimensions the gradients were halved.
  constexpr std::array kScales{0.25F, 0.6616F, 2 * 0.982F, 0.8344F};
  return PerlinCell<N>(at, frequency).blend() * kScales[N - 1];
}

}  // namespace

PerlinNoise perlin_noise(int dimensions) { return std::array{noise<1>, noise<2>, noise<3>, noise<4>}[dimensions - 1]; }

Float PerlinOctaves::sum() const {
  Float total = 0.0F;
  for_each(0, [&](Float value, Float amplitude, Float share) {
    total = select(share > 0.0F, fma(value, amplitude * share, total), total);
  });
  return total;
}

// A last, partial octave blends between the averages without it and with it.
Float PerlinOctaves::normalized_sum() const {
  Float total = 0.0F;
  Float range = 0.0F;
  Float mean = 0.0F;
  for_each(0, [&](Float value, Float amplitude, Float share) {
    total = fma(value, amplitude, total);
    range += amplitude;
    const Float with_it = total / range;
    mean = select(share == 1.0F, with_it, select(share > 0.0F, mix(mean, with_it, share), mean));
  });
  return fma(mean, 0.5F, 0.5F);
}

}  // namespace kiln::KILN_ISA
