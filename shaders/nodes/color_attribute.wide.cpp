#include "core/attribute.h"
#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "layer_name", .type = Type::kText, .fallback = R"("")", .help = "Their name, if not the main ones"},
    node_outputs("color alpha"),
});

void compile(Node& node) {
  const std::string name = node.parameters()["layer_name"].text();
  const Node::AttributeSockets colors = node.attribute(name.empty() ? kColorAttribute : name);
  node.give("color", colors.value);
  node.give("alpha", colors.alpha);
}

}  // namespace

extern constexpr ShaderNodeType color_attribute_shader_node{
    {"color_attribute", "The colours that are painted on a mesh", kParameters}, compile};

}  // namespace kiln::KILN_ISA
