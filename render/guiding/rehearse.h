#pragma once

#include "render/shot.h"

namespace kiln::KILN_ISA {

// Traces a few paths over the whole frame, to learn the shot's advice. What it learns is the same on any number of
// threads.
void rehearse(Shot& shot);

}  // namespace kiln::KILN_ISA
