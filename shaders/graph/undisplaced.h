#pragma once

#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {

// Where each vertex lay in its object before it was displaced. Only a material with its own normal has it.
inline constexpr std::string_view kUndisplacedAttribute = ".undisplaced";

// What `normal` gives at the place that a point had before it was displaced, so that its bumps lie on the
// displacement's own. If `restores_faces`, a flat-shaded face also has the normal that it had then.
VectorSocket undisplaced_normal(const Node& root, Program normal, bool restores_faces);

}  // namespace kiln::KILN_ISA
