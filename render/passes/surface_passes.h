#pragma once

// What the camera sees through the centre of each pixel of a region. All is zero where it sees nothing.

#include "render/passes/neighbour_frame.h"

namespace kiln::KILN_ISA {

// Its depth along the view axis, its normal's x, y and z, and its part's number, counted from 1.
Image trace_surface_passes(const World& world, const Viewer& viewer, const Rect& region);

// The channels of an OutputKind::kGeometry. It has motion if it is given the frames before and after.
Image trace_geometry_passes(const World& world, const Viewer& viewer, std::span<const NeighbourFrame> neighbours,
                            const Rect& region);

}  // namespace kiln::KILN_ISA
