#include "shaders/nodes/support/phase_inputs.h"
#include "shaders/scattering/phase.h"
#include "shaders/support/spectrum.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Parameter grid_name(std::string_view name, std::string_view fallback, std::string_view help) {
  return {.name = name, .type = Type::kText, .fallback = fallback, .help = help};
}

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "0.5", "The share of the light that it scatters, of all that it stops"),
    grid_name("color_attribute", R"("")", "A grid that multiplies the colour, if the object has it"),
    number_input("density", "1", "How much light it stops, for each metre"),
    grid_name("density_attribute", R"("density")", "A grid that multiplies the density, if the object has it"),
    kAnisotropyInput,
    color_input("absorption_color", "0", "What it lets through, of the light that it does not scatter"),
    number_input("emission_strength", "0", "The radiance that each metre adds"),
    color_input("emission_color", "1", "Multiplies that radiance"),
    number_input("blackbody_intensity", "0", "How brightly it glows with heat. 1 is physically right"),
    color_input("blackbody_tint", "1", "Multiplies that glow"),
    number_input("temperature", "1000", "In kelvin"),
    grid_name("temperature_attribute", R"("temperature")", "A grid that multiplies it, if the object has it"),
    switch_setting("mixes_emission", "true", "Whether a mix_shader dims its glow, as it does from Blender 4.5"),
});

// Less counts as none, as in Cycles.
constexpr float kLeastStrength = 1e-5F;

// It is 1 where the object has no such grid.
VectorSocket grid_factor(const Node& node, std::string_view parameter) {
  const std::string name = node.parameters()[parameter].text();
  if (name.empty()) return node.constant(glm::vec3(1));
  const Node::AttributeSockets grid = node.attribute(name);
  return node.apply([](const Vec3& value, Float found) { return select(found == 0.0F, Vec3(1.0F), value); }, grid.value,
                    grid.found);
}

NumberSocket times_grid(const Node& node, std::string_view input, std::string_view parameter) {
  return node.apply([](Float value, const Vec3& grid) { return max(value, 0.0F) * max(average(grid), 0.0F); },
                    node.number(input), grid_factor(node, parameter));
}

void add_extinction(Node& node) {
  if (node.value_of(node.number("density")) == 0.0F) return;
  const VectorSocket absorbed = node.apply(
      [](const Color& passed) {
        return max(Color(1.0F) - Color(safe_sqrt(passed.x), safe_sqrt(passed.y), safe_sqrt(passed.z)), Color(0.0F));
      },
      node.color("absorption_color"));
  const auto [scattering, absorption] = node.apply(
      [](const Color& color, const Color& grid, const Color& share, Float density) {
        return std::tuple(color * grid * density, max(Color(1.0F) - color * grid, Color(0.0F)) * share * density);
      },
      node.color("color"), grid_factor(node, "color_attribute"), absorbed,
      times_grid(node, "density", "density_attribute"));
  node.absorb(absorption);
  node.scatter_in_volume(scattering, PhaseKind::kDraine, node.number("anisotropy"), node.constant(0));
}

void add_emission(Node& node, VectorSocket radiance) {
  if (!node.parameters()["mixes_emission"].boolean()) {
    radiance =
        node.apply([](const Color& own, Float weight) { return own / max(weight, 1e-12F); }, radiance, node.weight());
  }
  node.emit(radiance);
}

// The Stefan-Boltzmann law, in Blender's unit of a megawatt.
Color glow_of_heat(Float intensity, Float kelvin, const Color& tint) {
  const Float radiance = mix(1.0F, square(square(kelvin)), intensity) * (5.670373e-14F / kPi);
  const Mask glows = (intensity > kLeastStrength) & (radiance > kLeastStrength);
  return any(glows) ? tint * blackbody_color(kelvin) * select(glows, radiance, 0.0F) : Color(0.0F);
}

void compile(Node& node) {
  add_extinction(node);
  if (const NumberSocket strength = node.number("emission_strength"); node.value_of(strength) != 0.0F) {
    add_emission(node, node.apply([](const Color& color, Float scale) { return color * max(scale, 0.0F); },
                                  node.color("emission_color"), strength));
  }
  if (const NumberSocket intensity = node.number("blackbody_intensity"); node.value_of(intensity) != 0.0F) {
    add_emission(node, node.apply(glow_of_heat, intensity, times_grid(node, "temperature", "temperature_attribute"),
                                  node.color("blackbody_tint")));
  }
}

}  // namespace

extern constexpr ShaderNodeType principled_volume_shader_node{
    {"principled_volume", "Fog, smoke and fire in one shader", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
