#include "shaders/support/pattern_inputs.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Parameter kType =
    choice_setting("gradient_type", R"("linear")", "linear quadratic easing diagonal radial spherical quadratic_sphere",
                   "The first three rise along x, radial goes round z, and the spheres fall away from the origin");

constexpr std::array kParameters = std::to_array<Parameter>({kType, kPatternVector, node_outputs("color factor")});

// A unit vector must give zero, in spite of rounding.
Float sphere(const Vec3& at) { return max(0.999999F - length(at), 0.0F); }

// In the order of the choices.
constexpr std::array<Float (*)(const Vec3&), 7> kGradients{
    [](const Vec3& at) { return at.x; },
    [](const Vec3& at) { return square(max(at.x, 0.0F)); },
    [](const Vec3& at) { return smoothstep(0.0F, 1.0F, at.x); },
    [](const Vec3& at) { return 0.5F * (at.x + at.y); },
    [](const Vec3& at) { return fma(atan2(at.y, at.x), 0.5F / kPi, 0.5F); },
    sphere,
    [](const Vec3& at) { return square(sphere(at)); },
};

void compile(Node& node) {
  const auto gradient = kGradients[choice_index(node, kType)];
  give_grey(node, node.apply([gradient](const Vec3& at) { return saturate(gradient(at)); },
                             node.vector("vector", node.generated())));
}

}  // namespace

extern constexpr ShaderNodeType gradient_texture_shader_node{
    {"gradient_texture", "A ramp from 0 to 1 through space", kParameters}, compile};

}  // namespace kiln::KILN_ISA
