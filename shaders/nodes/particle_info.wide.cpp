#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    node_outputs("index random age lifetime location size velocity angular_velocity"),
});

void compile(Node& node) {
  const auto read = [&](const char* name) { return node.object_attribute(std::string(".particle_") + name).value; };
  for (const char* name : {"index", "random", "age", "lifetime", "size"}) node.give(name, read(name).x);
  for (const char* name : {"location", "velocity", "angular_velocity"}) node.give_vector(name, read(name));
}

}  // namespace

extern constexpr ShaderNodeType particle_info_shader_node{
    {"particle_info", "The particle that an instance stands for", kParameters}, compile};

}  // namespace kiln::KILN_ISA
