#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/tangents.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("direction_type", R"("radial")", "radial uv_map", "Round an axis of the object, or the way u grows"),
    choice_setting("axis", R"("z")", "x y z", "The axis"),
    kUvMapParameter,
});

void compile(Node& node) {
  node.give_vector("tangent",
                   node.is("direction_type", "radial")
                       ? radial_tangent(node, node.parameters()["axis"].text()[0] - 'x')
                       : along_surface(node, uv_tangent(node, node.parameters()["uv_map"].text()).direction));
}

}  // namespace

extern constexpr ShaderNodeType tangent_shader_node{
    {"tangent", "A direction along the surface, for anisotropic shaders", kParameters}, compile};

}  // namespace kiln::KILN_ISA
