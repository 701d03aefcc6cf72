// A village house with a tiled, gabled roof. Its ridge runs along x, and its door faces +z.

#include "import/built_in/modeller.h"

namespace kiln {
namespace {

struct Design {
  float length;
  float depth;
  int storeys;
  // The roof's rise over its run.
  float pitch;
  bool has_timber_frame;
  glm::vec3 plaster;
  glm::vec3 tiles;
  glm::vec3 shutters;
};

constexpr auto kDesigns = std::to_array<Design>({
    {10, 7, 2, 0.80F, false, {0.72F, 0.68F, 0.58F}, {0.30F, 0.135F, 0.09F}, {0.07F, 0.15F, 0.1F}},
    {9, 6, 1, 0.95F, true, {0.74F, 0.71F, 0.64F}, {0.25F, 0.125F, 0.088F}, {0.22F, 0.07F, 0.052F}},
    {12, 7, 1, 0.75F, false, {0.66F, 0.52F, 0.31F}, {0.125F, 0.122F, 0.13F}, {0.12F, 0.065F, 0.035F}},
    {8.5F, 6.5F, 2, 0.90F, true, {0.70F, 0.62F, 0.48F}, {0.34F, 0.175F, 0.11F}, {0.08F, 0.14F, 0.22F}},
});
constexpr float kStorey = 2.6F;
constexpr float kFloor = 0.5F;
constexpr Paint kTimber{{0.085F, 0.058F, 0.04F}, Finish::kBoards};
constexpr Paint kStone{{0.27F, 0.25F, 0.215F}, Finish::kStone};
constexpr Paint kWhite{{0.74F, 0.72F, 0.66F}};
constexpr Paint kZinc{{0.13F, 0.135F, 0.14F}};
constexpr Paint kGlass{{0.010F, 0.012F, 0.014F}, Finish::kGlass};
constexpr Paint kCurtain{{0.26F, 0.25F, 0.22F}, Finish::kGlass};

class House : public Modeller {
 public:
  House(int variant, ModelDetail detail)
      : Modeller(variant + 600, detail),
        design_(kDesigns.at(variant)),
        eaves_(kFloor + kStorey * static_cast<float>(design_.storeys)),
        ridge_(eaves_ + design_.pitch * design_.depth / 2) {
    for (const float sign : {1.0F, -1.0F}) {
      face({0, 0, sign}, design_.depth / 2);
      add_wall(design_.length / 2, sign > 0);
      add_roof();
      face({sign, 0, 0}, design_.length / 2);
      add_wall(design_.depth / 2, false);
      add_gable();
    }
    face({0, 0, 1}, 0);
    const float x = design_.length * 0.24F;
    block({x - 0.4F, eaves_, -1.1F}, {x + 0.4F, ridge_ + 0.7F, -0.45F}, plaster() * 0.7F);
    block({x - 0.48F, ridge_ + 0.7F, -1.18F}, {x + 0.48F, ridge_ + 0.82F, -0.37F}, kStone);
    block({x - 0.15F, ridge_ + 0.82F, -0.92F}, {x + 0.15F, ridge_ + 1.15F, -0.62F}, tiles());
    const float end = design_.length / 2 + 0.5F;
    tube(std::array<Ring, 2>{{{{-end, ridge_ + 0.16F, 0}, 0.14F}, {{end, ridge_ + 0.16F, 0}, 0.14F}}}, 8, tiles());
    face({0, 0, 1}, design_.depth / 2);
    if (design_.storeys == 1) {
      for (const float side : {-0.22F, 0.22F}) add_dormer(side * design_.length);
    }
    face({-1, 0, 0}, design_.length / 2);
    add_woodshed();
  }

 private:
  Paint plaster() const { return {design_.plaster, Finish::kPlaster}; }
  Paint tiles() const { return {design_.tiles, Finish::kPlaster}; }

  // Later places are measured from the foot of this wall's middle: to the right, up and out.
  void face(glm::vec3 outwards, float distance) {
    axes_ = {glm::cross(kUpwards, outwards), kUpwards, outwards};
    foot_ = outwards * distance;
  }
  glm::vec3 at(glm::vec3 place) const { return foot_ + axes_ * place; }

  void block(glm::vec3 low, glm::vec3 high, Paint color) {
    const glm::vec3 size = high - low;
    box(at(low), {axes_[0] * size.x, axes_[1] * size.y, axes_[2] * size.z}, color);
  }

  // Flat on the wall, between two places.
  void beam(glm::vec2 from, glm::vec2 to, float width) {
    const glm::vec2 across = glm::normalize(glm::vec2(from.y - to.y, to.x - from.x)) * width;
    box(at({from - across / 2.0F, 0}), axes_ * glm::mat3({to - from, 0}, {across, 0}, {0, 0, 0.03F}), kTimber);
  }

