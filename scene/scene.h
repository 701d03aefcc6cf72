#pragma once

#include <array>
#include <cstdint>
#include <glm/mat3x3.hpp>
#include <glm/mat4x3.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <optional>
#include <vector>

#include "core/attribute.h"
#include "core/hash.h"
#include "core/rect.h"
#include "core/value.h"

namespace kiln {

// A scene is plain values and indices, in glTF's space. Every number is finite and every index is in range.

// What a mesh's vertices make. Strands run through theirs as Catmull-Rom splines, unless they are linear.
enum class MeshKind : uint8_t {
  kTriangles,
  kRibbons,  // flat strands that face every ray, and are shaded as if they were round
  kThick,    // round strands
  kLinear,   // round strands, straight from each vertex to the next
  kSpheres,  // one at each vertex
};

// Triangles wind counter-clockwise seen from the front. Each optional attribute is empty or has one entry a vertex.
struct Mesh {
  std::vector<glm::vec3> positions;
  std::vector<glm::uvec3> triangles;
  std::vector<glm::vec3> normals;   // without them the mesh is flat-shaded
  std::vector<glm::vec4> tangents;  // w is the bitangent's sign; without them each triangle's own serve
  std::vector<glm::vec2> uvs;       // the origin is the image's top left
  std::vector<glm::vec2> second_uvs;
  std::vector<glm::vec4> colors;  // linear RGBA
  std::vector<Attribute> attributes;

  // The other kinds have a radius for each vertex, and no triangles, normals, tangents or second uvs.
  MeshKind kind = MeshKind::kTriangles;
  uint8_t ribbon_steps = 4;  // the straight pieces from each vertex to the next
  std::vector<float> radii;
  // Each strand is a run of two or more vertices, from its root, which ends before this one.
  std::vector<uint32_t> strand_ends;
  std::vector<Attribute> strand_attributes;  // with a value for each strand

  bool has_strands() const { return kind != MeshKind::kTriangles && kind != MeshKind::kSpheres; }
  // Its triangles, segments of strands, or spheres.
  size_t primitives() const {
    return kind == MeshKind::kTriangles ? triangles.size() : positions.size() - strand_ends.size();
  }
};

struct Instance {
  uint32_t mesh = 0;
  uint32_t material = 0;
  // It may mirror, and then the triangles' fronts are the mirrored fronts.
  glm::mat4x3 transform{1};
  // Only camera rays meet it. This is for an outline drawn as an inside-out shell, which must not shade its model.
  bool camera_only = false;
  // The RayKinds that pass through it, among kVisibilityKinds.
  uint8_t hidden_from = 0;
  // The camera sees a hole in the picture here, or just the shadows that fall here. Other rays see its material.
  bool holdout = false;
  bool shadow_catcher = false;
  // Its place in the scene's object attributes, which the instances of one object share; or -1.
  int32_t object = -1;
  // Its place in the scene's subdivisions, or -1. Instances that have the same one are displaced once, as the first is.
  int32_t subdivision = -1;
  // Its place in the scene's grids, or -1. They lie in the mesh's own space, and its material's volume reads them.
  int32_t grids = -1;
  // If it moves while the shutter is open: its transforms at evenly spaced times, from opening to closing.
  std::vector<glm::mat4x3> motion;
};

// Its mesh is built from the terrain at the same index in the job's "terrains": centred on the origin, with x east,
// z south and y the height, all in metres before the transform.
struct TerrainObject {
  uint32_t material = 0;
  glm::mat4x3 transform{1};
  glm::vec2 extent{1};
  std::vector<glm::mat4x3> motion;  // as an instance's
  // The stored form of its TerrainContents (scene/terrain_contents.h). Null for bare, coloured ground.
  Value contents;
};

// The view of a camera whose height, and that of the point that it looks at, are measured from the terrain below.
struct GroundedView {
  glm::vec3 look_at{0};
  glm::vec3 up{0, 1, 0};
};

enum class LightType : uint8_t { kSun, kPoint, kSpot, kRectangle, kDisc };

// What a light or the environment shines on, and the graph that colours it.
struct LightOptions {
  bool operator==(const LightOptions&) const = default;

