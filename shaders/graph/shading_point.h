#pragma once

// What a shader graph knows of the place that it shades. Graphs use Blender's axes, with z up, so that its patterns
// land where they do there. All vectors in this file are in those axes.

#include "core/ray_kind.h"
#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

KILN_INLINE Vec3 to_z_up(const Vec3& scene) { return {scene.x, -scene.z, scene.y}; }
KILN_INLINE Vec3 to_y_up(const Vec3& graph) { return {graph.x, graph.z, -graph.y}; }

// An affine transform in each lane, by columns.
struct Transform {
  Vec3 x{1.0F, 0.0F, 0.0F}, y{0.0F, 1.0F, 0.0F}, z{0.0F, 0.0F, 1.0F};
  Vec3 origin{0.0F};

  KILN_INLINE Vec3 direction(const Vec3& v) const { return fma(x, v.x, fma(y, v.y, z * v.z)); }
  KILN_INLINE Vec3 point(const Vec3& v) const { return direction(v) + origin; }
  // It takes a normal the opposite way to point(), without normalising it.
  KILN_INLINE Vec3 transposed(const Vec3& v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
  // A flattened transform gives zeros.
  Transform inverse() const;
};

// The ray that came to a point. Light that is sampled directly has a length, but no kinds.
struct RayInfo {
  Int kinds = 0;
  Float length = 0.0F;
  // The bounces before it.
  Int depth = 0;
  Int diffuse_depth = 0, glossy_depth = 0, transmission_depth = 0, transparent_depth = 0;

  KILN_INLINE Mask is(int32_t kind) const { return (kinds & kind) != 0; }
};

struct AttributeSample {
  Vec3 value{0.0F};
  Float alpha = 0.0F;
  Mask found = Mask::every(false);
};

// Where a ray that a shader cast for itself has stopped. Its normals are those of the front.
struct ProbeHit {
  Mask found = Mask::every(false);
  Mask own_object = found;
  Float distance = 0.0F;
  Vec3 normal{0.0F}, face_normal{0.0F};
};

// Where a point lies on a strand or on a sphere. On a triangle it is all zeros.
struct RoundPoint {
  Mask on_strand = Mask::every(false), on_sphere = on_strand;
  Vec3 middle{0.0F};       // the sphere's centre, or the nearest point of the strand's axis
  Vec3 tangent{0.0F};      // a unit vector towards the strand's tip
  Float radius = 0.0F;     // in world space
  Float intercept = 0.0F;  // the share of the strand's length that lies towards its root
  Int index = 0;           // of the strand or sphere in its mesh
};

// What costs too much to work out before a graph asks for it. The answers here suit a point that is on no object.
class PointQueries {
 public:
  constexpr virtual ~PointQueries() {}  // NOLINT(modernize-use-equals-default): GCC 12 could then not make kNoObject.

  // `weights` are those of the triangle's second and third corners.
  virtual AttributeSample attribute(int32_t /*id*/, const Vec2& /*weights*/) const { return {}; }
  virtual AttributeSample object_attribute(int32_t /*id*/) const { return {}; }
  virtual Transform object_to_world() const { return {}; }
  // In world space.
  virtual std::array<Vec3, 3> corners() const { return {Vec3(0.0F), Vec3(0.0F), Vec3(0.0F)}; }
  virtual RoundPoint round_point() const { return {}; }

  // The camera looks along -z.
  virtual Transform camera_to_world() const { return {}; }
  // From (0, 0) at the frame's bottom left to (1, 1).
  virtual Vec2 to_window(const Vec3& /*position*/) const { return {0.0F, 0.0F}; }

  enum class Probe : uint8_t { kAnyHit, kNearest, kNearestOfOwnObject };
  // With kAnyHit only `found` is set. A null origin stands for the point itself, and the ray then clears its triangle.
  virtual ProbeHit cast(const Vec3* /*origin*/, const Vec3& /*direction*/, Float /*length*/, Mask /*lanes*/,
                        Probe /*probe*/) const {
    return {};
  }
  // Random numbers for one of `count` such rays, stratified among them.
  virtual Vec2 random(int /*index*/, int /*count*/) const { return {0.5F, 0.5F}; }
};

inline constexpr PointQueries kNoObject;

// In the sky, the position is the ray's direction. Lanes that are not in use hold anything, even NaN.
struct ShadingPoint {
  Mask lanes = Mask::every(true);
  Vec3 position{0.0F};
  // On a back face, both are reversed.
  Vec3 normal{0.0F, 0.0F, 1.0F}, face_normal{0.0F, 0.0F, 1.0F};
  Mask backfacing = Mask::every(false);
  Vec3 view{0.0F, 0.0F, 1.0F};  // back along the ray
  Vec2 weights{0.0F, 0.0F};
  // About how wide a pixel is here, in metres; and how wide a texel may be without showing, which is more after a
  // rough bounce.
  Float footprint = 0.0F, blur = 0.0F;
  RayInfo ray;
  const PointQueries* queries = &kNoObject;

  // The weights of a point that lies `offset` away in the triangle's plane.
  Vec2 weights_at(const Vec3& offset) const;
};

}  // namespace kiln::KILN_ISA
