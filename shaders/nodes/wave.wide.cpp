#include "core/wide_sampling.h"
#include "shaders/support/perlin.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Parameter kBands = choice_setting("bands_direction", R"("x")", "x y z diagonal", "The way across the bands");
constexpr Parameter kRings = choice_setting("rings_direction", R"("x")", "x y z spherical", "The axis of the rings");

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("wave_type", R"("bands")", "bands rings", "Straight or round"),
    kBands,
    kRings,
    choice_setting("wave_profile", R"("sin")", "sin saw tri", "A sine, a sawtooth or a triangle"),
    kPatternVector,
    kPatternScale,
    number_input("distortion", "0", "How far noise pushes the waves about, in radians"),
    number_input("detail", "2", "The number of the noise's finer octaves, up to 15"),
    number_input("detail_scale", "1", "Higher makes the noise finer"),
    number_input("detail_roughness", "0.5", "Each octave's strength against the last"),
    number_input("phase_offset", "0", "Moves the waves, in radians"),
    node_outputs("color factor"),
});

// In radians.
NumberSocket plain_phase(const Node& node, const VectorSocket& place) {
  const bool is_rings = node.is("wave_type", "rings");
  const int axis = choice_index(node, is_rings ? kRings : kBands);
  glm::vec3 rates(is_rings ? 20 : 0);
  if (axis < 3) {
    rates[axis] = is_rings ? 0 : 20;
  } else if (!is_rings) {
    rates = glm::vec3(10);
  }
  return node.apply(
      [is_rings, rates](const Vec3& at, Float offset) {
        return (is_rings ? length(at * rates) : dot(at, rates)) + offset;
      },
      place, node.number("phase_offset"));
}

NumberSocket distorted_phase(const Node& node) {
  const VectorSocket place = node.apply([](const Vec3& at) { return off_boundaries(at); }, scaled_vector(node));
  const NumberSocket phase = plain_phase(node, place);
  const NumberSocket distortion = node.number("distortion");
  if (node.value_of(distortion) == 0.0F) return phase;
  const NumberSocket strength = node.number("detail_roughness");
  return node.apply(
      [noise = perlin_noise(3)](Float plain, Float amount, const Vec3& at, Float scale, Float detail, Float roughness) {
        const PerlinOctaves octaves{noise, coordinates_of(at * scale, 0.0F), detail, roughness, 2.0F};
        return fma(fma(octaves.normalized_sum(), 2.0F, -1.0F), amount, plain);
      },
      phase, distortion, place, node.number("detail_scale"), useful_detail(node, node.number("detail"), strength),
      strength);
}

void compile(Node& node) {
  give_grey(node, node.apply(
                      [is_sine = node.is("wave_profile", "sin"), is_saw = node.is("wave_profile", "saw")](Float phase) {
                        const Float turns = phase / (2 * kPi);
                        if (is_sine) return fma(on_circle(turns).x, -0.5F, 0.5F);
                        return is_saw ? fract(turns) : 2.0F * abs(turns - round(turns));
                      },
                      distorted_phase(node)));
}

}  // namespace

extern constexpr ShaderNodeType wave_shader_node{{"wave", "Bands or rings, bent by noise", kParameters}, compile};

}  // namespace kiln::KILN_ISA
