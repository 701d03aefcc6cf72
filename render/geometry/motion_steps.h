#pragma once

// Lays out the steps of what moves while the shutter is open, for Embree and SurfaceReader to blend alike.

#include "render/geometry/geometry.h"

namespace kiln {

// Adds steps to the instances that turn, until their matrices can be blended linearly.
void refine_motion(std::span<Instance> instances);

// How many times a mesh's vertices are in the tables, if they are placed by these steps. It is 1 if they stay still.
uint32_t vertex_steps(const Mesh& mesh, std::span<const glm::mat4x3> motion);

// For the part that was added last, which is still without its flags for motion.
void add_motion(const Instance& instance, uint32_t steps_of_vertices, Geometry& geometry);

// The range holds the mesh as `transform` places it. This replaces that with each of its steps in turn.
void fill_vertex_steps(const Mesh& mesh, const glm::mat4x3& transform, std::span<const glm::mat4x3> motion,
                       const MeshRange& range, Geometry& geometry);

// For join_geometry().
void join_motion(const Geometry& still, const Geometry& others, Geometry& all);

// These serve any part, and one that stays still has one step.
std::span<const Vertex> vertices_of_steps(const Geometry& geometry, size_t part);
std::vector<glm::mat4x3> transforms_of_steps(const Geometry& geometry, size_t part);
// Roughly that of its place, over the time for which the shutter is open.
double variance_of_motion(const Geometry& geometry, size_t part);

}  // namespace kiln
