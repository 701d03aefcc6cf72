#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({node_outputs("color density flame temperature")});

void compile(Node& node) {
  node.give("color", node.attribute("color").value);
  for (const char* name : {"density", "flame", "temperature"}) {
    node.give(name, node.apply([](const Vec3& parts) { return average(parts); }, node.attribute(name).value));
  }
}

}  // namespace

extern constexpr ShaderNodeType volume_info_shader_node{
    {"volume_info", "The usual grids of smoke and fire. Each is zero where there is none", kParameters}, compile};

}  // namespace kiln::KILN_ISA
