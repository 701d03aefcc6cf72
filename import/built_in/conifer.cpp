// A spruce: whorls of branches, each a spray of twigs, which bear sprigs. A slim triangle stands for a shoot with all
// its needles.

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
    {18, 3.5F, 0.08F, 0.45F, {0.072F, 0.118F, 0.050F}},
    {21, 3.3F, 0.22F, 0.60F, {0.064F, 0.108F, 0.056F}},
    {14, 3.3F, 0.04F, 0.30F, {0.084F, 0.130F, 0.048F}},
    {17, 2.8F, 0.13F, 0.70F, {0.072F, 0.114F, 0.060F}},
});
constexpr Paint kBark{{0.165F, 0.13F, 0.105F}, Finish::kBark};
constexpr Paint kDeadNeedles{{0.125F, 0.098F, 0.065F}, Finish::kNeedles};
// Multiplies the colour of this year's growth.
constexpr glm::vec3 kFresh{1.75F, 1.55F, 1.05F};

class Conifer : public Modeller {
 public:
  Conifer(int variant, ModelDetail detail) : Modeller(variant + 100, detail), habit_(kHabits.at(variant)) {
    add_trunk();
    float angle = 0;
    for (float y = 1.2F; y < habit_.height - 0.45F;) {
      const float up_crown = (y / habit_.height - habit_.bare) / (1 - habit_.bare);
      const float vigour = between(0.8F, 1.12F);
      for (int count = up_crown < 0 ? 3 : 6; count > 0; --count) {
        angle += kGoldenAngle + between(-0.3F, 0.3F);
        const glm::vec3 root = axis_at(y + between(-0.12F, 0.12F));
        if (up_crown < 0) {
          add_dead_branch(root, level_direction(angle));
        } else {
          add_branch(root, level_direction(angle), up_crown, vigour);
        }
      }
      y += between(0.8F, 1.2F) * glm::mix(0.66F, 0.3F, y / habit_.height);
    }
    add_twig(axis_at(habit_.height - 0.5F), kUpwards, 0.8F, needles());
  }

 private:
  Paint needles() const { return {habit_.needles, Finish::kNeedles}; }

  glm::vec3 axis_at(float y) const {
    return {0.05F * std::sin(y * 0.5F), y, 0.06F * std::sin(y * 0.3F) * habit_.droop};
  }

  void add_trunk() {
    std::vector<Ring> rings;
    const int count = is_fine ? 40 : 14;
    for (int ring = 0; ring <= count; ++ring) {
      const float share = share_of(ring * ring, count * count);
      const float y = glm::mix(-0.8F, habit_.height, share);
      const float flare = std::exp(-2.8F * std::max(y, -0.1F));
      rings.push_back({axis_at(y), habit_.height * 0.012F * (1.02F - share) + 0.13F * flare, 0.22F * flare});
    }
    tube(rings, is_fine ? 40 : 10, kBark);
    stain_foot({0.65F, 0.92F, 0.55F}, 0.9F);
  }

  void add_dead_branch(glm::vec3 root, glm::vec3 outwards) {
    const float length = between(0.4F, 1.9F);
    const glm::vec3 middle = root + (outwards - 0.1F * kUpwards) * (0.5F * length);
    const glm::vec3 tip = root + (outwards - 0.35F * kUpwards + 0.2F * in_ball()) * length;
    tube(std::array<Ring, 3>{{{root, 0.022F}, {middle, 0.012F}, {tip, 0.003F}}}, 3, kBark);
    for (const float share : {0.0F, 0.2F, 0.45F, 0.7F}) {
      const glm::vec3 fork = glm::mix(middle, tip, share);
      const glm::vec3 end = fork + (outwards - 0.7F * kUpwards + 1.3F * in_ball()) * (0.2F * length);
      tube(std::array<Ring, 2>{{{fork, 0.006F}, {end, 0.002F}}}, 3, kBark);
    }
  }

