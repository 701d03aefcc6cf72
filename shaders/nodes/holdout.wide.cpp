#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

void compile(Node& node) { node.hold_out(); }

}  // namespace

extern constexpr ShaderNodeType holdout_shader_node{
    {"holdout", "A shader that is black, and cuts a hole in a picture with a transparent background", {}},
    compile,
    true};

}  // namespace kiln::KILN_ISA
