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
    {10, 7, 2, 0.80F, false, {0.72F, 0.68F, 0.58F}, {0.26F, 0.095F, 0.055F}, {0.045F, 0.12F, 0.07F}},
    {9, 6, 1, 0.95F, true, {0.74F, 0.71F, 0.64F}, {0.22F, 0.085F, 0.050F}, {0.22F, 0.045F, 0.03F}},
    {12, 7, 1, 0.75F, false, {0.66F, 0.52F, 0.31F}, {0.095F, 0.095F, 0.105F}, {0.12F, 0.065F, 0.035F}},
    {8.5F, 6.5F, 2, 0.90F, true, {0.70F, 0.62F, 0.48F}, {0.30F, 0.130F, 0.075F}, {0.08F, 0.14F, 0.22F}},
});
constexpr float kStorey = 2.6F;
constexpr float kFloor = 0.5F;
constexpr glm::vec3 kTimber{0.075F, 0.045F, 0.026F};
constexpr glm::vec3 kStone{0.27F, 0.25F, 0.22F};
constexpr glm::vec3 kPaint{0.78F, 0.76F, 0.70F};
constexpr glm::vec3 kGlass{0.015F, 0.022F, 0.03F};

class House : public Modeller {
 public:
  explicit House(int variant)
      : Modeller(variant + 600),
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
    block({x - 0.4F, eaves_, -1.1F}, {x + 0.4F, ridge_ + 0.7F, -0.45F}, design_.plaster * 0.7F);
    block({x - 0.48F, ridge_ + 0.7F, -1.18F}, {x + 0.48F, ridge_ + 0.82F, -0.37F}, kStone);
    block({x - 0.15F, ridge_ + 0.82F, -0.92F}, {x + 0.15F, ridge_ + 1.15F, -0.62F}, design_.tiles);
    const float end = design_.length / 2 + 0.5F;
    tube(std::array<Ring, 2>{{{{-end, ridge_ + 0.16F, 0}, 0.14F}, {{end, ridge_ + 0.16F, 0}, 0.14F}}}, 8,
         design_.tiles);
  }

 private:
  // Later places are measured from the foot of this wall's middle: to the right, up and out.
  void face(glm::vec3 outwards, float distance) {
    axes_ = {glm::cross(kUpwards, outwards), kUpwards, outwards};
    foot_ = outwards * distance;
  }
  glm::vec3 at(glm::vec3 place) const { return foot_ + axes_ * place; }

  void block(glm::vec3 low, glm::vec3 high, glm::vec3 color) {
    const glm::vec3 size = high - low;
    box(at(low), {axes_[0] * size.x, axes_[1] * size.y, axes_[2] * size.z}, color);
  }

  void add_wall(float half, bool has_door) {
    // The plaster is mottled, and darker where rain splashes it.
    constexpr int kPatches = 12;
    for (int row = 0; row <= kPatches; ++row) {
      for (int column = 0; column <= kPatches; ++column) {
        const glm::vec2 place =
            glm::mix(glm::vec2(-half, 0), glm::vec2(half, eaves_), glm::vec2(column, row) / float{kPatches});
        vertex(at({place, 0}), axes_[2], varied(design_.plaster, 0.05F) * std::min(0.62F + 0.25F * place.y, 1.0F));
      }
    }
    join_grid(kPatches + 1, kPatches + 1);
    add_footing(half);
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
        }
      }
      if (!design_.has_timber_frame || storey + 1 < design_.storeys) continue;
      for (const float y : {floor, floor + kStorey - 0.2F}) block({-half, y, 0}, {half, y + 0.2F, 0.035F}, kTimber);
      for (int post = 0; post <= bays; ++post) {
        const float x = glm::clamp(bay * static_cast<float>(post) - half, 0.06F - half, half - 0.06F);
        block({x - 0.1F, floor, 0}, {x + 0.1F, floor + kStorey, 0.04F}, kTimber);
      }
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
    const auto part = [&](glm::vec2 offset, glm::vec3 half, glm::vec3 color) {
      const glm::vec3 center = middle + glm::vec3(offset, 0);
      block(center - half, center + half, color);
    };
    part({0, 0}, {0.42F, 0.56F, 0.015F}, kGlass);
    for (const float side : {-1.0F, 1.0F}) {
      part({side * 0.44F, 0}, {0.04F, 0.6F, 0.06F}, kPaint);
      part({0, side * 0.19F}, {0.42F, 0.014F, 0.03F}, kPaint);
      for (const float board : {0.57F, 0.71F, 0.85F})
        part({side * board, 0}, {0.066F, 0.6F, 0.045F}, varied(design_.shutters, 0.15F));
      for (const float y : {-0.38F, 0.38F}) part({side * 0.71F, y}, {0.2F, 0.035F, 0.06F}, design_.shutters * 0.7F);
    }
    part({0, 0}, {0.025F, 0.56F, 0.04F}, kPaint);
    part({0, 0.6F}, {0.48F, 0.045F, 0.065F}, kPaint);
    part({0, -0.62F}, {0.56F, 0.045F, 0.13F}, kStone * 1.4F);
  }

  void add_door(float x) {
    block({x - 0.64F, kFloor, 0}, {x + 0.64F, kFloor + 2.15F, 0.05F}, kStone * 1.4F);
    for (const float left : {-0.5F, -0.3F, -0.1F, 0.1F, 0.3F})
      block({x + left, kFloor, 0}, {x + left + 0.19F, kFloor + 2, 0.07F}, varied(kTimber * 1.8F, 0.2F));
    for (const float step : {0.0F, 1.0F, 2.0F})
      block({x - 0.85F, -1.5F, 0}, {x + 0.85F, kFloor - 0.18F * step, 0.5F + 0.3F * step}, varied(kStone, 0.15F));
    box(at({x - 0.95F, kFloor + 2.5F, 0}), {axes_[0] * 1.9F, kUpwards * 0.08F, axes_ * glm::vec3(0, -0.3F, 0.85F)},
        design_.tiles);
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
  }

  void add_roof() {
    const float half = design_.length / 2 + 0.5F;
    const float run = design_.depth / 2 + 0.6F;
    const glm::vec3 corner = at({-half, ridge_, -design_.depth / 2});
    const glm::vec3 down = axes_ * glm::vec3(0, -design_.pitch * run, run);
    box(corner, {axes_[0] * (2 * half), kUpwards * 0.16F, down}, kTimber);
    const glm::ivec2 tiles(2 * half / 0.24F, glm::length(down) / 0.3F);
    const glm::vec3 across = axes_[0] * (2 * half / static_cast<float>(tiles.x));
    const glm::vec3 step = down / static_cast<float>(tiles.y);
    for (int column = 0; column < tiles.x; ++column) {
      float weathering = 1;
      for (int row = 0; row < tiles.y; ++row) {
        weathering = glm::mix(weathering, between(0.5F, 1.4F), 0.3F);
        const glm::vec3 top =
            corner + kUpwards * 0.17F + across * static_cast<float>(column) + step * static_cast<float>(row);
        const glm::vec3 bottom = top + step * 1.15F + kUpwards * between(0.04F, 0.06F);
        const glm::vec3 crest = across * 0.5F + kUpwards * 0.04F;
        const glm::vec3 color = varied(design_.tiles, 0.18F) * weathering;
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

Mesh house_mesh(int variant) { return House(variant).mesh; }

}  // namespace kiln