  void pipe(glm::vec3 from, glm::vec3 to, float radius, Paint paint) {
    tube(std::array<Ring, 2>{{{at(from), radius}, {at(to), radius}}}, 6, paint);
  }

  void add_wall(float half, bool has_door) {
    // The plaster is darker where rain splashes it.
    for (const float y : {0.0F, 1.5F, eaves_}) {
      for (const float x : {-half, half}) vertex(at({x, y, 0}), axes_[2], plaster() * (y > 0 ? 1.0F : 0.6F));
    }
    join_grid(3, 2);
    add_footing(half);
    if (!design_.has_timber_frame) add_quoins(half);
    const auto bays = static_cast<int>(2 * half / 2.7F);
    const float bay = 2 * half / static_cast<float>(bays);
    for (int storey = 0; storey < design_.storeys; ++storey) {
      const float floor = kFloor + kStorey * static_cast<float>(storey);
      for (int index = 0; index < bays; ++index) {
        const float x = bay * (static_cast<float>(index) + 0.5F) - half;
        if (has_door && storey == 0 && index == bays / 2) {
          add_door(x);
        } else {
          add_window({x, floor + 1.4F, 0});
          if (unit() < 0.6F) aside([&] { add_flower_box({x, floor + 0.72F, 0.2F}); });
        }
      }
    }
    if (design_.has_timber_frame) add_timber_frame(half, bays);
  }

  // Only the top storey has one.
  void add_timber_frame(float half, int bays) {
    const float floor = eaves_ - kStorey;
    for (const float y : {floor, eaves_ - 0.2F}) block({-half, y, 0}, {half, y + 0.2F, 0.035F}, kTimber);
    for (int post = 0; post <= bays; ++post) {
      const float x = glm::clamp(2 * half * share_of(post, bays) - half, 0.06F - half, half - 0.06F);
      block({x - 0.1F, floor, 0}, {x + 0.1F, eaves_, 0.04F}, kTimber);
      for (const float side : {-1.0F, 1.0F}) {
        if (std::abs(x + side) > half) continue;
        beam({x, floor + 0.8F}, {x + side * 0.7F, floor + 0.1F}, 0.13F);
        beam({x, eaves_ - 0.65F}, {x + side * 0.5F, eaves_ - 0.1F}, 0.13F);
      }
    }
  }

  // The stones at the corners are long and short by turns.
  void add_quoins(float half) {
    constexpr float kCourse = 0.325F;
    for (int course = 0; course < 8 * design_.storeys; ++course) {
      const float y = kFloor + kCourse * static_cast<float>(course);
      const float length = 0.36F + 0.1F * alternate(course) * (axes_[2].x == 0 ? 1.0F : -1.0F);
      for (const float left : {-half - 0.02F, half + 0.02F - length})
        block({left, y + 0.015F, 0}, {left + length, y + kCourse, 0.025F}, varied(kStone * 1.4F, 0.2F));
    }
  }

  // Courses of stone, which go deep enough for a slope.
  void add_footing(float half) {
    constexpr int kCourses = 8;
    constexpr float kCourse = 0.3F;
    block({-half, kFloor - kCourses * kCourse, -0.2F}, {half, kFloor - 0.01F, 0.02F}, kStone * 0.5F);
    for (int course = 0; course < kCourses; ++course) {
      const float top = kFloor - kCourse * static_cast<float>(course);
      for (float x = -half - 0.04F; x < half;) {
        const float end = std::min(x + between(0.35F, 0.8F), half + 0.04F);
        const float proud = between(0.05F, 0.09F);
        block({x, top - kCourse + 0.025F, 0}, {end - 0.025F, top, proud}, varied(kStone, 0.3F));
        x = end;
      }
    }
  }

  void add_window(glm::vec3 middle) {
    const auto part = [&](glm::vec2 offset, glm::vec3 half, Paint color) {
      const glm::vec3 center = middle + glm::vec3(offset, 0);
      block(center - half, center + half, color);
    };
    part({0, 0}, {0.42F, 0.56F, 0.015F}, kGlass);
    for (const float side : {-1.0F, 1.0F}) {
      const float drawn = between(0.04F, 0.12F);
      part({side * (0.42F - drawn), 0}, {drawn, 0.56F, 0.018F}, kCurtain);
      part({side * 0.44F, 0}, {0.04F, 0.6F, 0.06F}, kWhite);
      part({0, side * 0.19F}, {0.42F, 0.014F, 0.03F}, kWhite);
      for (const float board : {0.57F, 0.71F, 0.85F})
        part({side * board, 0}, {0.066F, 0.6F, 0.045F}, varied({design_.shutters}, 0.15F));
      for (const float y : {-0.38F, 0.38F}) part({side * 0.71F, y}, {0.2F, 0.035F, 0.06F}, {design_.shutters * 0.7F});
    }
    part({0, 0}, {0.025F, 0.56F, 0.04F}, kWhite);
    part({0, 0.6F}, {0.48F, 0.045F, 0.065F}, kWhite);
    part({0, -0.62F}, {0.56F, 0.045F, 0.13F}, kStone * 1.4F);
  }

