// A broadleaf tree or a bush is made from the outside in: clumps of leaves fill a lumpy crown, and wood grows to reach
// them.

#include <algorithm>

#include "import/built_in/modeller.h"

namespace kiln {
namespace {

struct Habit {
  // Where the trunk first forks, and its radius there.
  float fork_height;
  float trunk_radius;
  float crown_height;  // of its middle
  glm::vec2 crown_radii;
  int clumps;
  float clump_radius;
  float leaf_length;
  glm::vec3 leaves;
  glm::vec3 bark;
};

constexpr glm::vec3 kBrownBark{0.125F, 0.105F, 0.080F};
constexpr glm::vec3 kGreyBark{0.19F, 0.175F, 0.145F};
constexpr auto kTrees = std::to_array<Habit>({
    {2.6F, 0.36F, 7.6F, {5.0F, 4.7F}, 120, 1.15F, 0.19F, {0.120F, 0.200F, 0.040F}, kBrownBark},
    {3.4F, 0.30F, 9.6F, {4.2F, 6.2F}, 125, 1.10F, 0.19F, {0.145F, 0.230F, 0.044F}, kGreyBark},
    {2.2F, 0.27F, 6.4F, {4.3F, 4.2F}, 100, 1.05F, 0.18F, {0.100F, 0.180F, 0.046F}, kBrownBark},
    {2.8F, 0.22F, 8.2F, {3.3F, 5.6F}, 95, 0.95F, 0.17F, {0.180F, 0.240F, 0.050F}, kGreyBark},
});
constexpr auto kBushes = std::to_array<Habit>({
    {0.05F, 0.05F, 0.65F, {1.00F, 0.90F}, 44, 0.36F, 0.072F, {0.085F, 0.160F, 0.034F}, kBrownBark},
    {0.05F, 0.05F, 0.95F, {0.90F, 1.20F}, 48, 0.38F, 0.080F, {0.120F, 0.190F, 0.036F}, kBrownBark},
    {0.05F, 0.04F, 0.40F, {1.15F, 0.60F}, 42, 0.32F, 0.064F, {0.085F, 0.130F, 0.042F}, kBrownBark},
    {0.05F, 0.04F, 0.55F, {0.80F, 0.75F}, 34, 0.32F, 0.068F, {0.150F, 0.190F, 0.045F}, kGreyBark},
});

class LeafyPlant : public Modeller {
 public:
  LeafyPlant(const Habit& habit, int seed) : Modeller(seed), habit_(habit), joints_{{kUpwards * habit.fork_height}} {
    std::vector<glm::vec3> clumps = choose_clumps();
    // The farthest come first, and so make the main limbs.
    std::ranges::stable_sort(clumps, std::greater(),
                             [&](glm::vec3 clump) { return glm::distance(clump, joints_[0].place); });
    for (const glm::vec3 clump : clumps) grow_to(clump);
    add_wood();
    for (const glm::vec3 clump : clumps) add_clump(clump);
  }

 private:
  struct Joint {
    glm::vec3 place;
    size_t parent = 0;
    // The clumps that it bears.
    int load = 0;
  };

  glm::vec3 middle() const { return kUpwards * habit_.crown_height; }

  std::vector<glm::vec3> choose_clumps() {
    std::array<glm::vec3, 9> lobes{};
    for (glm::vec3& lobe : lobes) lobe = glm::normalize(in_ball());
    const glm::vec3 radii(habit_.crown_radii.x, habit_.crown_radii.y, habit_.crown_radii.x);
    std::vector<glm::vec3> clumps;
    for (float room = 1.3F * habit_.clump_radius; std::ssize(clumps) < habit_.clumps; room *= 0.9995F) {
      const glm::vec3 way = glm::normalize(in_ball());
      float bulge = 0;
      for (const glm::vec3 lobe : lobes) bulge = std::max(bulge, glm::dot(lobe, way));
      const glm::vec3 clump =
          middle() + way * radii * (0.68F + 0.4F * std::pow(bulge, 5.0F)) * std::sqrt(between(0.25F, 1));
      const auto is_near = [&](glm::vec3 other) { return glm::distance(other, clump) < room; };
      if (clump.y > habit_.fork_height + 0.5F * habit_.clump_radius && std::ranges::none_of(clumps, is_near))
        clumps.push_back(clump);
    }
    return clumps;
  }