  // This material's emission multiplies the light.
  std::optional<uint32_t> material;
  // By default the camera sees the environment and suns, and no other light.
  std::optional<bool> visible_to_camera;
  // The other RayKinds that it is hidden from, among kVisibilityKinds.
  uint8_t hidden_from = 0;
  bool casts_shadows = true;
  // If not, only light samples find it, and mirrors do not show it.
  bool uses_mis = true;
  // It is not sampled for paths that have bounced more often.
  std::optional<int> max_bounces;
  // Unless empty, each names an object attribute. Only the objects where that is not zero are lit, or cast shadows.
  std::string receivers, blockers;
};

// Lights are not geometry: they block nothing.
struct Light {
  LightType type = LightType::kPoint;
  // Colour times intensity. For a sun, the irradiance on a surface that faces it; for a point or spot, the irradiance
  // at one metre; for a rectangle or disc, the radiance of its front. It may be negative.
  glm::vec3 emission{1};
  glm::vec3 position{0};
  // The unit direction in which the light travels.
  glm::vec3 direction{0, -1, 0};
  // From the centre of a rectangle or disc to its edge, at right angles to each other and to the direction.
  glm::vec3 half_width{0};
  glm::vec3 half_height{0};
  // Radians from the axis: the radius of a sun's disc, or where a spot has faded out.
  float angle = 0;
  // Where a spot starts to fade.
  float inner_angle = 0;
  // The sun of a procedural sky, which counts as a part of the environment.
  bool of_environment = false;
  // How far a point or spot reaches, in metres. Zero is no limit.
  float range = 0;
  // A spot fades by a smoothstep, as in Blender, and not by a square, as in glTF.
  bool smooth_edge = false;
  // Of a point or spot, which is then a sphere; or with soft falloff, a disc that faces whatever it lights.
  float radius = 0;
  bool soft_falloff = false;
  // Radians from the axis at which a rectangle or disc has faded out, as if behind a grid. Its power stays the same.
  std::optional<float> spread;
  // A rectangle is sampled by area otherwise.
  bool sampled_by_solid_angle = false;
  // Its own space, in which it shines along -Z. A spot's cone is round there, and its material is laid out there.
  std::optional<glm::mat3> axes;
  LightOptions options;
};

inline constexpr int kMostBlades = 64;
inline constexpr int kMostSubdivisionLevels = 16;
inline constexpr uint32_t kMostDicedTriangles = 500'000'000;

// How a point of the film, (x, y) at a distance r from its middle, becomes a direction. All but the first are
// panoramas.
enum class Projection : uint8_t {
  kPlanar,
  kEquirectangular,  // longitude and latitude
  kCubemapFace,      // the angles of x and y on a plane
  kCylindrical,      // longitude, and height on a cylinder of radius 1
  kEquisolid,        // 2 asin(r / 2) from the axis
  kPolynomial,       // a polynomial of r from the axis
};

// Times run from 0, when the shutter opens, to 1. scene/motion.h says how things move meanwhile.
struct Shutter {
  // The times by which equal shares of the light have come in, from none to all. Empty if it comes in evenly.
  std::vector<float> quantiles;
  // The share of the time for which each row is exposed. Below 1 the shutter rolls, from the top row down.
  float row_exposure = 1;
};

struct CameraStep {
  glm::mat4x3 transform{1};
  float half_height = 1;
};

// It looks along -Z with +Y up, before its transform, which neither scales nor mirrors.
struct Camera {
  glm::mat4x3 transform{1};
  bool orthographic = false;
  // Half the picture's height: at one metre in perspective, so tan(fov / 2), and in metres when orthographic.
  float half_height = 0.36F;
  // Depth of field, in metres. A radius of zero keeps everything sharp.
  float aperture_radius = 0;
  float focus_distance = 1;
  // With three or more the aperture is a polygon, and the middle of a side lies this many radians round from +X.
  int blades = 0;
  float blade_rotation = 0;
  float aperture_ratio = 1;  // its height over its width
  // The film is a rectangle of square pixels, with that half height. It is then scaled, which may mirror it, and moved.
  glm::vec2 stretch{1};
  glm::vec2 shift{0};
  // It sees what lies between these depths, or in a panorama these distances.
  float near = 0;
  std::optional<float> far;
  Projection projection = Projection::kPlanar;
  // Of the last two projections: radians from the axis beyond which the picture is black.
  float widest_angle = 0;
  std::array<float, 5> polynomial{};  // from the constant term up
  // If it moves or zooms while the shutter is open: at evenly spaced times, from opening to closing.
  // They lie so close together that they are blended linearly.
  std::vector<CameraStep> motion;
  Shutter shutter;
};

// How a mesh is diced before it is displaced. One that has a displacing material and names none gets these defaults.
struct Subdivision {
  // About the longest that an edge may stay, before the scene's rate multiplies it. Zero leaves the mesh as it is.
  float edge_length = 1;
  bool in_pixels = true;  // or in the mesh's own units
  // The most times that an edge is halved.
  int levels = 12;
  // New vertices lie on a curved surface through the old ones.
  bool smooth = false;
};

struct Dicing {
  Camera camera;
  Size frame{1, 1};
  float rate = 1;
  // How much coarser the dicing becomes outside the view.
  float offscreen_scale = 1;
  // The rate is raised until it adds no more than this.
  uint32_t max_triangles = 0;
};

inline bool displaces(const Value& material) { return material.has("displacement"); }

// A medium that fills the world: that of a material's "volume".
struct WorldVolume {
  uint32_t material = 0;
  // Unless it is zero, the density falls by a factor of e over this height, and is the material's own at `base_height`.
  float scale_height = 0;
  float base_height = 0;
};

// The voxels of one volume.
struct GridSet {
  struct Grid {
    bool operator==(const Grid&) const = default;

