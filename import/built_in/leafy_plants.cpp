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
  // How steeply its twigs hang.
  float droop;
  glm::vec3 leaves;
  Paint bark;
};

constexpr Paint kBrownBark{{0.14F, 0.122F, 0.1F}, Finish::kBark};
constexpr Paint kGreyBark{{0.16F, 0.152F, 0.135F}, Finish::kBark};
constexpr Paint kBirchBark{{0.62F, 0.6F, 0.54F}, Finish::kBirchBark};
// An oak, a lime, a maple and a birch.
constexpr auto kTrees = std::to_array<Habit>({
    {2.4F, 0.38F, 7.2F, {5.6F, 5.0F}, 200, 0.95F, 0.140F, 0.00F, {0.085F, 0.135F, 0.038F}, kBrownBark},
    {2.6F, 0.32F, 8.8F, {4.5F, 6.8F}, 200, 0.92F, 0.140F, 0.20F, {0.096F, 0.152F, 0.040F}, kGreyBark},
    {1.9F, 0.26F, 5.8F, {4.3F, 4.5F}, 160, 0.85F, 0.135F, -0.1F, {0.076F, 0.126F, 0.042F}, kBrownBark},
    {3.0F, 0.17F, 8.8F, {2.9F, 6.4F}, 140, 0.85F, 0.100F, 0.95F, {0.118F, 0.168F, 0.044F}, kBirchBark},
});
constexpr auto kBushes = std::to_array<Habit>({
    {0.05F, 0.04F, 0.60F, {1.00F, 0.90F}, 40, 0.36F, 0.052F, 0.0F, {0.072F, 0.120F, 0.038F}, kBrownBark},
    {0.05F, 0.04F, 0.90F, {0.90F, 1.20F}, 44, 0.40F, 0.058F, -0.3F, {0.092F, 0.142F, 0.040F}, kBrownBark},
    {0.05F, 0.03F, 0.35F, {1.15F, 0.60F}, 38, 0.32F, 0.046F, 0.1F, {0.074F, 0.108F, 0.046F}, kBrownBark},
    {0.05F, 0.03F, 0.50F, {0.80F, 0.75F}, 30, 0.34F, 0.048F, -0.6F, {0.115F, 0.148F, 0.044F}, kGreyBark},
});

class LeafyPlant : public Modeller {
 public:
  LeafyPlant(const Habit& habit, int seed, ModelDetail detail)
      : Modeller(seed, detail), habit_(habit), joints_{{kUpwards * habit.fork_height}} {
    std::vector<glm::vec3> clumps = choose_clumps();
    // The farthest come first, and so make the main limbs.
    std::ranges::stable_sort(clumps, std::greater(),
                             [&](glm::vec3 clump) { return glm::distance(clump, joints_[0].place); });
    // But the trunk goes on to the top.
    grow_to(middle() + kUpwards * (0.8F * habit_.crown_radii.y), 0.25F);
    for (const glm::vec3 clump : clumps) grow_to(clump, 1);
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
    std::array<glm::vec3, 11> lobes{};
    for (glm::vec3& lobe : lobes) lobe = glm::normalize(in_ball());
    const glm::vec3 radii(habit_.crown_radii.x, habit_.crown_radii.y, habit_.crown_radii.x);
    std::vector<glm::vec3> clumps;
    for (float room = 1.3F * habit_.clump_radius; std::ssize(clumps) < habit_.clumps; room *= 0.9995F) {
      const glm::vec3 way = glm::normalize(in_ball());
      float bulge = 0;
      for (const glm::vec3 lobe : lobes) bulge = std::max(bulge, glm::dot(lobe, way));
      const glm::vec3 clump =
          middle() + way * radii * (0.68F + 0.4F * std::pow(bulge, 6.0F)) * std::sqrt(between(0.25F, 1));
      const auto is_near = [&](glm::vec3 other) { return glm::distance(other, clump) < room; };
      if (clump.y > habit_.fork_height + 0.5F * habit_.clump_radius && std::ranges::none_of(clumps, is_near))
        clumps.push_back(clump);
    }
    return clumps;
  }

