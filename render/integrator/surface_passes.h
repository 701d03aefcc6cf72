#pragma once

#include "render/world.h"

namespace kiln::KILN_ISA {

// What the camera sees through the centre of each pixel of a region: its depth along the view axis, its normal's x, y
// and z, and its part's number, counted from 1. All are zero where it sees nothing.
Image trace_surface_passes(const World& world, const Camera& camera, Size frame, const Rect& region);

}  // namespace kiln::KILN_ISA
