#pragma once

// Strands and spheres lie in the same tables as triangles, in the form that Embree reads.
//
// A Vertex has its radius in `u`, and in `v` the index of its strand or sphere. Its `normal` holds its uv, and then its
// share of the way along the strand. A strand has its first and last vertex twice, so that its spline reaches them.
//
// A Triangle stands for one segment or sphere. It names the vertices at the segment's two ends, and then the first of
// those that shape it. So what is blended across a triangle is blended along a segment, by the weights (t, 0).

#include "render/geometry/geometry.h"
#include "scene/embree.h"

namespace kiln {

// Repeats the ends of a mesh's strands, and gives it those triangles and its kLengthAttribute.
void add_round_primitives(Mesh& mesh);

// Whether a transform keeps circles round. One that does not must stay an instance's.
bool scales_evenly(const glm::mat4x3& transform);

// For a mesh that has its primitives.
void fill_round_vertices(const Mesh& mesh, const glm::mat4x3& transform, std::span<Vertex> vertices);

// Gives a part the flags of a round mesh, and says how its range is drawn.
void describe_round_part(const Mesh& mesh, Part& part, MeshRange& range);

// It lacks filters, and has not been committed. `steps` is how many runs of vertices there are, one for each time.
embree::Owned<RTCGeometry> new_round_geometry(RTCDevice device, const Geometry& tables, const MeshRange& range,
                                              unsigned steps = 1);

}  // namespace kiln
