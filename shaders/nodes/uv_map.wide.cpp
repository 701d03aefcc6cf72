#include "core/attribute.h"
#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/tangents.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    kUvMapParameter,
    switch_setting("from_instancer", "false", "Takes the uv of where the instance stands on its parent"),
});

void compile(Node& node) {
  const std::string name = node.parameters()["uv_map"].text();
  node.give_vector("uv", node.parameters()["from_instancer"].boolean()
                             ? node.object_attribute(".instance_uv").value
                             : node.attribute(name.empty() ? kUvAttribute : name).value);
}

}  // namespace

extern constexpr ShaderNodeType uv_map_shader_node{
    {"uv_map", "One of a mesh's uv maps, with its origin at the bottom left", kParameters}, compile};

}  // namespace kiln::KILN_ISA