  // Geraniums spill over it.
  void add_flower_box(glm::vec3 top) {
    block(top - glm::vec3(0.5F, 0.17F, 0.18F), top + glm::vec3(0.5F, 0, 0.06F), kTimber * 1.5F);
    const Paint petals{{0.6F, 0.025F, between(0.015F, 0.16F)}};
    const float size = is_fine ? 0.035F : 0.08F;
    for (int count = is_fine ? 400 : 70; count > 0; --count) {
      const glm::vec3 offset = in_ball() * glm::vec3(0.14F, 0.2F, 0.17F);
      const glm::vec3 place = at(top + offset + glm::vec3(between(-0.42F, 0.42F), 0.04F, 0.03F));
      const glm::vec3 along = glm::normalize(in_ball()) * size;
      const glm::vec3 across = glm::normalize(glm::cross(along, in_ball())) * size;
      const bool is_petal = unit() < 0.25F + 2 * offset.y;
      polygon({place - along, place + across, place + along, place - across},
              varied(is_petal ? petals : Paint{{0.05F, 0.11F, 0.025F}, Finish::kLeaf}, 0.3F));
    }
  }

  void add_door(float x) {
    block({x - 0.64F, kFloor, 0}, {x + 0.64F, kFloor + 2.15F, 0.05F}, kStone * 1.4F);
    for (const float left : {-0.5F, -0.3F, -0.1F, 0.1F, 0.3F})
      block({x + left, kFloor, 0}, {x + left + 0.19F, kFloor + 2, 0.07F}, varied(kTimber * 1.8F, 0.2F));
    for (const float step : {0.0F, 1.0F, 2.0F})
      block({x - 0.85F, -1.5F, 0}, {x + 0.85F, kFloor - 0.18F * step, 0.5F + 0.3F * step}, varied(kStone, 0.15F));
    // A low house has its eaves for a porch.
    if (design_.storeys == 1) return;
    add_tiles({x - 1, kFloor + 2.5F, 0}, 2, {0, -0.35F, 0.9F});
    for (const float side : {-0.8F, 0.8F})
      pipe({x + side, kFloor + 1.55F, 0}, {x + side, kFloor + 2.22F, 0.7F}, 0.045F, kTimber);
  }

  // A window in the roof, under a flatter roof of its own.
  void add_dormer(float x) {
    constexpr float kSetBack = 0.35F;
    constexpr float kHeight = 1.25F;
    constexpr float kPitch = 0.28F;
    const float foot = eaves_ + design_.pitch * kSetBack;
    const float run = kHeight / (design_.pitch - kPitch);
    const glm::vec3 back(0, foot + kHeight + kPitch * run, -kSetBack - run);
    block({x - 0.8F, foot, -kSetBack - 0.1F}, {x + 0.8F, foot + kHeight, -kSetBack}, kTimber * 2.0F);
    for (const float side : {x - 0.8F, x + 0.8F}) {
      polygon({at({side, foot, -kSetBack}), at({side, foot + kHeight, -kSetBack}), at({side, back.y, back.z})},
              kTimber * 2.0F);
    }
    block({x - 0.62F, foot + 0.38F, -kSetBack}, {x + 0.62F, foot + 1.12F, 0.02F - kSetBack}, kWhite);
    for (const float left : {x - 0.56F, x - 0.17F, x + 0.22F})
      block({left, foot + 0.44F, -kSetBack}, {left + 0.34F, foot + 1.06F, 0.025F - kSetBack}, kGlass);
    add_tiles({x - 1, back.y, back.z}, 2, glm::vec3(0, -kPitch, 1) * (run + 0.3F));
  }