  // A branch leaves from wherever is near, but not much farther from the fork than its clump is.
  void grow_to(glm::vec3 clump, float crookedness) {
    const auto cost = [&](const Joint& joint) {
      return glm::distance(joint.place, clump) + 0.72F * glm::distance(joint.place, joints_[0].place);
    };
    size_t last = std::ranges::min_element(joints_, {}, cost) - joints_.begin();
    const glm::vec3 start = joints_[last].place;
    const float length = glm::distance(start, clump);
    const glm::vec3 bend = (in_ball() * 0.5F + kUpwards * 0.3F) * (crookedness * length);
    const int steps = static_cast<int>(length / (0.6F * habit_.clump_radius)) + 2;
    for (int step = 1; step <= steps; ++step) {
      const float share = share_of(step, steps);
      const glm::vec3 kink = in_ball() * (0.24F * std::sqrt(crookedness) * length / static_cast<float>(steps));
      joints_.push_back({glm::mix(start, clump, share) + bend * (share * (1 - share)) + kink, last});
      last = joints_.size() - 1;
    }
    branch_ends_.push_back(last);
    for (; last != 0; last = joints_[last].parent) ++joints_[last].load;
  }

  // By Leonardo's rule, a limb has about the cross-section of all that it bears.
  void add_wood() {
    std::vector<Ring> rings = trunk();
    for (size_t first = 1; const size_t last : branch_ends_) {
      const auto radius_at = [&](size_t joint) {
        return 0.9F * habit_.trunk_radius * std::pow(share_of(joints_[joint].load, habit_.clumps + 1), 0.49F);
      };
      const bool is_trunk = first == 1;
      if (!is_trunk) rings.assign({{joints_[joints_[first].parent].place, radius_at(first)}});
      if (!is_trunk && joints_[first].parent == 0)
        rings.insert(rings.begin(), {rings[0].center - kUpwards * habit_.trunk_radius, rings[0].radius});
      for (; first <= last; ++first) rings.push_back({joints_[first].place, radius_at(first)});
      const bool is_limb = rings[0].radius > 0.035F;
      const int sides = is_trunk ? 10 : 3 + (is_limb ? 1 : 0);
      // Even a birch's young wood is dark.
      tube(rings, is_fine && is_limb ? 4 * sides : sides, is_limb ? habit_.bark : kBrownBark * 0.7F);
    }
    stain_foot(glm::vec3(0.095F, 0.115F, 0.06F) / habit_.bark.color, 3.5F * habit_.trunk_radius);
  }

  std::vector<Ring> trunk() const {
    const float radius = habit_.trunk_radius;
    const int count = is_fine ? 30 : 7;
    std::vector<Ring> rings;
    for (int ring = 0; ring <= count; ++ring) {
      const float y = glm::mix(-2.5F * radius, habit_.fork_height, share_of(ring, count));
      const float sway = 0.3F * radius * std::sin(1.3F * (habit_.fork_height - y));
      const float flare = std::exp(-0.9F * std::max(y / radius, -0.3F));
      rings.push_back({{sway, y, 0}, radius * (0.9F + 0.6F * flare), 0.025F + 0.2F * flare});
    }
    return rings;
  }

