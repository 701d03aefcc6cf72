#pragma once

#include <glm/geometric.hpp>
#include <numbers>
#include <span>

#include "scene/scene.h"
#include "shaders/terrain/support/blue_noise.h"

namespace kiln {

inline constexpr glm::vec3 kUpwards{0, 1, 0};
inline constexpr float kFullTurn = 2 * std::numbers::pi_v<float>;
// Successive turns by this never line up, which is why plants use it.
inline constexpr float kGoldenAngle = 2.39996F;

inline glm::vec3 level_direction(float radians) { return {std::cos(radians), 0, std::sin(radians)}; }

// Builds a mesh with linear colours at its vertices, from seeded choices. Make at most one choice among the arguments
// of a call, since compilers evaluate those in different orders.
class Modeller : public SplitMix {
 public:
  // A cross-section of a tube.
  struct Ring {
    glm::vec3 center;
    float radius = 0;
  };

  using SplitMix::SplitMix;

  glm::vec3 in_ball();
  // Lighter or darker, by up to this share.
  glm::vec3 varied(glm::vec3 color, float share) { return color * between(1 - share, 1 + share); }

  uint32_t vertex(glm::vec3 position, glm::vec3 normal, glm::vec3 color);
  // Joins the last rows x columns vertices, which run anticlockwise from the first row's start to the second's.
  void join_grid(uint32_t rows, uint32_t columns);
  // Flat and convex, with its corners anticlockwise.
  void polygon(std::initializer_list<glm::vec3> corners, glm::vec3 color);
  // From a corner, along three edges that are right-handed.
  void box(glm::vec3 corner, const glm::mat3& edges, glm::vec3 color);
  // Its colour is streaked along its length, like bark.
  void tube(std::span<const Ring> rings, int sides, glm::vec3 color);

  Mesh mesh;
};

// Each takes a variant.
Mesh conifer_mesh(int variant);
Mesh broadleaf_mesh(int variant);
Mesh bush_mesh(int variant);
Mesh grass_mesh(int variant);
Mesh rock_mesh(int variant);
Mesh house_mesh(int variant);

}  // namespace kiln
