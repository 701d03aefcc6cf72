#pragma once

// The wide forms of the light tables' records.

#include "core/wide_records.h"
#include "render/lights/light_tables.h"

namespace kiln::KILN_ISA {

KILN_RECORD(Patch, left, width, top, fall);
KILN_RECORD(PatchDistribution, across, down);
KILN_RECORD(LightControls, hidden_from, receivers, blockers, max_bounces, casts_shadows, uses_mis, unused, unused_too,
            shader_scale, shader);
KILN_RECORD(TriangleLight, corner, controls, first_edge, part, second_edge, primitive, radiance, two_sided);
KILN_RECORD(EmissiveInstance, part, first_sum, triangles, two_sided, centre, variance, intensity, unused);
KILN_RECORD(Emitter, start, share, cluster, index);
KILN_RECORD(LightCluster, centre, radius, axis, is_near, all_round, forwards, backwards, unused, first_slot, slot_count,
            shape, unused_too);

}  // namespace kiln::KILN_ISA