  // Twigs fan out level, and each bears a flat spray of sprigs.
  void add_clump(glm::vec3 center) {
    constexpr int kTwigs = 8;
    constexpr int kSprigs = 5;
    const glm::vec3 outwards = glm::normalize(center - middle());
    const Paint green = varied({habit_.leaves, Finish::kLeaf}, 0.18F);
    const Paint paint = green * glm::vec3(between(0.85F, 1.2F), 1, 1);
    const float radius = habit_.clump_radius * between(0.7F, 1.3F);
    for (int twig = 0; twig < kTwigs; ++twig) {
      const glm::vec3 heading = glm::normalize(in_ball()) * glm::vec3(1, 0.68F, 1) + 0.3F * outwards;
      const glm::vec3 facing = glm::normalize(kUpwards + 0.8F * outwards + 0.4F * in_ball());
      const glm::vec3 sideways = glm::normalize(glm::cross(heading, facing));
      aside([&] { add_stalk(center, heading * (0.7F * radius), 0.011F * radius); });
      for (int sprig = 0; sprig < kSprigs; ++sprig) {
        const float share = share_of(sprig + 1, kSprigs);
        const glm::vec3 way = heading + sideways * (alternate(sprig) * (1.3F - share)) + 0.35F * in_ball();
        const glm::vec3 stem = glm::normalize(glm::normalize(way) - habit_.droop * kUpwards) * (0.55F * radius);
        aside([&] {
          add_sprig(center + heading * (0.65F * radius * share), stem, facing, paint * glm::mix(0.85F, 1.15F, share));
        });
      }
    }
  }

  void add_stalk(glm::vec3 root, glm::vec3 stalk, float half_width) {
    if (!is_fine) return;
    const glm::vec3 across = glm::normalize(glm::cross(stalk, in_ball())) * half_width;
    polygon({root - across, root + across, root + stalk}, {0.6F * kBrownBark.color});
  }

  // Fewer leaves are larger, and cover as much.
  void add_sprig(glm::vec3 root, glm::vec3 stem, glm::vec3 facing, Paint paint) {
    constexpr int kLeaves = 12;
    const int leaves = is_fine ? kLeaves : 2;
    const glm::vec3 heading = glm::normalize(stem);
    const glm::vec3 sideways = glm::cross(heading, facing);
    add_stalk(root, stem, 0.03F * habit_.leaf_length);
    for (int leaf = 0; leaf < leaves; ++leaf) {
      const float share = share_of(leaf + 1, leaves + 1);
      const glm::vec3 way = 0.7F * heading + sideways * (alternate(leaf) * (1.3F - share)) + 0.45F * in_ball();
      const float length = habit_.leaf_length * between(0.7F, 1.25F) * std::sqrt(share_of(kLeaves, leaves));
      const glm::vec3 along = glm::normalize(way - 0.2F * kUpwards);
      const glm::vec3 across = glm::normalize(glm::cross(along, facing + 0.8F * in_ball()));
      add_leaf(root + stem * share, along * length, across, varied(paint, 0.2F));
    }
  }

  // It is folded along its midrib. A bush is seen from nearer, so its leaves are rounder.
  void add_leaf(glm::vec3 base, glm::vec3 along, glm::vec3 across, Paint paint) {
    static constexpr auto kKite = std::to_array<glm::vec2>({{0, 0}, {0.38F, 0.42F}, {0, 1}, {-0.38F, 0.42F}});
    static constexpr auto kOval =
        std::to_array<glm::vec2>({{0, 0}, {0.27F, 0.25F}, {0.26F, 0.64F}, {0, 1}, {-0.26F, 0.64F}, {-0.27F, 0.25F}});
    using Outline = std::span<const glm::vec2>;
    const Outline outline = is_fine && habit_.crown_height < 2 ? Outline(kOval) : Outline(kKite);
    const float length = glm::length(along);
    const glm::vec3 normal = glm::cross(across, along) / length;
    for (const glm::vec2 corner : outline) {
      vertex(base + along * corner.y + (across * corner.x + normal * (0.35F * std::abs(corner.x))) * length,
             normal - across * corner.x, paint);
    }
    join_fan(outline.size());
  }

  Habit habit_;
  // The first is the fork. The rest come branch by branch.
  std::vector<Joint> joints_;
  std::vector<size_t> branch_ends_;
};

}  // namespace

Mesh broadleaf_mesh(int variant, ModelDetail detail) {
  return LeafyPlant(kTrees.at(variant), variant + 200, detail).mesh;
}

Mesh bush_mesh(int variant, ModelDetail detail) { return LeafyPlant(kBushes.at(variant), variant + 300, detail).mesh; }

}  // namespace kiln
