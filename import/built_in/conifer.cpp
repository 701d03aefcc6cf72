// A spruce: whorls of branches, each a flat spray of twigs. A slim triangle stands for a shoot with all its needles.

#include "import/built_in/modeller.h"

namespace kiln {
namespace {

struct Habit {
  float height;
  float crown_radius;
  // The share of the trunk that has no live branches.
  float bare;
  float droop;
  glm::vec3 needles;
};

constexpr auto kHabits = std::to_array<Habit>({
    {18, 3.4F, 0.10F, 0.45F, {0.068F, 0.125F, 0.046F}},
    {21, 3.2F, 0.22F, 0.60F, {0.058F, 0.112F, 0.054F}},
    {14, 3.2F, 0.05F, 0.30F, {0.088F, 0.145F, 0.046F}},
    {17, 2.8F, 0.14F, 0.70F, {0.070F, 0.120F, 0.058F}},
});
constexpr glm::vec3 kBark{0.135F, 0.100F, 0.078F};
// Multiplies the colour of this year's growth.
constexpr glm::vec3 kFresh{1.75F, 1.55F, 1.05F};

class Conifer : public Modeller {
 public:
  explicit Conifer(int variant) : Modeller(variant + 100), habit_(kHabits.at(variant)) {
    add_trunk();
    float angle = 0;
    for (float y = 1.2F; y < habit_.height - 0.25F;) {
      const float up_crown = (y / habit_.height - habit_.bare) / (1 - habit_.bare);
      const float vigour = between(0.85F, 1.1F);
      for (int count = up_crown < 0 ? 2 : 6; count > 0; --count) {
        angle += kGoldenAngle + between(-0.3F, 0.3F);
        const glm::vec3 root = axis_at(y + between(-0.12F, 0.12F));
        if (up_crown < 0) {
          add_dead_branch(root, level_direction(angle));
        } else {
          add_branch(root, level_direction(angle), up_crown, vigour);
        }
      }
      y += between(0.85F, 1.15F) * glm::mix(0.62F, 0.3F, y / habit_.height);
    }
    add_twig(axis_at(habit_.height - 0.5F), kUpwards, 0.8F, habit_.needles);
  }

 private:
  glm::vec3 axis_at(float y) const {
    return {0.05F * std::sin(y * 0.5F), y, 0.06F * std::sin(y * 0.3F) * habit_.droop};
  }

  void add_trunk() {
    std::vector<Ring> rings;
    for (int ring = 0; ring <= 32; ++ring) {
      const float share = static_cast<float>(ring * ring) / (32 * 32);
      const float y = glm::mix(-0.8F, habit_.height, share);
      const float flare = 0.12F * std::exp(-2.5F * std::max(y, 0.0F));
      rings.push_back({axis_at(y), habit_.height * 0.013F * (1.02F - share) + flare});
    }
    tube(rings, 32, kBark);
  }

  void add_dead_branch(glm::vec3 root, glm::vec3 outwards) {
    const float length = between(0.5F, 1.5F);
    const glm::vec3 tip = root + (outwards - 0.35F * kUpwards + 0.2F * in_ball()) * length;
    tube(std::array<Ring, 3>{{{root, 0.025F}, {root + outwards * length * 0.5F, 0.015F}, {tip, 0.004F}}}, 3, kBark);
  }

  // Low branches sag and lift their tips, and high ones reach upwards.
  void add_branch(glm::vec3 root, glm::vec3 outwards, float up_crown, float vigour) {
    const float outline = std::pow(1 - up_crown, 0.85F) * std::min(0.75F + 2.5F * up_crown, 1.0F);
    const float length = (habit_.crown_radius * outline + 0.2F) * vigour * between(0.72F, 1.12F);
    const float rise = glm::mix(-habit_.droop - 0.1F, 0.55F, up_crown * up_crown) + between(-0.1F, 0.1F);
    const auto at = [&](float share) {
      return root + (outwards * share + kUpwards * (rise * share + 0.28F * share * share * share)) * length;
    };
    const float radius = 0.008F + 0.009F * length;
    tube(std::array<Ring, 3>{{{root, radius}, {at(0.45F), radius * 0.7F}, {at(0.85F), radius * 0.3F}}}, 3, kBark);

    const glm::vec3 color = varied(habit_.needles, 0.2F);
    const glm::vec3 sideways = glm::cross(outwards, kUpwards);
    const int twigs = 2 * static_cast<int>(length / 0.2F) + 3;
    for (int twig = 0; twig < twigs; ++twig) {
      const float share = glm::mix(0.2F, 0.95F, static_cast<float>(twig) / static_cast<float>(twigs));
      const float reach =
          (0.14F + 0.75F * std::min(length, 2.4F) * (1 - share) * std::sqrt(share)) * between(0.7F, 1.2F);
      const glm::vec3 heading = sideways * (twig % 2 == 0 ? 1.0F : -1.0F) + outwards * 0.8F + 0.25F * in_ball();
      const float sag = between(0.1F, 0.4F + 1.4F * habit_.droop * (1 - up_crown));
      add_twig(at(share), glm::normalize(heading - kUpwards * sag), reach, color * glm::mix(0.7F, 1.1F, share));
    }
    add_twig(at(0.8F), glm::normalize(at(1) - at(0.8F)), 0.2F * length, color * 1.1F);
  }

  void add_twig(glm::vec3 root, glm::vec3 heading, float length, glm::vec3 color) {
    const glm::vec3 sideways = glm::normalize(glm::cross(heading, kUpwards + 0.5F * in_ball()));
    const int shoots = static_cast<int>(length / 0.042F) + 2;
    for (int shoot = 0; shoot < shoots; ++shoot) {
      const float share = static_cast<float>(shoot) / static_cast<float>(shoots - 1);
      const float spread = (shoot % 2 == 0 ? 0.85F : -0.85F) * std::min(4 * (1 - share), 1.0F);
      const glm::vec3 base = root + heading * (length * share * 0.9F);
      const glm::vec3 way = glm::normalize(heading + sideways * spread + 0.4F * in_ball() - 0.15F * kUpwards);
      const glm::vec3 half_width = glm::normalize(glm::cross(way, kUpwards + 1.3F * in_ball())) * 0.036F;
      const glm::vec3 tip = base + way * between(0.2F, 0.34F) * (1 - 0.3F * share);
      const glm::vec3 shade = varied(color, 0.18F);
      polygon({base - half_width, base + half_width, tip}, shade * 0.85F);
      mesh.colors.back() = {shade * glm::mix(glm::vec3(1.1F), kFresh, share), 1};
    }
  }

  Habit habit_;
};

}  // namespace

Mesh conifer_mesh(int variant) { return Conifer(variant).mesh; }

}  // namespace kiln
