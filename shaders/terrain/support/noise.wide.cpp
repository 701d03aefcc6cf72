#include "shaders/terrain/support/noise.h"

#include <cmath>

namespace kiln::KILN_ISA {
namespace {

// Layers finer than a tenth of a millimetre are left out.
constexpr double kMaxFrequency = 1e4;
// Brings a sum of corner gradients to about -1 to 1.
constexpr float kGradientScale = 1.5F * 0x1p-31F;

// Perlin's quintic (2002), whose first two derivatives vanish at 0 and 1.
KILN_INLINE Float fade(Float t) { return t * t * t * fma(fma(t, 6.0F, -15.0F), t, 10.0F); }

// The constant part of a ridge, 1 - |noise|, is added once for all layers.
template <OctaveShape kShape>
KILN_INLINE void accumulate(Float noise, Float weight, float* sum) {
  fma(kShape == OctaveShape::kPlain ? noise : abs(noise), weight, Float::load(sum)).store(sum);
}

// Along one line of the lattice, the noise is `value + slope * distance south of the line`.
struct LatticeLine {
  Float value;
  Float slope;
};

// Without a warp, all rows between two lines of the lattice share those lines' hashes and their blend from west to
// east. That leaves four multiplications for each sample.
template <OctaveShape kShape>
void add_aligned_octave(const BlockLattice& lattice, uint32_t seed, float weight, Size size, float* sums) {
  alignas(64) std::array<std::array<float, kNodeBlockHeight>, 4> blend;
  for (int y = 0; y < kNodeBlockHeight; y += kLanes) {
    const Float south = Float::load(&lattice.rows.fractions[y]);
    const Float lower = fade(south);
    (1.0F - lower).store(&blend[0][y]);
    ((1.0F - lower) * south).store(&blend[1][y]);
    lower.store(&blend[2][y]);
    (lower * (south - 1.0F)).store(&blend[3][y]);
  }
  for (int x = 0; x < size.width; x += kLanes) {
    const Uint column = as<Uint>(Int::load(&lattice.columns.cells[x])) * kColumnSpread;
    const Float east = Float::load(&lattice.columns.fractions[x]);
    const Float across = fade(east);
    const auto line = [&](uint32_t cell) {
      const Uint row = cell * kRowSpread + seed;
      const CornerGradient left(column, row);
      const CornerGradient right(column + kColumnSpread, row);
      return LatticeLine{mix(left.east * east, right.east * (east - 1.0F), across),
                         mix(left.south, right.south, across)};
    };
    auto cell = static_cast<uint32_t>(lattice.rows.cells[0]);
    LatticeLine upper = line(cell);
    LatticeLine lower = line(cell + 1);
    for (int y = 0; y < size.height; ++y) {
      const auto next = static_cast<uint32_t>(lattice.rows.cells[y]);
      if (next != cell) {
        upper = next == cell + 1 ? lower : line(next);
        lower = line(next + 1);
        cell = next;
      }
      const Float noise = fma(upper.value, blend[0][y],
                              fma(upper.slope, blend[1][y], fma(lower.value, blend[2][y], lower.slope * blend[3][y])));
      accumulate<kShape>(noise, weight, sums + ptrdiff_t{y * kNodeBlockWidth + x});
    }
  }
}

KILN_INLINE Float gradient_noise(const LatticePoint& east, const LatticePoint& south, uint32_t seed) {
  const Uint column = as<Uint>(east.cell) * kColumnSpread;
  const Uint row = as<Uint>(south.cell) * kRowSpread + seed;
  const Float across = fade(east.fraction);
  const auto line = [&](Uint line_row, Float distance) {
    return mix(CornerGradient(column, line_row).along(east.fraction, distance),
               CornerGradient(column + kColumnSpread, line_row).along(east.fraction - 1.0F, distance), across);
  };
  return mix(line(row, south.fraction), line(row + kRowSpread, south.fraction - 1.0F), fade(south.fraction));
}

template <OctaveShape kShape>
[[gnu::flatten]] void add_octave(const BlockLattice& lattice, uint32_t seed, float weight, NodeBlock block,
                                 float* sums) {
  if (block.displacement == nullptr) {
    add_aligned_octave<kShape>(lattice, seed, weight, block.rect.size(), sums);
    return;
  }
  const FieldView displacement = *block.displacement;
  block.displacement = &displacement;
  for (int y = 0; y < block.rect.height; ++y) {
    for (int x = 0; x < block.rect.width; x += kLanes) {
      const Spot spot{block, x, y, 0};
      accumulate<kShape>(gradient_noise(lattice.east(spot), lattice.south(spot), seed), weight,
                         sums + ptrdiff_t{y * kNodeBlockWidth + x});
    }
  }
}

}  // namespace

LatticeAxis::LatticeAxis(const MapGrid& grid, const Rect& block, int axis, double frequency, double shift) {
  using Doubles = hn::ScalableTag<double>;
  const Doubles doubles;
  const hn::Rebind<int32_t, Doubles> integers;
  const hn::Rebind<float, Doubles> floats;
  const auto step = hn::Set(doubles, grid.spacing()[axis] * frequency);

  const double start = grid.origin[axis] * frequency + shift;
  // Cells repeat after 2^30, so that they fit an integer.
  const auto wrapped = [&](auto cell) {
    return hn::NegMulAdd(hn::Round(hn::Mul(cell, hn::Set(doubles, 0x1p-30))), hn::Set(doubles, 0x1p30), cell);
  };
  const int length = axis == 0 ? kNodeBlockWidth : kNodeBlockHeight;
  for (int i = 0; i < length; i += kLanes / 2) {
    const auto index = hn::Iota(doubles, (axis == 0 ? block.x : block.y) + i);
    const auto coordinate = hn::MulAdd(index, step, hn::Set(doubles, start));
    const auto cell = hn::Floor(coordinate);
    hn::StoreU(hn::DemoteTo(integers, wrapped(cell)), integers, &cells[i]);
    hn::StoreU(hn::DemoteTo(floats, hn::Sub(coordinate, cell)), floats, &fractions[i]);
  }
}

// Each lattice is shifted by its seed, or all layers would be zero at the same points.
BlockLattice::BlockLattice(const MapGrid& grid, const Rect& block, double frequency, uint32_t seed)
    : columns(grid, block, 0, frequency, (seed & 0xffffU) * 0x1p-16),
      rows(grid, block, 1, frequency, (seed >> 16U) * 0x1p-16),
      frequency_(static_cast<float>(frequency)) {}

GradientFractal::GradientFractal(const Wiring& node, OctaveShape shape, uint32_t stream)
    : grid_(node.grid), shape_(shape) {
  const Value& parameters = node.parameters;
  const int64_t count = parameters.has("octaves") ? parameters["octaves"].integer() : 1;
  const float gain = parameters.has("gain") ? parameters["gain"].number() : 0.5F;
  const double lacunarity = parameters.has("lacunarity") ? parameters["lacunarity"].precise_number() : 2;
  Octave octave{1 / parameters["wavelength"].precise_number(), 1, node.seed + stream * kColumnSpread};
  float total = 0;
  while (std::ssize(octaves_) < count && octave.frequency <= kMaxFrequency) {
    octave.seed = mix_bits(octave.seed + kRowSpread).lanes()[0];
    octaves_.push_back(octave);
    total += octave.weight;
    octave.frequency *= lacunarity;
    octave.weight *= gain;
  }
  for (Octave& each : octaves_)
    each.weight *= (shape == OctaveShape::kRidged ? -kGradientScale : kGradientScale) / total;
}

void GradientFractal::evaluate(const NodeBlock& block, int channel) const {
  float* sums = block.result(0, 0, channel);
  for (int i = 0; i < kNodeBlockArea; i += kLanes) Float(shape_ == OctaveShape::kRidged ? 1.0F : 0.0F).store(sums + i);
  const auto add = shape_ == OctaveShape::kPlain ? add_octave<OctaveShape::kPlain> : add_octave<OctaveShape::kBillow>;
  for (const Octave& octave : octaves_) {
    add(BlockLattice(grid_, block.rect, octave.frequency, octave.seed), octave.seed, octave.weight, block, sums);
  }
}

std::vector<NoiseLayer> noise_layers(double wavelength, int octaves, uint32_t seed, float gain, glm::dvec2 anchor) {
  std::vector<NoiseLayer> layers;
  double frequency = 1 / wavelength;
  float weight = 1;
  float total = 0;
  for (int octave = 0; octave < octaves; ++octave, frequency *= 2, weight *= gain) {
    seed = mix_bits(seed + kRowSpread).lanes()[0];
    const glm::dvec2 start = anchor * frequency + glm::dvec2(seed & 0xffffU, seed >> 16U) * 0x1p-16;
    const glm::dvec2 cell(std::floor(start.x), std::floor(start.y));
    const glm::ivec2 wrapped(std::fmod(cell.x, 0x1p30), std::fmod(cell.y, 0x1p30));
    layers.push_back({static_cast<float>(frequency), weight, seed, wrapped, glm::vec2(start - cell)});
    total += weight;
  }
  for (NoiseLayer& layer : layers) layer.weight /= total;
  return layers;
}

Float PointNoise::operator()(Float east, Float south) const {
  Float sum = 0.0F;
  for (const NoiseLayer& layer : layers_)
    sum = fma(gradient_noise(layer.along(0, east), layer.along(1, south), layer.seed), layer.weight, sum);
  return sum * kGradientScale;
}

BlockFunction fractal_node(const Wiring& node, OctaveShape shape) {
  return [fractal = GradientFractal(node, shape), amplitude = Wire(node, "amplitude")](const NodeBlock& block) {
    fractal.evaluate(block);
    fill_block(block, [&](const Spot& spot) { return Float::load(block.result(spot.x, spot.y)) * amplitude(spot); });
  };
}

}  // namespace kiln::KILN_ISA
