#pragma once

#include <glm/mat3x4.hpp>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "scene/bounds.h"
#include "scene/scene.h"

namespace kiln {

// The scene's triangles in flat tables. Fields that are read together share 16 bytes: see core/wide_records.h.

struct Vertex {
  glm::vec3 position;
  float u;
  glm::vec3 normal;  // zero on a flat-shaded mesh
  float v;
};

// What few meshes have. The first entry of the table stands in for the rest.
struct VertexExtra {
  glm::vec4 tangent{0};
  glm::vec4 color{1};
  glm::vec4 second_uv{0};
};

struct Triangle {
  glm::uvec3 vertices;
  int32_t emitter;  // -1 unless it is sampled as a light
};

// One instance of a mesh.
struct Part {
  enum Flag : uint32_t {
    kNone = 0,
    kInstanced = 1,  // its vertices are shared, and still need `rows`
    kHasExtras = 2,
    kUsesTangents = 4,
    kEmits = 8,
    kSingleSided = 16,
    kSeeThrough = 32,
    kCameraOnly = 64,
    kGlass = 128,
    kSolid = 256,         // glass with an inside
    kFrosted = 512,       // glass that may be, somewhere
    kOpen = 1024,         // a solid whose mesh is not closed
    kHoldsMedium = 2048,  // a solid that paths can be known to be inside: a closed mesh, or a sheet that faces up
    kUsesGraph = 1 << 12,
    kHasClosures = 1 << 13,
    kTinted = 1 << 14,
    kHoldout = 1 << 15,
    kShadowCatcher = 1 << 16,
    kHasVolume = 1 << 17,
    kNoSurface = 1 << 18,   // it only bounds a volume, and is not in the tree that rays are cast at
    kRound = 1 << 19,       // strands or spheres: round_meshes.h says how those lie in the tables
    kMoves = 1 << 21,       // its transform changes while the shutter is open
    kSharesTree = 1 << 22,  // an instance whose mesh has a tree that outlasts the frame
    kLinked = 1 << 23,      // some lights' shadow rays pass through it
    kHidden = 63 << 24,     // the kinds of ray that it is hidden from
    kDeforms = 1 << 30,     // its vertices in the tables change while the shutter is open
  };
  static constexpr uint32_t kBlurred = kMoves | kDeforms;
  static constexpr int kHiddenShift = 24;
  // Which parts some rays pass through.
  static constexpr uint32_t kFiltered = kSeeThrough | kCameraOnly | kLinked | kHidden;
  static constexpr uint32_t kFilteredInShadow = kFiltered | kGlass | kTinted;

  uint32_t first_triangle = 0;
  int32_t material = 0;
  uint32_t flags = 0;
  int32_t extra_offset = 0;  // from a vertex's index to its extra's
  glm::vec4 row_x{1, 0, 0, 0};
  glm::vec4 row_y{0, 1, 0, 0};
  glm::vec4 row_z{0, 0, 1, 0};

  glm::vec3 to_world(const glm::vec3& vertex) const { return glm::vec4(vertex, 1) * glm::mat3x4(row_x, row_y, row_z); }
};

// What shader graphs ask of a part.
struct PartObject {
  // The instance's transform, even where its vertices have been moved by it.
  glm::vec4 row_x{1, 0, 0, 0};
  glm::vec4 row_y{0, 1, 0, 0};
  glm::vec4 row_z{0, 0, 1, 0};
  int32_t first_vertex = 0;
  int32_t first_attribute = 0, attributes = 0;  // its mesh's slots
  int32_t object = -1;
};

// The shutter's time is cut into equal segments. Over each, transforms and vertices are blended linearly.
struct PartMotion {
  // With kMoves, its run in the table of `motion_rows`, which is one longer than its segments.
  int32_t first_rows = 0, row_segments = 0;
  // With kDeforms, its mesh's vertices are repeated for the end of each segment, this far apart.
  int32_t vertex_stride = 0, vertex_segments = 0;
};

struct TransformRows {
  glm::vec4 row_x{1, 0, 0, 0};
  glm::vec4 row_y{0, 1, 0, 0};
  glm::vec4 row_z{0, 0, 1, 0};
};

struct AttributeSlot {
  int32_t id = 0;
  int32_t first_value = 0;
  int32_t of_strands = 0;  // if not zero, it has a value for each strand
  int32_t unused = 0;
};

// Where a part's mesh lies in the tables.
struct MeshRange {
  uint32_t first_vertex = 0;
  uint32_t vertex_count = 0;
  uint32_t first_triangle = 0;
  uint32_t triangle_count = 0;
  MeshKind kind = MeshKind::kTriangles;
  uint8_t ribbon_steps = 0;
};

struct Geometry {
  // Embree's behaviour is undefined for a ray that starts beyond this, in the world or in an instance's space.
  static constexpr float kFarthestOrigin = 1e18F;

  std::vector<Vertex> vertices;
  std::vector<VertexExtra> extras{1};
  std::vector<Triangle> triangles;
  std::vector<Part> parts;
  std::vector<MeshRange> ranges;            // one for each part
  uint32_t any_flags = 0;                   // of all parts
  float farthest_origin = kFarthestOrigin;  // in the world

  // These are filled only if some part uses a graph. The first value is zero, and stands in for those that are missing.
  std::vector<PartObject> objects;  // one for each part
  std::vector<AttributeSlot> attribute_slots{1};
  std::vector<glm::vec4> attribute_values{glm::vec4(0)};
  std::map<int32_t, std::vector<glm::vec4>> object_attributes;

  // These are filled only if some part is blurred.
  std::vector<PartMotion> motions;  // one for each part
  std::vector<TransformRows> motion_rows{1};

  // In an animation: what all the tables above start with, which other frames share.
  std::shared_ptr<const Geometry> still;
};

// Large meshes that move are not copied, so that their trees serve every frame.
enum class Motion : uint8_t { kStill, kMoving };

// `flags` holds, for each instance, the flags that come from its material. Instances are copied out into world
// space, where rays are faster, as long as that takes little memory. Throws InputError past the limit on triangles.
Geometry lay_out_geometry(std::span<const Mesh> meshes, std::span<const Instance> instances,
                          std::span<const uint32_t> flags, Motion motion = Motion::kStill);

// The still parts, followed by the first `parts` of the others.
Geometry join_geometry(std::shared_ptr<const Geometry> still, const Geometry& others, size_t parts);

// Around the parts that have a flag.
Bounds bounds_of_parts(const Geometry& geometry, Part::Flag flag);

// Gives the parts that are solid glass their flags kOpen and kHoldsMedium.
//
// It also shrinks the closed ones by a few steps of rounding. Where two solids touch, a ray that left one would
// otherwise start beyond the other's face, and never know that it had crossed it.
void prepare_solids(Geometry& geometry);

}  // namespace kiln
