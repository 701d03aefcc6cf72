#include "shaders/support/perlin.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Parameter kDimensions = pattern_dimensions("noise_dimensions");
constexpr Parameter kType =
    choice_setting("noise_type", R"("fbm")", "fbm multifractal hetero_terrain hybrid_multifractal ridged_multifractal",
                   "How the octaves are combined");

constexpr std::array kParameters = std::to_array<Parameter>({
    kDimensions,
    kType,
    switch_setting("normalize", "true", "Keeps fbm between 0 and 1"),
    kPatternVector,
    kPatternW,
    kPatternScale,
    number_input("detail", "2", "The number of finer octaves, up to 15"),
    kPatternRoughness,
    kPatternLacunarity,
    number_input("offset", "0", "Added to each octave of the terrain, hybrid and ridged types"),
    number_input("gain", "1", "How much an octave of the hybrid and ridged types strengthens the next"),
    number_input("distortion", "0", "How far another noise pushes the pattern about"),
    node_outputs("factor color"),
});

// All but fBm are from Musgrave's chapters of "Texturing and Modeling: A Procedural Approach".
using Fractal = Float (*)(const PerlinOctaves& octaves, Float offset, Float gain);

Float fbm(const PerlinOctaves& octaves, Float /*offset*/, Float /*gain*/) { return octaves.sum(); }
Float normalized_fbm(const PerlinOctaves& octaves, Float /*offset*/, Float /*gain*/) {
  return octaves.normalized_sum();
}

Float multifractal(const PerlinOctaves& octaves, Float /*offset*/, Float /*gain*/) {
  Float product = 1.0F;
  octaves.for_each(0, [&](Float noise, Float amplitude, Float share) {
    product = select(share > 0.0F, product * fma(noise, amplitude * share, 1.0F), product);
  });
  return product;
}

Float hetero_terrain(const PerlinOctaves& octaves, Float offset, Float /*gain*/) {
  Float height = octaves.noise(octaves.at, 1.0F) + offset;
  octaves.for_each(1, [&](Float noise, Float amplitude, Float share) {
    height = select(share > 0.0F, height * fma(noise + offset, amplitude * share, 1.0F), height);
  });
  return height;
}

Float hybrid_multifractal(const PerlinOctaves& octaves, Float offset, Float gain) {
  Float height = 0.0F;
  Float weight = 1.0F;
  octaves.for_each(0, [&](Float noise, Float amplitude, Float share) {
    const Float rise = select((share > 0.0F) & (weight > 1e-3F), (noise + offset) * amplitude * weight, 0.0F);
    height = fma(rise, share, height);
    weight = min(rise * gain, 1.0F);
  });
  return height;
}

// It has no partial octave.
Float ridged_multifractal(const PerlinOctaves& octaves, Float offset, Float gain) {
  PerlinOctaves whole = octaves;
  whole.detail = floor(octaves.detail);
  Float height = 0.0F;
  Float weight = 1.0F;
  whole.for_each(0, [&](Float noise, Float amplitude, Float share) {
    const Float ridge = square(offset - abs(noise)) * weight;
    height = select(share > 0.0F, fma(ridge, amplitude, height), height);
    weight = saturate(ridge * gain);
  });
  return height;
}

Fractal fractal_of(const Node& node) {
  const Fractal sum = node.parameters()["normalize"].boolean() ? normalized_fbm : fbm;
  return std::array{sum, multifractal, hetero_terrain, hybrid_multifractal,
                    ridged_multifractal}[choice_index(node, kType)];
}

// The noise has no seed, so an unrelated copy of it is one that is read from 100 to 200 cells away.
std::array<float, 4> shift_of_copy(int copy, int dimensions) {
  const Float seed = static_cast<float>(copy);
  const Float random = dimensions == 1 ? Lookup3::unit(seed) : Lookup3::unit(seed, Float::lane_index());
  const std::array shifts = (random * 100.0F + 100.0F).lanes();
  return {shifts[0], shifts[1], shifts[2], shifts[3]};
}

KILN_INLINE Coordinates shifted(const Vec3& xyz, Float w, const std::array<float, 4>& by) {
  return {xyz.x + by[0], xyz.y + by[1], xyz.z + by[2], w + by[3]};
}

// Each axis has its own copy.
CoordinateSockets distorted(const Node& node, const CoordinateSockets& at, int dimensions) {
  const NumberSocket distortion = node.number("distortion");
  if (node.value_of(distortion) == 0.0F) return at;
  std::array moved{at.xyz.x, at.xyz.y, at.xyz.z, at.w};
  for (int axis = 0; axis < dimensions; ++axis) {
    moved[axis] = node.apply([noise = perlin_noise(dimensions), shift = shift_of_copy(axis, dimensions)](
                                 const Vec3& xyz, Float w, Float from,
                                 Float by) { return fma(noise(shifted(xyz, w, shift), 1.0F), by, from); },
                             at.xyz, at.w, moved[axis], distortion);
  }
  return {{moved[0], moved[1], moved[2]}, moved[3]};
}

void compile(Node& node) {
  const int dimensions = choice_index(node, kDimensions) + 1;
  const CoordinateSockets at = distorted(node, scaled_coordinates(node, dimensions), dimensions);
  const NumberSocket strength = node.apply([](Float given) { return max(given, 0.0F); }, node.number("roughness"));
  const NumberSocket octaves = useful_detail(node, node.number("detail"), strength);
  const auto channel = [&](const std::array<float, 4>& shift) {
    return node.apply(
        [shift, noise = perlin_noise(dimensions), fractal = fractal_of(node)](
            const Vec3& xyz, Float w, Float detail, Float roughness, Float lacunarity, Float offset, Float gain) {
          return fractal({noise, shifted(xyz, w, shift), detail, roughness, lacunarity}, offset, gain);
        },
        at.xyz, at.w, octaves, strength, node.number("lacunarity"), node.number("offset"), node.number("gain"));
  };
  const NumberSocket factor = channel({});
  node.give("factor", factor);
  node.give("color", {factor, channel(shift_of_copy(dimensions, dimensions)),
                      channel(shift_of_copy(dimensions + 1, dimensions))});
}

}  // namespace

extern constexpr ShaderNodeType noise_texture_shader_node{
    {"noise_texture", "Fractal Perlin noise, as in Blender", kParameters}, compile};

}  // namespace kiln::KILN_ISA