    std::string name;
    Hash blob;  // see scene/grid_blob.h
  };
  enum class Interpolation : uint8_t { kLinear, kCubic, kNearest };

  bool operator==(const GridSet&) const = default;

  std::vector<Grid> grids;
  Interpolation interpolation = Interpolation::kLinear;
};

// The air of a procedural sky, where it lies between the camera and the scene. It is densest at the scene's lowest
// point.
struct AerialPerspective {
  struct Layer {
    glm::vec3 scattering{0};  // for each metre, at the bottom
    glm::vec3 extinction{0};
    float scale_height = 1;
  };

  Layer molecules, aerosols;
  float aerosol_asymmetry = 0;
  glm::vec3 to_sun{0, 1, 0};
  // Only their ratio matters: the sun's irradiance, and the mean radiance of light that has already scattered.
  glm::vec3 sunlight{0}, skylight{0};
  // The radiance of a level plain that goes on beyond the scene, before the environment's colour multiplies it.
  glm::vec3 ground{0};
};

struct Environment {
  // A float Bitmap in latitude and longitude. Its middle faces +X, and +Z is a quarter turn to the right.
  std::optional<Hash> map;
  // The radiance, or with a map its multiplier.
  glm::vec3 color{0};
  // Radians, counter-clockwise about +Y.
  float rotation = 0;
  // What the camera sees in the environment's place.
  std::optional<glm::vec3> backdrop;
  std::optional<AerialPerspective> air;
  LightOptions options;
  std::vector<WorldVolume> volumes;
};

struct Scene {
  std::vector<Hash> meshes;
  std::vector<Instance> instances;
  // Each has a value for every object that an instance names.
  std::vector<Attribute> object_attributes;
  std::vector<TerrainObject> terrains;
  // Checked members of the material family. Their pictures are named by Bitmap blob.
  std::vector<Value> materials;
  std::vector<Light> lights;
  Camera camera;
  // Only workers know the ground, so they lift the camera.
  std::optional<GroundedView> grounded_view;
  Environment environment;
  std::vector<Subdivision> subdivisions;
  std::vector<GridSet> grids;
  // Without it, nothing is diced or displaced.
  std::optional<Dicing> dicing;
  // In an animation: this many instances, from the first, are likely to be the same in other frames.
  uint32_t still_instances = 0;
  // Whether the others get trees that frames can share, which costs rays a little.
  bool shares_trees = false;
};

}  // namespace kiln