  // Low branches sag and lift their tips, and high ones reach upwards.
  void add_branch(glm::vec3 root, glm::vec3 outwards, float up_crown, float vigour) {
    const float outline = std::pow(1 - up_crown, 0.9F) * std::min(0.75F + 2.5F * up_crown, 1.0F);
    const float length = (habit_.crown_radius * outline + 0.1F) * vigour * between(0.66F, 1.16F);
    const float rise = glm::mix(-habit_.droop - 0.1F, 0.55F, up_crown * up_crown) + between(-0.1F, 0.1F);
    const auto at = [&](float share) {
      return root + (outwards * share + kUpwards * (rise * share + 0.28F * share * share * share)) * length;
    };
    const float radius = 0.008F + 0.009F * length;
    tube(std::array<Ring, 3>{{{root, radius}, {at(0.45F), radius * 0.7F}, {at(0.85F), radius * 0.3F}}}, 3, kBark);

    const bool is_dying = unit() < 0.25F - 3 * up_crown;
    const Paint paint = varied(is_dying ? kDeadNeedles : needles(), 0.22F);
    const glm::vec3 sideways = glm::cross(outwards, kUpwards);
    const int twigs = 2 * static_cast<int>(length / 0.2F) + 3;
    for (int twig = 0; twig < twigs; ++twig) {
      const float share = glm::mix(0.2F, 0.95F, share_of(twig, twigs));
      const float reach =
          (0.14F + 0.75F * std::min(length, 2.4F) * (1 - share) * std::sqrt(share)) * between(0.7F, 1.2F);
      const glm::vec3 heading = sideways * alternate(twig) + outwards * 0.8F + 0.25F * in_ball();
      const float sag = between(0.1F, 0.4F + 1.4F * habit_.droop * (1 - up_crown));
      add_twig(at(share), glm::normalize(heading - kUpwards * sag), reach, paint * glm::mix(0.7F, 1.1F, share));
    }
    add_twig(at(0.8F), glm::normalize(at(1) - at(0.8F)), 0.2F * length, paint * 1.1F);
  }

  void add_twig(glm::vec3 root, glm::vec3 heading, float length, Paint paint) {
    aside([&] {
      const glm::vec3 sideways = glm::normalize(glm::cross(heading, kUpwards + 0.6F * in_ball()));
      if (!is_fine) {
        add_sprig(root, heading * (0.8F * length), sideways, 0.2F, 0.42F, paint);
        return;
      }
      add_sprig(root, heading * length, sideways, 0.075F, 0.12F, paint);
      const auto sprigs = static_cast<int>(length / 0.075F);
      for (int sprig = 0; sprig < sprigs; ++sprig) {
        const float share = share_of(sprig, sprigs);
        const glm::vec3 way =
            glm::normalize(heading + sideways * (0.9F * alternate(sprig)) + 0.45F * in_ball() - 0.25F * kUpwards);
        const glm::vec3 across = glm::normalize(glm::cross(way, kUpwards + 1.2F * in_ball()));
        const float reach = between(0.17F, 0.3F) * (1 - 0.5F * share) * std::min(0.4F + 2 * length, 1.0F);
        add_sprig(root + heading * (length * share), way * reach, across, 0.06F, 0.125F,
                  varied(paint, 0.18F) * glm::mix(0.85F, 1.15F, share));
      }
    });
  }

  // A herringbone of shoots, which leave a stem in pairs, about `pitch` apart.
  void add_sprig(glm::vec3 root, glm::vec3 stem, glm::vec3 sideways, float pitch, float shoot_length, Paint paint) {
    const glm::vec3 heading = glm::normalize(stem);
    const glm::vec3 normal = glm::cross(heading, sideways);
    const int pairs = std::max(static_cast<int>(glm::length(stem) / pitch), 1);
    uint32_t joint = vertex(root, normal, paint * 0.75F);
    for (int pair = 0; pair < pairs; ++pair) {
      const float share = share_of(pair + 1, pairs);
      const uint32_t next_joint = vertex(root + stem * share, normal, paint * 0.85F);
      for (const float side : {1.0F, -1.0F}) {
        const float lift = between(-0.4F, 0.4F);
        const glm::vec3 way = glm::normalize(heading + (sideways * side + normal * lift) * (0.95F - 0.45F * share));
        const uint32_t tip =
            vertex(mesh.positions[joint] + way * shoot_length * between(0.8F, 1.25F), normal - sideways * (side * lift),
                   paint * glm::mix(glm::vec3(1.1F), kFresh, share));
        mesh.triangles.push_back(side > 0 ? glm::uvec3(joint, next_joint, tip) : glm::uvec3(next_joint, joint, tip));
      }
      joint = next_joint;
    }
  }

  Habit habit_;
};

}  // namespace

Mesh conifer_mesh(int variant, ModelDetail detail) { return Conifer(variant, detail).mesh; }

}  // namespace kiln
