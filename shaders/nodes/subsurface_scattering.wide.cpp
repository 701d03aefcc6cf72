#include "shaders/closures/subsurface.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    kScatteredColor,
    number_input("scale", "0.05", "Multiplies the radius"),
    vector_input("radius", "[1, 0.2, 0.1]", "How far red, green and blue light travel between bounces, in metres"),
    number_input("ior", "1.4", "The index of refraction"),
    number_input("roughness", "1", "Spreads the light as it enters"),
    number_input("anisotropy", "0", "Towards 1, light keeps its direction at each bounce, and so goes deeper"),
    subsurface_method("falloff"),
    kNormalInput,
    kBumpCorrection,
});

void compile(Node& node) {
  const ClosureNode shader(node);
  const VectorSocket color = shader.color("color");
  shader.scatter(
      [method = subsurface_method_of(node, "falloff")](const ClosureSite& site, const Color& weight,
                                                       const Color& albedo, const Color& radius, Float scale,
                                                       Float anisotropy, Float ior, Float alpha) {
        add_subsurface(site, method, {weight, albedo, radius * scale, anisotropy, ior, alpha});
      },
      shader.weighted(color), color, node.vector("radius"), node.number("scale"), node.number("anisotropy"),
      node.number("ior"), node.number("roughness"));
}

}  // namespace

extern constexpr ShaderNodeType subsurface_scattering_shader_node{
    {"subsurface_scattering", "A shader whose light travels under the surface, as in wax, marble or skin", kParameters},
    compile,
    true};

}  // namespace kiln::KILN_ISA
