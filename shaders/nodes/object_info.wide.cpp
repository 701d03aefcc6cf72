#include "core/attribute.h"
#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    node_outputs("location color alpha object_index material_index random"),
    {.name = "material_index", .fallback = "0", .help = "What the output of that name gives"},
});

void compile(Node& node) {
  node.give_vector("location", node.apply_on_surface(
                                   [](const ShadingPoint& point) { return point.queries->object_to_world().origin; }));
  const Node::AttributeSockets color = node.object_attribute(kColorAttribute);
  node.give("color", color.value);
  node.give("alpha", color.alpha);
  node.give("object_index", node.object_attribute(".index").value.x);
  node.give("material_index", node.number("material_index"));
  node.give("random", node.object_attribute(".random").value.x);
}

}  // namespace

extern constexpr ShaderNodeType object_info_shader_node{
    {"object_info", "What differs between the objects that share a material", kParameters}, compile};

}  // namespace kiln::KILN_ISA
