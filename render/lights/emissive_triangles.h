#pragma once

#include "render/geometry/ray_caster.h"
#include "render/lights/light_tables.h"

namespace kiln::KILN_ISA {

// What the hits give off, for each square metre of their triangles: a hole in the surface gives nothing.
Color emitted_radiance(const Geometry& geometry, const Materials& materials, const Hit& hit, const Vec3& seen_from,
                       Mask lanes);

// Adds a light for each triangle that gives off light, and tells the triangle its emitter; or for an instanced
// part, one emissive instance. The patches and the parts' controls must be complete.
void add_emissive_triangles(Geometry& geometry, const Materials& materials, LightTables& tables);

}  // namespace kiln::KILN_ISA