  // A branch leaves from wherever is near, but not much farther from the fork than its clump is.
  void grow_to(glm::vec3 clump) {
    const auto cost = [&](const Joint& joint) {
      return glm::distance(joint.place, clump) + 0.62F * glm::distance(joint.place, joints_[0].place);
    };
    size_t last = std::ranges::min_element(joints_, {}, cost) - joints_.begin();
    const glm::vec3 start = joints_[last].place;
    const float length = glm::distance(start, clump);
    const glm::vec3 bend = (in_ball() * 0.5F + kUpwards * 0.35F) * length;
    const int steps = static_cast<int>(length / (0.6F * habit_.clump_radius)) + 2;
    for (int step = 1; step <= steps; ++step) {
      const float share = static_cast<float>(step) / static_cast<float>(steps);
      const glm::vec3 kink = in_ball() * (0.16F * length / static_cast<float>(steps));
      joints_.push_back({glm::mix(start, clump, share) + bend * (share * (1 - share)) + kink, last});
      last = joints_.size() - 1;
    }
    branch_ends_.push_back(last);
    for (; last != 0; last = joints_[last].parent) ++joints_[last].load;
  }

  // By Leonardo's rule, a limb has about the cross-section of all that it bears.
  void add_wood() {
    const float radius = habit_.trunk_radius;
    std::vector<Ring> rings;
    for (int ring = 0; ring <= 40; ++ring) {
      const float y = glm::mix(-2.5F * radius, habit_.fork_height, static_cast<float>(ring) / 40);
      const float sway = 0.25F * radius * std::sin(1.3F * (habit_.fork_height - y));
      rings.push_back({{sway, y, 0}, radius * (0.9F + 0.6F * std::exp(-0.7F * std::max(y, 0.0F) / radius))});
    }
    rings.push_back({kUpwards * (habit_.fork_height + 1.5F * radius), 0.1F * radius});
    tube(rings, 56, habit_.bark);
    for (size_t first = 1; const size_t last : branch_ends_) {
      const auto radius_at = [&](size_t joint) {
        return radius * std::sqrt(static_cast<float>(joints_[joint].load) / static_cast<float>(habit_.clumps));
      };
      rings.assign({{joints_[joints_[first].parent].place, radius_at(first)}});
      if (joints_[first].parent == 0)
        rings.insert(rings.begin(), {rings[0].center - kUpwards * radius, rings[0].radius});
      for (; first <= last; ++first) rings.push_back({joints_[first].place, radius_at(first)});
      tube(rings, rings[0].radius > 0.08F ? 14 : 4, habit_.bark);
    }
  }

  // Twigs fan out level, and their leaves turn to the light.
  void add_clump(glm::vec3 center) {
    constexpr int kTwigs = 11;
    constexpr int kLeaves = 21;
    const glm::vec3 outwards = glm::normalize(center - middle());
    const glm::vec3 color = varied(habit_.leaves, 0.18F) * glm::vec3(between(0.85F, 1.2F), 1, 1);
    const float radius = habit_.clump_radius * between(0.8F, 1.25F);
    for (int twig = 0; twig < kTwigs; ++twig) {
      const glm::vec3 heading = glm::normalize(in_ball()) * glm::vec3(1, 0.55F, 1) + 0.25F * outwards;
      const glm::vec3 sliver = glm::normalize(glm::cross(heading, in_ball())) * (0.012F * radius);
      polygon({center - sliver, center + sliver, center + heading * (0.8F * radius)}, habit_.bark);
      for (int leaf = 0; leaf < kLeaves; ++leaf) {
        const float share = std::sqrt(between(0.05F, 1));
        const glm::vec3 base = center + (heading * share + 0.24F * in_ball()) * (0.85F * radius);
        const glm::vec3 facing = glm::normalize(0.75F * kUpwards + 0.55F * outwards + 0.85F * in_ball());
        const glm::vec3 across = glm::normalize(glm::cross(heading + 1.2F * in_ball(), facing));
        const float length = habit_.leaf_length * between(0.75F, 1.25F);
        const glm::vec3 along = glm::cross(facing, across) * length;
        const glm::vec3 widest = base + 0.42F * along;
        const glm::vec3 half_width = across * (0.35F * length);
        polygon({base, widest + half_width, base + along, widest - half_width},
                varied(color, 0.2F) * glm::mix(0.8F, 1.15F, share));
      }
    }
  }

  Habit habit_;
  // The first is the fork. The rest come branch by branch.
  std::vector<Joint> joints_;
  std::vector<size_t> branch_ends_;
};

}  // namespace

Mesh broadleaf_mesh(int variant) { return LeafyPlant(kTrees.at(variant), variant + 200).mesh; }
Mesh bush_mesh(int variant) { return LeafyPlant(kBushes.at(variant), variant + 300).mesh; }

}  // namespace kiln
