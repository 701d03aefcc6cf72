#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "direction", .type = Type::kVector3, .fallback = "[0, 0, 1]", .help = "The fixed direction"},
    vector_input("normal", "[0, 0, 1]", "The other"),
    node_outputs("normal dot"),
});

void compile(Node& node) {
  const VectorSocket direction = node.apply([](const Vec3& v) { return normalize(v); }, node.vector("direction"));
  node.give_vector("normal", direction);
  node.give("dot", node.apply([](const Vec3& fixed, const Vec3& other) { return dot(fixed, normalize(other)); },
                              direction, node.vector("normal")));
}

}  // namespace

extern constexpr ShaderNodeType normal_shader_node{
    {"normal", "A fixed direction, and its cosine with another", kParameters}, compile};

}  // namespace kiln::KILN_ISA
