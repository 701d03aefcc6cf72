// A tuft of meadow grass, about a metre across, with a few flowers or seed heads.

#include "import/built_in/modeller.h"

namespace kiln {
namespace {

struct Habit {
  float height;
  // The share of the blades that have dried.
  float dry;
  int stalks;
  bool has_flowers;
  Paint heads;
};

constexpr Paint kGreen{{0.11F, 0.17F, 0.048F}, Finish::kLeaf};
constexpr Paint kStraw{{0.33F, 0.275F, 0.125F}, Finish::kNeedles};
constexpr auto kHabits = std::to_array<Habit>({
    {0.36F, 0.06F, 0, false, kStraw},
    {0.50F, 0.20F, 16, false, kStraw},
    {0.38F, 0.08F, 4, true, {{0.85F, 0.62F, 0.03F}}},
    {0.42F, 0.12F, 3, true, {{0.85F, 0.85F, 0.78F}}},
});

// It starts upright and arches outwards. Returns its tip.
glm::vec3 add_blade(Modeller& tuft, glm::vec3 root, glm::vec3 outwards, glm::vec2 size, float arch, Paint color) {
  const int joints = tuft.is_fine ? 6 : 3;
  const glm::vec3 across = glm::normalize(glm::cross(outwards, kUpwards) + 0.6F * tuft.in_ball());
  glm::vec3 place = root;
  for (int joint = 0; joint < joints; ++joint) {
    const float share = share_of(joint, joints - 1);
    const float angle = arch * (0.2F + share * share);
    const glm::vec3 heading = kUpwards * std::cos(angle) + outwards * std::sin(angle);
    if (joint > 0) place += heading * (size.y * share_of(1, joints - 1));
    const glm::vec3 half_width = across * (size.x * (0.53F - 0.5F * share * share));
    const Paint shade = color * glm::mix(glm::vec3(0.6F, 0.7F, 0.7F), glm::vec3(1.35F, 1.2F, 1.1F), share);
    for (const float side : {-1.0F, 1.0F}) tuft.vertex(place + side * half_width, glm::cross(across, heading), shade);
  }
  tuft.join_grid(joints, 2);
  return place;
}

void add_head(Modeller& tuft, glm::vec3 center, const Habit& habit) {
  const glm::vec3 facing = glm::normalize(kUpwards + 0.7F * tuft.in_ball());
  for (int petal = 0; petal < 6; ++petal) {
    const glm::vec3 across = glm::cross(facing, level_direction(kFullTurn * static_cast<float>(petal) / 6));
    const glm::vec3 along = habit.has_flowers ? glm::cross(across, facing) * 0.024F + facing * 0.008F
                                              : facing * 0.05F + glm::cross(across, facing) * 0.01F;
    const glm::vec3 base = center + facing * (habit.has_flowers ? 0 : 0.012F * static_cast<float>(petal - 1));
    const glm::vec3 half_width = across * (habit.has_flowers ? 0.009F : 0.004F);
    tuft.polygon({base, base + 0.6F * along - half_width, base + along, base + 0.6F * along + half_width}, habit.heads);
  }
}

}  // namespace

Mesh grass_mesh(int variant, ModelDetail detail) {
  const Habit& habit = kHabits.at(variant);
  Modeller tuft(variant + 400, detail);
  for (int shoot = 0; shoot < 36; ++shoot) {
    const float out = std::sqrt(static_cast<float>(shoot) / 36);
    const glm::vec3 root = level_direction(kGoldenAngle * static_cast<float>(shoot)) * (0.45F * out) - 0.04F * kUpwards;
    const float height = tuft.between(0.7F, 1.3F) * habit.height * (1.15F - 0.45F * out);
    const Paint green = tuft.varied(kGreen, 0.2F);
    for (int blade = 0; blade < 13; ++blade) {
      const glm::vec3 outwards = level_direction(tuft.between(0, kFullTurn));
      const glm::vec2 size{tuft.between(0.006F, 0.012F), tuft.between(0.6F, 1.25F) * height};
      const float arch = tuft.between(0.3F, 1.7F);
      const Paint color = tuft.unit() < habit.dry ? kStraw : green;
      add_blade(tuft, root + outwards * 0.03F, outwards, size, arch, tuft.varied(color, 0.15F));
    }
    if (shoot % 2 != 0 || shoot / 2 >= habit.stalks) continue;
    const glm::vec3 outwards = level_direction(tuft.between(0, kFullTurn));
    const Paint color = habit.has_flowers ? green : kStraw;
    add_head(tuft, add_blade(tuft, root, outwards, {0.005F, 1.3F * height}, 0.55F, color), habit);
  }
  return std::move(tuft.mesh);
}

}  // namespace kiln
