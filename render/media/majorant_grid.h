#pragma once

#include <functional>
#include <glm/mat4x3.hpp>
#include <glm/mat4x4.hpp>
#include <vector>

#include "scene/bounds.h"
#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

KILN_INLINE Transform transform_of(const glm::mat4x3& axes) { return {axes[0], axes[1], axes[2], axes[3]}; }

// They are finite, even for zero.
KILN_INLINE Vec3 reciprocals(const Vec3& v) {
  const auto one = [](Float x) { return 1.0F / copy_sign(max(abs(x), 1e-18F), x); };
  return {one(v.x), one(v.y), one(v.z)};
}

// Bounds on a volume's density in each cell of a coarse grid, which set how often rays look at it: Novak et al. 2018,
// "Monte Carlo methods for volumetric light transport simulation". A bound that is too low costs noise and no bias,
// since no cell's rate is zero.
class MajorantGrid {
 public:
  struct Extremes {
    Float least_extinction = kInfinity, most_extinction = 0.0F, most_emission = 0.0F;
  };
  // Of the cells of one size that have these low corners, in the volume's own space.
  using Probe = std::function<Extremes(const Vec3& corner, const glm::vec3& size, Mask lanes)>;

  struct Layout {
    glm::dmat4 to_world;
    Bounds bounds;
    int most_cells;
    double least_cell;  // its edge, in the volume's own space
    bool is_exact;      // if not, each cell allows for what was found in its neighbours
  };
  MajorantGrid() = default;
  MajorantGrid(const Layout& layout, const Probe& probe);

  enum class Use : uint8_t {
    kCamera,  // often enough that even a thin volume is seen by most rays
    kPath,
    kShadow,  // for just the extinction above a cell's least, its control: Novak et al. 2014, "Residual ratio tracking"
  };
  struct Collision {
    Mask found;
    Float distance;
    Float rate;  // of collisions there, for each metre
    // For kShadow: the control there, and its optical depth up to there or to the end.
    Float control, control_depth;
  };
  // The first tentative collision in a stretch of each ray, which must lie within the bounds.
  Collision march(const Vec3& origin, const Vec3& direction, Float start, Float end, Float random, Mask lanes,
                  Use use) const;

  // Where nothing was found near a place.
  Mask is_empty(const Vec3& position) const;
  // Of the denser parts.
  float typical_extinction() const { return typical_extinction_; }

 private:
  Int index_of(const Vec3& cell) const;
  void choose_size(const Layout& layout);
  // Each cell takes the greatest of its own value and its 26 neighbours'.
  void dilate(std::vector<float>& values) const;
  void mark_empty_space(std::vector<float>& rates) const;
  void add_emission(const std::vector<float>& emission, double cell_volume);

  glm::ivec3 size_{1};
  glm::mat4x3 to_cells_{1};
  // Where one is not positive the cell is empty, and so are all those within minus that many cells.
  std::vector<float> path_rates_, shadow_rates_;
  std::vector<float> controls_;
  float typical_extinction_ = 0;
  float least_rate_ = 0;
  float camera_scale_ = 1;
};

}  // namespace kiln::KILN_ISA
