#include "shaders/closures/closures.h"
#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "0.8", "The share of the light that is reflected"),
    number_input("roughness", "0", "0 is Lambert's even scattering; more is flatter and dustier, as on clay"),
    vector_input("normal", "", "The surface's own, unless it is given"),
});

void compile(Node& node) {
  node.scatter([](Closures& closures, const ShadingPoint& point, Float weight, const Color& color,
                  const Vec3& normal) { closures.add_diffuse(point.lanes, color * weight, normalize(normal)); },
               node.weight(), node.color("color"), node.vector("normal", node.normal()));
}

}  // namespace

extern constexpr ShaderNodeType diffuse_shader_node{{"diffuse", "A matt shader", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
