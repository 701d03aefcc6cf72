#include "shaders/closures/closure_node.h"
#include "shaders/closures/specular.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "fresnel_type",
     .type = Type::kChoice,
     .fallback = R"("f82")",
     .choices = "f82 physical_conductor",
     .help = "Whether the metal is given by base_color and edge_tint, or by ior and extinction"},
    color_input("base_color", "[0.617, 0.577, 0.54]", "The colour seen head-on"),
    color_input("edge_tint", "[0.695, 0.726, 0.77]", "Tints what is seen near the outline"),
    vector_input("ior", "[2.757, 2.513, 2.231]", "The index of refraction, for red, green and blue"),
    vector_input("extinction", "[3.867, 3.404, 3.009]", "The imaginary part of that index"),
    number_input("roughness", "0.5", "0 is a mirror"),
    number_input("anisotropy", "0", "Stretches highlights along the tangent"),
    number_input("rotation", "0", "Turns the tangent. 1 is a whole turn"),
    distribution_choice(R"("multi_ggx")", "beckmann ggx multi_ggx"),
    kFilmThickness,
    kFilmIor,
    kNormalInput,
    kTangentInput,
    kBumpCorrection,
});

void compile(Node& node) {
  const ClosureNode shader(node);
  const bool is_f82 = node.is("fresnel_type", "f82");
  const ClosureNode::Anisotropy facets = shader.anisotropy(shader.alpha("roughness"), "anisotropy", "rotation");
  const ClosureNode::Film film = shader.film();
  shader.scatter(
      [is_f82, distribution = shader.distribution()](const ClosureSite& site, Float weight, const Color& first,
                                                     const Color& second, Float thickness, Float film_ior,
                                                     const auto&... roughness) {
        Reflector reflector(site, distribution, {roughness...});
        if (is_f82) {
          reflector.add_metal(Color(weight), at_most_white(first), at_most_white(second), {thickness, film_ior});
        } else {
          reflector.add_conductor(Color(weight), {first, second}, {thickness, film_ior});
        }
        reflector.reflect();
      },
      node.weight(), shader.color(is_f82 ? "base_color" : "ior"), shader.color(is_f82 ? "edge_tint" : "extinction"),
      film.thickness, film.ior, facets.alpha_x, facets.alpha_y, facets.tangent);
}

}  // namespace

extern constexpr ShaderNodeType metallic_shader_node{{"metallic", "A shader for metal", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
