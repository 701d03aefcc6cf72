#include "core/attribute.h"

#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "attribute_name", .type = Type::kText, .fallback = R"("")", .help = "Its name"},
    choice_setting("attribute_type", R"("geometry")", "geometry object instancer", "What it belongs to"),
    node_outputs("color vector factor alpha"),
});

void compile(Node& node) {
  const std::string name = node.parameters()["attribute_name"].text();
  auto [value, alpha, found] = node.is("attribute_type", "geometry")
                                   ? node.attribute(name)
                                   : node.object_attribute(node.parameters()["attribute_type"].text() + ":" + name);
  if (name == kGeneratedAttribute) value = node.generated();
  node.give("color", value);
  node.give_vector("vector", value);
  node.give("factor", node.apply([](const Vec3& parts) { return average(parts); }, value));
  node.give("alpha", node.apply([](Float own, Float has) { return select(has == 0.0F, 1.0F, own); }, alpha, found));
}

}  // namespace

extern constexpr ShaderNodeType attribute_shader_node{
    {"attribute", "A named value of the mesh or the object. It is zero where there is none", kParameters}, compile};

}  // namespace kiln::KILN_ISA
