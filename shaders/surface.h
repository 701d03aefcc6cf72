#pragma once

#include <optional>

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

struct ShadingPoint;

// All that a texture may depend on.
struct TexturePoint {
  Vec3 position;
  Vec2 uv;
  Vec2 second_uv;
  Color vertex_color;
  Float vertex_alpha;
  // The rest of what a shader graph may depend on. The renderer sets it for a material that uses_graph().
  const ShadingPoint* shading_point = nullptr;
};

// Where a ray met a triangle, in world space. On a back face, the normals and tangents are all reversed.
struct Surface : TexturePoint {
  Vec3 view;  // back along the ray
  Float distance;
  Mask front;
  Vec3 face_normal;
  Vec3 normal;
  // How far from `position` a new ray must start to clear the triangle.
  Float clearance;

  // These four are set only for a material that uses_tangents(). The gradients are in uv for each metre.
  Vec3 tangent, bitangent;
  Vec3 u_gradient, v_gradient;

  // Strands and spheres do not shadow themselves, unless they are glass: a ray that heads into one starts past it.
  struct Body {
    Mask lanes;
    Vec3 tangent;  // a unit vector along a strand, or zero on a sphere
    Vec3 offset;   // from its middle to just outside the point
    Float passes;  // 2 to start beyond its far side, or 1 at its middle
  };
  std::optional<Body> body;  // if some lane is on one

  // Where a ray in this direction starts, on either side.
  KILN_INLINE Vec3 start(const Vec3& direction) const {
    const Vec3 beside = fma(face_normal, copy_sign(clearance, dot(direction, face_normal)), position);
    return body ? select(body->lanes, start_past_body(direction), beside) : beside;
  }

 private:
  Vec3 start_past_body(const Vec3& direction) const {
    const Vec3 across = normalize(fma(body->tangent, -dot(direction, body->tangent), direction));
    const Vec3 outside = fma(face_normal, select(front, clearance, -clearance), position);
    return fma(across, max(-dot(body->offset, across), 0.0F) * body->passes, outside);
  }
};

}  // namespace kiln::KILN_ISA
