#pragma once

#include <glm/vec3.hpp>
#include <span>
#include <vector>

namespace kiln {

// Appends the triangles of a polygon, which may be concave, and whose corners are indices of `positions`.
// Throws InputError with the cause.
void triangulate(std::span<const uint32_t> corners, std::span<const glm::vec3> positions,
                 std::vector<glm::uvec3>& triangles);

}  // namespace kiln
