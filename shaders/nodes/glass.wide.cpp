#include "shaders/closures/closure_node.h"
#include "shaders/closures/specular.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "1", "Tints the light at each face"),
    number_input("roughness", "0", "0 is clear, and more is frosted"),
    number_input("ior", "1.5", "The index of refraction"),
    distribution_choice(R"("multi_ggx")", "beckmann ggx multi_ggx"),
    kFilmThickness,
    kFilmIor,
    kNormalInput,
    kBumpCorrection,
});

void compile(Node& node) {
  const ClosureNode shader(node);
  const ClosureNode::Film film = shader.film();
  shader.scatter(
      [distribution = shader.distribution()](const ClosureSite& site, Float weight, const Color& color, Float alpha,
                                             Float ior, Float thickness, Float film_ior) {
        add_glass(site, {distribution,
                         alpha,
                         ior,
                         Color(head_on_reflectance(ior)),
                         {thickness, film_ior},
                         Color(weight),
                         color,
                         color});
      },
      node.weight(), shader.color("color"), shader.alpha("roughness"), shader.ior("ior"), film.thickness, film.ior);
}

}  // namespace

extern constexpr ShaderNodeType glass_shader_node{
    {"glass", "A shader that reflects and refracts, for the faces of a solid", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
