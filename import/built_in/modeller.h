#pragma once

#include <glm/geometric.hpp>
#include <numbers>
#include <span>

#include "import/built_in/built_in_model.h"
#include "shaders/support/finish.h"
#include "shaders/terrain/support/blue_noise.h"

namespace kiln {

inline constexpr glm::vec3 kUpwards{0, 1, 0};
inline constexpr float kFullTurn = 2 * std::numbers::pi_v<float>;
// Successive turns by this never line up, which is why plants use it.
inline constexpr float kGoldenAngle = 2.39996F;

inline glm::vec3 level_direction(float radians) { return {std::cos(radians), 0, std::sin(radians)}; }
inline float share_of(int part, int whole) { return static_cast<float>(part) / static_cast<float>(whole); }
// 1, -1, 1 and so on.
inline float alternate(int index) { return index % 2 == 0 ? 1.0F : -1.0F; }

// The linear colour of a vertex, and what its faces are made of.
struct Paint {
  glm::vec3 color;
  Finish finish = Finish::kPaint;

  constexpr Paint operator*(glm::vec3 factor) const { return {color * factor, finish}; }
  constexpr Paint operator*(float factor) const { return {color * factor, finish}; }
};

// Builds a painted mesh from seeded choices. Make at most one choice among the arguments of a call, since compilers
// evaluate those in different orders.
class Modeller : public SplitMix {
 public:
  // A cross-section of a tube.
  struct Ring {
    glm::vec3 center;
    float radius = 0;
    // How far roots stand out of it, as a share of the radius.
    float buttress = 0;
  };

  Modeller(int seed, ModelDetail detail) : SplitMix(seed), is_fine(detail == ModelDetail::kRender) {}

  glm::vec3 in_ball();
  // Lighter or darker, by up to this share.
  Paint varied(Paint paint, float share) { return paint * between(1 - share, 1 + share); }
  // The choices that `make` takes change no later ones, so both levels of detail have one shape.
  void aside(const auto& make) {
    const SplitMix later(next());
    make();
    SplitMix::operator=(later);
  }

  uint32_t vertex(glm::vec3 position, glm::vec3 normal, Paint paint);
  // Joins the last rows x columns vertices, which run anticlockwise from the first row's start to the second's.
  void join_grid(uint32_t rows, uint32_t columns);
  // Joins the last vertices, which run anticlockwise round a convex outline.
  void join_fan(uint32_t corners);
  // Flat and convex, with its corners anticlockwise.
  void polygon(std::initializer_list<glm::vec3> corners, Paint paint);
  // From a corner, along three edges that are right-handed.
  void box(glm::vec3 corner, const glm::mat3& edges, Paint paint);
  // Its colour is streaked along its length.
  void tube(std::span<const Ring> rings, int sides, Paint paint);
  // Multiplies the colours so far by this at the ground, and by less and less up to a height.
  void stain_foot(glm::vec3 stain, float height);

  bool is_fine;
  Mesh mesh;
};

Mesh conifer_mesh(int variant, ModelDetail detail);
Mesh broadleaf_mesh(int variant, ModelDetail detail);
Mesh bush_mesh(int variant, ModelDetail detail);
Mesh grass_mesh(int variant, ModelDetail detail);
Mesh rock_mesh(int variant, ModelDetail detail);
Mesh house_mesh(int variant, ModelDetail detail);

}  // namespace kiln
