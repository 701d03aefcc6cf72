#pragma once

#include <glm/vec3.hpp>
#include <span>
#include <vector>

#include "import/model/model.h"

namespace kiln {

// Appends the triangles of a polygon, which may be concave, and whose corners are indices of `positions`.
// Throws InputError with the cause.
void triangulate(std::span<const uint32_t> corners, std::span<const glm::vec3> positions,
                 std::vector<glm::uvec3>& triangles);

// Makes indexed parts from polygons whose corners index each attribute separately.
class MeshBuilder {
 public:
  static constexpr uint32_t kNone = ~0U;

  // Indices of what has been added so far.
  struct Corner {
    uint32_t position = 0;
    uint32_t uv = kNone;
    uint32_t normal = kNone;
    uint32_t color = kNone;

    bool operator==(const Corner&) const = default;
  };

  // Each returns the new index.
  uint32_t add_position(const glm::dvec3& position);
  uint32_t add_normal(const glm::dvec3& normal);
  // These formats put the origin of uvs at the bottom left, and store colours as sRGB. Those run up to 1 or up to
  // 255, and only the brightest of them all tells which.
  uint32_t add_uv(const glm::dvec2& uv);
  uint32_t add_color(const glm::dvec3& encoded);

  size_t position_count() const { return positions_.size(); }

  // Throws InputError with the cause.
  void add_polygon(uint32_t part, std::span<const Corner> corners);

  // One for each index up to the highest that was used.
  std::vector<MeshPart> take_parts() &&;
  // In place of those: a sphere at each position, with the colour of the same index if there are any, and no radii.
  MeshPart take_points() &&;

 private:
  // The vertices made from one position form a chain, which is quicker to search than a hash table.
  struct Vertex {
    Corner corner;
    uint32_t part = 0;
    uint32_t index = 0;
    uint32_t older = kNone;
  };

  uint32_t vertex_for(uint32_t part, const Corner& corner);

  glm::dvec3 origin_{0};
  std::vector<glm::vec3> positions_;
  std::vector<glm::vec3> normals_;
  std::vector<glm::vec2> uvs_;
  // They stay as written, here and in the parts, until those are taken.
  std::vector<glm::vec4> colors_;
  double brightest_ = 0;
  std::vector<uint32_t> newest_vertices_;
  std::vector<Vertex> vertices_;
  std::vector<uint32_t> polygon_;
  std::vector<MeshPart> parts_;
};

// A matt material for a part that has none: clay, or white under its own colours.
ModelMaterial plain_material(std::string name, const MeshPart& part);

}  // namespace kiln
