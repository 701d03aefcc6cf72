#pragma once

#include <vector>

#include "shaders/terrain/support/fused.h"

namespace kiln::KILN_ISA {

inline constexpr Parameter kWavelengthParameter{.name = "wavelength",
                                                .fallback = "1000",
                                                .range = {1e-3, 1e9},
                                                .unit = "m",
                                                .help = "The size of the largest features."};
inline constexpr Parameter kAmplitudeParameter{
    .name = "amplitude", .type = Type::kNumberOrNode, .fallback = "1", .unit = "m", .help = "Scales the result."};
inline constexpr auto kNoiseParameters =
    std::to_array<Parameter>({kWavelengthParameter, kAmplitudeParameter, kNodeSeedParameter});
inline constexpr auto kFractalParameters = std::to_array<Parameter>({
    kWavelengthParameter,
    kAmplitudeParameter,
    {.name = "octaves", .type = Type::kInteger, .fallback = "8", .range = {1, 24}, .help = "The layers of noise."},
    {.name = "gain", .fallback = "0.5", .range = {0, 1}, .help = "Each layer's height, relative to the one before."},
    {.name = "lacunarity",
     .fallback = "2",
     .range = {1, 8},
     .help = "How many times finer each layer is than the one before."},
    kNodeSeedParameter,
});

// Where a block's columns or rows fall on a noise lattice. Splitting the coordinate, in double precision, into a cell
// and a fraction keeps full detail however far the map lies from the origin.
struct LatticeAxis {
  alignas(64) std::array<int32_t, kNodeBlockWidth> cells;
  alignas(64) std::array<float, kNodeBlockWidth> fractions;

  // Axis 0 is the block's columns and axis 1 its rows. The coordinate is metres * frequency + shift.
  LatticeAxis(const MapGrid& grid, const Rect& block, int axis, double frequency, double shift = 0);
};

struct LatticePoint {
  Int cell;
  Float fraction;

  // The fraction may be any number.
  KILN_INLINE static LatticePoint at(Int cell, Float fraction) {
    const Float whole = floor(fraction);
    return {as<Int>(as<Uint>(cell) + as<Uint>(to_int(whole))), fraction - whole};
  }
};

// A square lattice over one block.
class BlockLattice {
 public:
  BlockLattice(const MapGrid& grid, const Rect& block, double frequency, uint32_t seed);

  KILN_INLINE LatticePoint east(const Spot& spot) const {
    return LatticePoint::at(Int::load(&columns.cells[spot.x]),
                            fma(spot.displacement(0), frequency_, Float::load(&columns.fractions[spot.x])));
  }
  KILN_INLINE LatticePoint south(const Spot& spot) const {
    return LatticePoint::at(rows.cells[spot.y], fma(spot.displacement(1), frequency_, rows.fractions[spot.y]));
  }

  LatticeAxis columns;
  LatticeAxis rows;

 private:
  float frequency_;
};

// Large odd numbers that spread a cell's two coordinates before they are hashed.
inline constexpr uint32_t kColumnSpread = 0x9e3779b1U;
inline constexpr uint32_t kRowSpread = 0x85ebca77U;

// A lattice corner's random gradient, each component from -2^31 to 2^31.
struct CornerGradient {
  Float east;
  Float south;

  // The arguments are already spread, and the seed is added to one of them.
  KILN_INLINE CornerGradient(Uint column, Uint row) {
    Uint bits = (column ^ row) * 0x7feb352dU;
    bits = (bits ^ (bits >> 15)) * 0x846ca68bU;
    east = to_float(as<Int>(bits));
    south = to_float(as<Int>(bits << 12));
  }
  KILN_INLINE Float along(Float x, Float y) const { return fma(east, x, south * y); }
};

// What is done to each layer of a fractal before it is added.
enum class OctaveShape : uint8_t { kPlain, kBillow, kRidged };

// Layers of gradient noise, whose weights add up to one. Plain noise lies within about -1 to 1, and the others 0 to 1.
class GradientFractal {
 public:
  // Reads kFractalParameters. Without "octaves" there is one layer.
  GradientFractal(const Wiring& node, OctaveShape shape, uint32_t stream = 0);

  void evaluate(const NodeBlock& block, int channel = 0) const;

 private:
  struct Octave {
    double frequency;
    float weight;
    uint32_t seed;
  };

  MapGrid grid_;
  OctaveShape shape_;
  std::vector<Octave> octaves_;
};

// One layer of a noise that is read at any point, and not just at a block's samples.
struct NoiseLayer {
  float frequency;
  float weight;
  uint32_t seed;
  // Where the point (0, 0) falls on the lattice.
  glm::ivec2 cell;
  glm::vec2 fraction;

  KILN_INLINE LatticePoint along(int axis, Float place) const {
    return LatticePoint::at(cell[axis], fma(place, frequency, fraction[axis]));
  }
};

// Each is twice as fine as the last, and their weights add up to one. Points are counted from `anchor`, which keeps
// full detail far from the origin.
std::vector<NoiseLayer> noise_layers(double wavelength, int octaves, uint32_t seed, float gain, glm::dvec2 anchor);

// Layers of gradient noise, within about -1 to 1. It is slower than GradientFractal.
class PointNoise {
 public:
  PointNoise(double wavelength, int octaves, uint32_t seed, float gain = 0.5F, glm::dvec2 anchor = {})
      : layers_(noise_layers(wavelength, octaves, seed, gain, anchor)) {}

  Float operator()(Float east, Float south) const;

 private:
  std::vector<NoiseLayer> layers_;
};

// The whole of a node that is a GradientFractal times its "amplitude".
BlockFunction fractal_node(const Wiring& node, OctaveShape shape);

}  // namespace kiln::KILN_ISA
