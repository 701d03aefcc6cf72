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

// A triangle that glows, or a rectangle or disc light. Its front is the side that first_edge x second_edge points to.
struct AreaLight {
  enum Outline : int32_t { kTriangle, kRectangle, kDisc };  // NOLINT(performance-enum-size): it fills a lane.

  glm::vec3 origin;  // a triangle's first corner, or the centre
  Outline outline;
  glm::vec3 first_edge;
  int32_t part;  // -1 unless the radiance varies, and must be read from this part's material
  glm::vec3 second_edge;
  int32_t primitive;
  glm::vec3 radiance;
  int32_t two_sided;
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

struct Sun {
  glm::vec3 direction;  // towards it
  float cap;            // 1 - cos(its radius); zero for a point
  glm::vec3 radiance;   // or the irradiance, for a point
  float unused = 0;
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
enum class Shape : int32_t { kPatch, kAreaLight, kPointLight, kSun, kInstance };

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
  std::vector<AreaLight> area_lights;
  std::vector<PointLight> point_lights;
  std::vector<Sun> suns;
  std::vector<EmissiveInstance> instances;
  // Running sums, from 0 to 1, of the chances of sampling each triangle of the instances' meshes.
  std::vector<float> triangle_sums;
  // Each part's index in `instances`, or -1. It is empty if they are.
  std::vector<int32_t> instance_of_part;

  // Numbered patches first, then area lights, point lights, suns and instances, each in its table's order.
  std::vector<Emitter> emitters;
  // The clusters of emissive triangles and instances come first.
  std::vector<LightCluster> clusters;
  int triangle_clusters = 0;
  std::vector<int32_t> slots;

  // The patch that covers each cell of a grid over the environment map.
  Size patch_grid;
  std::vector<int32_t> patch_of_cell;

  int first_area_light() const { return static_cast<int>(patches.size()); }
  int first_point_light() const { return first_area_light() + static_cast<int>(area_lights.size()); }
  int first_sun() const { return first_point_light() + static_cast<int>(point_lights.size()); }
  int first_instance() const { return first_sun() + static_cast<int>(suns.size()); }
};

}  // namespace kiln
