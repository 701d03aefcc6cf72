#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    {.name = "link",
     .type = Type::kText,
     .required = true,
     .help = R"(The name of one of the graph's "nodes", and after a dot its output, as in "wood.color")"},
});

}  // namespace

// The compiler follows a link, and never compiles one.
extern constexpr ShaderNodeType link_shader_node{{"link", "Another node of the same graph", kParameters}, nullptr};

}  // namespace kiln::KILN_ISA
