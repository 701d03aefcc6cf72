#pragma once

#include "render/geometry/hit_point.h"
#include "render/geometry/ray_caster.h"
#include "render/media/majorant_grid.h"
#include "render/media/volume_grids.h"
#include "shaders/graph/volume_shader.h"

namespace kiln::KILN_ISA {

// Places in a volume, and the rays that came to them. They are in the scene's axes.
struct VolumePoint {
  Mask lanes;
  Vec3 position;
  Vec3 direction;
  RayInfo ray;
  const Viewer* viewer = nullptr;
  Float time = 0.5F;  // as in Ray
};

// One medium: what fills a part, or the world.
class Volume {
 public:
  struct Placement {
    int part = -1;  // none, for the world
    glm::dmat4 to_world{1};
    Bounds bounds;  // in its own space
    std::shared_ptr<const VolumeGrids> grids;
    bool is_open = false;  // its mesh, as a lake's surface is
    // As in WorldVolume.
    float scale_height = 0, base_height = 0;
  };
  // The shader and the geometry must outlive it.
  Volume(const VolumeShader& shader, const Geometry& geometry, Placement placement);

  const VolumeShader& shader() const { return *shader_; }
  const Placement& placement() const { return placement_; }
  // Whether it must be tracked. If not, it is even along each ray, but for its falloff with height.
  bool varies() const { return varies_; }

  // One that varies needs this before the three below.
  void fit_majorants(int most_cells);
  // As MajorantGrid's, wherever the volume has moved to.
  MajorantGrid::Collision march(const Ray& ray, Float start, Float end, Float random, Mask lanes,
                                MajorantGrid::Use use) const;
  Mask is_empty(const Ray& ray, Float distance) const;
  // Unless it is zero, the volume is not tracked, but taken to be even over steps of this length.
  float step() const { return step_; }

  // Narrows a stretch of each ray to its bounds.
  void clip_to_bounds(const Ray& ray, Float& start, Float& end) const;

  VolumeCoefficients coefficients(const VolumePoint& at, bool only_extinction = false) const;
  void read_phase(const VolumePoint& at, Phase& phase) const;

 private:
  class Queries;

  Transform to_world_at(Float time) const;
  Transform to_own_at(Float time) const;
  // The ray that meets the volume where its placement puts it, as this one meets it at its own time.
  Ray at_rest(const Ray& ray) const;
  void find_generated_space();
  VolumeCoefficients shade(const VolumePoint& at, bool only_extinction, const Vec3* grid_values = nullptr) const;
  MajorantGrid::Extremes probe_cells(const Vec3& corner, const glm::vec3& size, Mask lanes) const;

  const VolumeShader* shader_;
  const Geometry* geometry_;
  Placement placement_;
  glm::mat4x3 to_world_, to_own_;
  // Blender's Generated coordinates are a place in its own space, times the first, plus the second.
  glm::vec3 generated_scale_{1}, generated_offset_{0};
  float density_ = 1;
  std::vector<int32_t> grids_read_;
  bool moves_, varies_;
  float step_ = 0;
  std::optional<std::array<glm::vec3, 3>> constant_;  // its coefficients, if no ray or place changes them
  MajorantGrid majorants_;
};

}  // namespace kiln::KILN_ISA
