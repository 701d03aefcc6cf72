// A boulder about two metres across: a solid cut by random planes, with flakes, cracks, lichen and moss.

#include <glm/gtc/noise.hpp>

#include "import/built_in/modeller.h"

namespace kiln {
namespace {

constexpr auto kRadii =
    std::to_array<glm::vec3>({{1.1F, 0.8F, 0.85F}, {1.35F, 0.55F, 0.95F}, {0.85F, 1.0F, 0.75F}, {1.2F, 0.7F, 0.7F}});
constexpr glm::vec3 kStone{0.205F, 0.198F, 0.175F};
constexpr glm::vec3 kStain{0.190F, 0.150F, 0.105F};
constexpr glm::vec3 kLichen{0.40F, 0.41F, 0.33F};
constexpr glm::vec3 kMoss{0.075F, 0.105F, 0.028F};

class Rock : public Modeller {
 public:
  Rock(int variant, ModelDetail detail)
      : Modeller(variant + 500, detail),
        side_(is_fine ? 64 : 26),
        radii_(kRadii.at(variant)),
        shift_(in_ball() * 50.0F) {
    for (size_t index = 0; index < cuts_.size(); ++index) {
      const float y = 1 - 2 * (static_cast<float>(index) + 0.5F) / static_cast<float>(cuts_.size());
      const glm::vec3 even = level_direction(kGoldenAngle * static_cast<float>(index)) * std::sqrt(1 - y * y);
      const glm::vec3 normal = glm::normalize(even + kUpwards * y + 0.45F * in_ball());
      cuts_.at(index) = normal / between(0.68F, 1);
    }
    for (int axis = 0; axis < 3; ++axis) {
      for (const float sign : {-1.0F, 1.0F}) add_face(axis, sign);
    }
  }

 private:
  float noise(glm::vec3 place, float frequency) const { return glm::simplex(place * frequency + shift_); }

  // 1 in a crack between two beds of the stone.
  float crack(glm::vec3 place) const {
    return 1 - glm::smoothstep(0.0F, 0.13F, std::abs(noise(place * glm::vec3(0.35F, 1, 0.25F) + place.x * 0.3F, 1.2F)));
  }

  glm::vec3 surface(glm::vec3 direction) const {
    float nearest = 0;
    for (const glm::vec3 cut : cuts_) nearest = std::max(nearest, glm::dot(cut, direction));
    const glm::vec3 place = direction * radii_ / nearest;
    // Steps in the noise are where flakes have broken off.
    const float flakes = 2.5F * noise(place, 1.3F) + 0.3F * noise(place, 5);
    const float steps = std::floor(flakes) + glm::smoothstep(0.7F, 1.0F, glm::fract(flakes));
    const float relief = 0.028F * (steps - 0.6F * flakes) + 0.006F * noise(place, 12);
    return place * (1 + relief - 0.03F * crack(place));
  }

  glm::vec3 color_at(glm::vec3 place, glm::vec3 normal) const {
    const float fine = noise(place, 23);
    glm::vec3 color = glm::mix(kStone, kStain, glm::smoothstep(-0.2F, 0.9F, noise(place, 1.1F) + 0.2F * fine));
    color = glm::mix(color, kLichen, 0.6F * glm::smoothstep(0.55F, 0.65F, noise(place, 3.1F) + 0.4F * fine));
    const float damp = noise(place + 9.0F, 1.3F) + 0.35F * fine + 0.35F * normal.y - 0.7F * place.y;
    color = glm::mix(color, kMoss, 0.85F * glm::smoothstep(0.4F, 0.6F, damp));
    return color * (1 + 0.15F * fine) * (1 - 0.45F * crack(place));
  }

  // One face of a cube, pushed out to the surface. Normals come from the surface itself, so the faces join smoothly.
  void add_face(int axis, float sign) {
    const glm::mat3 axes(1);
    for (int row = 0; row <= side_; ++row) {
      for (int column = 0; column <= side_; ++column) {
        const glm::vec2 at = glm::vec2(2 * column - side_, 2 * row - side_) / static_cast<float>(side_);
        const glm::vec3 way =
            glm::normalize((axes[axis] + axes[(axis + 1) % 3] * at.x) * sign + axes[(axis + 2) % 3] * at.y);
        const glm::vec3 across =
            (0.6F / static_cast<float>(side_)) * glm::normalize(glm::cross(way, glm::vec3(0.013F, 1, 0.007F)));
        const glm::vec3 place = surface(way);
        const glm::vec3 normal =
            glm::normalize(glm::cross(surface(way + across) - place, surface(way + glm::cross(way, across)) - place));
        vertex(place + kUpwards * (0.25F * radii_.y), normal, {color_at(place, normal), Finish::kStone});
      }
    }
    join_grid(side_ + 1, side_ + 1);
  }

  // Of the grid on each face.
  int side_;
  glm::vec3 radii_;
  glm::vec3 shift_;
  // Each is a plane's normal over its distance.
  std::array<glm::vec3, 20> cuts_{};
};

}  // namespace

Mesh rock_mesh(int variant, ModelDetail detail) { return Rock(variant, detail).mesh; }

}  // namespace kiln
