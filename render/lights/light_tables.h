#pragma once

#include <cstdint>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <vector>

#include "core/rect.h"

namespace kiln {

// Everything that gives off light, in flat tables. Fields that are read together share 16 bytes.
//
// A light is sampled in three steps: a cluster, by what it is likely to give the surface; an emitter in the cluster,
// by its power; and a point on the emitter.

// A rectangle of the environment map, over which its brightness varies little.
struct Patch {
  float left, width;  // in turns
  float top, fall;    // the sine of the latitude at its top, and how much less that is at its bottom
};

// How a patch is importance-sampled, which matters at the edge of a sun. For each axis, these are
// the chances of falling in the first quarter, the first half and the first three quarters.
struct PatchDistribution {
  glm::vec4 across{0.25F, 0.5F, 0.75F, 1};
  glm::vec4 down{0.25F, 0.5F, 0.75F, 1};
};

// What a light may shine on. Lights name theirs by its index in the tables' `controls`.
struct LightControls {
  // The first two entries of that table: no limits, and hidden only from the camera.
  static constexpr int32_t kFree = 0, kUnseen = 1;
  static constexpr int32_t kNoShader = -1, kSkyShader = -2;

  bool operator==(const LightControls&) const = default;

  int32_t hidden_from = 0;  // RayKinds
  // Each is the bit of a set in the tables' `sets_of_part`, or zero for all parts.
  int32_t receivers = 0, blockers = 0;
  int32_t max_bounces = INT32_MAX;
  int32_t casts_shadows = 1, uses_mis = 1;
  int32_t unused = 0, unused_too = 0;
  // A light's strength in the tables includes its shader's mean, which this takes out again.
  glm::vec3 shader_scale{1};
  int32_t shader = kNoShader;  // in the tables' `shaders`
};

// Where the material that colours a light lies on it.
struct LightShader {
  // NOLINTNEXTLINE(performance-enum-size): it fills a lane.
  enum Layout : int32_t { kAllRound, kCone, kFlat, kDistant };

  glm::vec3 origin;
  int32_t material;
  glm::vec3 x_axis;
  float u_scale;
  glm::vec3 y_axis;
  float v_scale;
  glm::vec3 z_axis;
  Layout layout;
  float sphere_radius = 0;  // zero unless it is a true sphere
  glm::vec3 unused{0};
};

// A triangle that glows. Its front is the side that first_edge x second_edge points to.
struct TriangleLight {
  glm::vec3 corner;
  int32_t controls;
  glm::vec3 first_edge;
  int32_t part;  // -1 unless the radiance varies, and must be read from this part's material
  glm::vec3 second_edge;
  int32_t primitive;
  glm::vec3 radiance;
  int32_t two_sided;
};

// A rectangle or an ellipse. It shines to the side that half_width x half_height points to.
struct AreaLight {
  glm::vec3 centre;
  int32_t is_round;
  glm::vec3 half_width;
  // At an angle from its axis, the radiance is multiplied by spread_gain x (1 - tan(angle) x spread_cotangent).
  float spread_cotangent;
  glm::vec3 half_height;
  float spread_gain;
  glm::vec3 radiance;
  int32_t controls;
  int32_t sampled_by_solid_angle;
  glm::vec3 unused{0};
};

// A point or spot light. Its intensity falls with the square of saturate(cosine x cone_scale + cone_offset).
struct PointLight {
  glm::vec3 position;
  float cone_scale;
  glm::vec3 axis;
  float cone_offset;
  glm::vec3 intensity;
  float inverse_range;
};

// A point or spot light that needs more than a PointLight: a radius, Blender's cone, or controls.
struct SphereLight {
  glm::vec3 centre;
  float radius;
  glm::vec3 intensity;
  int32_t soft_falloff;
  // These three take a direction into the space where its cone is round.
  glm::vec3 axis;
  float cone_cosine;  // at its edge
  glm::vec3 across;
  float cone_scale;
  glm::vec3 up;
  int32_t smooth_edge;
  int32_t controls;
  glm::vec3 unused{0};
};

struct Sun {
  glm::vec3 direction;  // towards it
  float cap;            // 1 - cos(its radius); zero for a point
  glm::vec3 radiance;   // or the irradiance, for a point
  int32_t controls;
};

// An emissive part that stays instanced. It is one emitter, since its mesh may be repeated millions of times.
struct EmissiveInstance {
  int32_t part;
  // Its mesh's run in the tables' `triangle_sums`, which is one longer than the mesh.
  int32_t first_sum, triangles;
  int32_t two_sided;
  glm::vec3 centre;
  float variance;  // of its light about the centre
  float intensity;
  glm::vec3 unused{0};
};

// NOLINTNEXTLINE(performance-enum-size): it fills a lane.
enum class Shape : int32_t { kPatch, kTriangle, kAreaLight, kPointLight, kSphereLight, kSun, kInstance };

struct Emitter {
  // Its part of the cluster's random numbers.
  float start, share;
  int32_t cluster;
  int32_t index;  // in its shape's table
};

// Emitters of one shape that lie close together.
struct LightCluster {
  glm::vec3 centre;  // a direction, for patches and suns
  float radius;
  glm::vec3 axis;  // the way that its area lights mostly face
  float is_near;   // 1, or 0 for patches and suns
  // Its intensity: evenly all round, and by the cosine to either end of the axis.
  float all_round, forwards, backwards;
  float unused = 0;
  // Each slot names an emitter and has the same chance.
  int32_t first_slot, slot_count;
  Shape shape;
  int32_t unused_too = 0;
};

struct LightTables {
  static constexpr int kMaxClusters = 48;

  std::vector<Patch> patches;
  std::vector<PatchDistribution> patch_distributions;
  std::vector<TriangleLight> triangles;
  std::vector<AreaLight> area_lights;
  std::vector<PointLight> point_lights;
  std::vector<SphereLight> sphere_lights;
  std::vector<Sun> suns;
  std::vector<EmissiveInstance> instances;
  // Running sums, from 0 to 1, of the chances of sampling each triangle of the instances' meshes.
  std::vector<float> triangle_sums;
  // Each part's index in `instances`, or -1. It is empty if they are.
  std::vector<int32_t> instance_of_part;

  // Whether any light's controls are not the usual ones for its shape. If none are, they need not be read.
  bool has_controls = false;
  std::vector<LightControls> controls;
  std::vector<LightShader> shaders;
  // Each part's controls as an emitter, and the sets of light linking that it is in. Either may be empty.
  std::vector<int32_t> controls_of_part, sets_of_part;
  int32_t sky_controls = LightControls::kFree;
  // The material that multiplies the environment, and the sun that stands for its sun's disc; or -1.
  int sky_material = -1, sky_sun = -1;

  // Numbered in the order of Shape, and then of each shape's table.
  std::vector<Emitter> emitters;
  // The clusters of emissive triangles and instances come first.
  std::vector<LightCluster> clusters;
  int triangle_clusters = 0;
  std::vector<int32_t> slots;

  // The patch that covers each cell of a grid over the environment map.
  Size patch_grid;
  std::vector<int32_t> patch_of_cell;

  int first_triangle() const { return static_cast<int>(patches.size()); }
  int first_area_light() const { return first_triangle() + static_cast<int>(triangles.size()); }
  int first_point_light() const { return first_area_light() + static_cast<int>(area_lights.size()); }
  int first_sphere_light() const { return first_point_light() + static_cast<int>(point_lights.size()); }
  int first_sun() const { return first_sphere_light() + static_cast<int>(sphere_lights.size()); }
  int first_instance() const { return first_sun() + static_cast<int>(suns.size()); }
};

}  // namespace kiln