  // A lean-to, with logs stacked under it.
  void add_woodshed() {
    const float half = design_.depth / 2 - 0.4F;
    add_tiles({-half, 2.85F, 0}, 2 * half, {0, -0.75F, 2.3F});
    for (const float x : {0.2F - half, 0.0F, half - 0.2F})
      block({x - 0.07F, -1.9F, 1.9F}, {x + 0.07F, 2.22F, 2.04F}, kTimber * 1.5F);
    block({0.3F - half, -1.9F, 1.35F}, {-0.1F, 0.1F, 1.9F}, kStone);
    constexpr float kLog = 0.17F;
    for (int row = 0; row < 8; ++row) {
      for (int column = 0; kLog * static_cast<float>(column + 4) < half; ++column) {
        const glm::vec2 place = glm::vec2(0.42F - half + 0.04F * alternate(row), 0.17F) +
                                glm::vec2(column, row) * glm::vec2(kLog, 0.87F * kLog);
        const float radius = kLog * between(0.42F, 0.56F);
        const float end = between(1.8F, 1.92F);
        pipe({place, 1.35F}, {place, end}, radius, kTimber * 1.5F);
        const Paint sawn = varied({{0.36F, 0.24F, 0.12F}}, 0.35F);
        for (int corner = 0; corner < 6; ++corner) {
          const glm::vec3 turn = level_direction(kFullTurn * share_of(corner, 6)) * radius;
          vertex(at({place + glm::vec2(turn.x, turn.z), end}), axes_[2], sawn);
        }
        join_fan(6);
      }
    }
  }

  // It is boarded upright.
  void add_gable() {
    const float half = design_.depth / 2;
    constexpr int kBoards = 28;
    for (int board = 0; board < kBoards; ++board) {
      const glm::vec2 x = (glm::vec2(board, board + 1) * (2.0F / kBoards) - 1.0F) * half;
      const glm::vec2 top = ridge_ - design_.pitch * glm::abs(x);
      const float out = board % 2 == 0 ? 0.045F : 0.06F;
      polygon(
          {at({x.x, eaves_ - 0.1F, out}), at({x.y, eaves_ - 0.1F, out}), at({x.y, top.y, out}), at({x.x, top.x, out})},
          varied(kTimber * 2.0F, 0.25F));
    }
    polygon({at({-half, eaves_, 0}), at({half, eaves_, 0}), at({0, ridge_, 0})}, kTimber);
    add_window({0, eaves_ + 0.9F, 0.06F});
    for (const float side : {-1.0F, 0.0F, 1.0F}) {
      const float purlin = side == 0 ? ridge_ - 0.1F : eaves_ - 0.1F;
      block({side * half - 0.1F, purlin - 0.2F, 0}, {side * half + 0.1F, purlin, 0.48F}, kTimber);
    }
  }

  void add_roof() {
    constexpr float kOverhang = 0.6F;
    const float half = design_.length / 2 + 0.5F;
    const float run = design_.depth / 2 + kOverhang;
    add_tiles({-half, ridge_, -design_.depth / 2}, 2 * half, {0, -design_.pitch * run, run});
    const glm::vec3 gutter(half, eaves_ - design_.pitch * kOverhang + 0.03F, kOverhang + 0.07F);
    pipe(gutter * glm::vec3(-1, 1, 1), gutter, 0.07F, kZinc);
    const glm::vec3 elbow(half - 0.7F, gutter.y - 0.5F, 0.14F);
    pipe({elbow.x, gutter.y, gutter.z}, elbow, 0.04F, kZinc);
    pipe(elbow, {elbow.x, -1.9F, elbow.z}, 0.04F, kZinc);
  }

  // A slope of roof, from its top left corner.
  void add_tiles(glm::vec3 top_left, float width, glm::vec3 fall) {
    const glm::vec3 corner = at(top_left);
    const glm::vec3 down = axes_ * fall;
    box(corner, {axes_[0] * width, kUpwards * 0.16F, down}, kTimber);
    const glm::ivec2 count(width / 0.24F, glm::length(down) / 0.3F);
    const glm::vec3 across = axes_[0] * (width / static_cast<float>(count.x));
    const glm::vec3 step = down / static_cast<float>(count.y);
    for (int column = 0; column < count.x; ++column) {
      float weathering = 1;
      for (int row = 0; row < count.y; ++row) {
        weathering = glm::mix(weathering, between(0.5F, 1.4F), 0.3F);
        const glm::vec3 top =
            corner + kUpwards * 0.17F + across * static_cast<float>(column) + step * static_cast<float>(row);
        const glm::vec3 bottom = top + step * 1.15F + kUpwards * between(0.04F, 0.06F);
        const glm::vec3 crest = across * 0.5F + kUpwards * 0.04F;
        // Where it has darkened most, moss grows.
        const glm::vec3 moss =
            glm::mix(glm::vec3(0.78F, 1, 0.92F), glm::vec3(1), glm::smoothstep(0.65F, 0.9F, weathering));
        const Paint color = varied(tiles(), 0.22F) * (moss * weathering);
        polygon({top, bottom, bottom + crest, top + crest}, color);
        polygon({top + crest, bottom + crest, bottom + across, top + across}, color);
      }
    }
  }

  Design design_;
  float eaves_;
  float ridge_;
  glm::mat3 axes_{1};
  glm::vec3 foot_{0};
};

}  // namespace

Mesh house_mesh(int variant, ModelDetail detail) { return House(variant, detail).mesh; }

}  // namespace kiln
