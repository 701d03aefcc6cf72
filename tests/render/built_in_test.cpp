#include <fmt/core.h>

#include <numbers>

#include "shaders/support/finish.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

class BuiltInMaterial : public RenderJob {
 protected:
  // Of a level sheet, seen from above. A sun of strength one shines at 45 degrees, on its top or its underside.
  vec3 color_of(Finish finish, bool from_below, float color) {
    folder_.write("sheet.obj",
                  fmt::format("v -9 0 9\nv 9 0 9\nv 0 0 -9\nvt {}.5 0\nf 1/1 2/1 3/1\n", static_cast<int>(finish)));
    return mean_color(render(fmt::format(
        R"({{"objects": [{{"model": "sheet.obj"}}], "materials": {{"*": {{"type": "built_in", "color": {}}}}},
        "lights": [{{"type": "sun", "direction": [1, {}, 0], "intensity": {}, "angle": 0}}], "samples": 16,
        "camera": {{"position": [0, 5, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "orthographic": true, "height": 1}}}})",
        color, from_below ? 1 : -1, std::numbers::pi * std::numbers::sqrt2)));
  }
};

TEST_F(BuiltInMaterial, ALeafHasItsColourAndPassesAsMuchAgainButYellower) {
  // Its wax reflects 1.8%, and adds a faint highlight on the sun's side.
  constexpr float kEntering = 0.982F;
  EXPECT_NEAR(color_of(Finish::kLeaf, false, 0.2F).y - color_of(Finish::kLeaf, false, 0).y, 0.2F * kEntering, 0.001F);
  EXPECT_TRUE(is_near(color_of(Finish::kLeaf, true, 0.2F), vec3(0.24F, 0.23F, 0.1F) * kEntering, 0.005F));
}

TEST_F(BuiltInMaterial, OnlyFoliageLetsLightThrough) {
  EXPECT_GT(color_of(Finish::kNeedles, true, 0.2F).y, 0.1F);
  for (const Finish finish : {Finish::kPaint, Finish::kBark, Finish::kBirchBark, Finish::kStone, Finish::kPlaster,
                              Finish::kBoards, Finish::kGlass}) {
    EXPECT_EQ(color_of(finish, true, 0.2F), vec3(0)) << static_cast<int>(finish);
    EXPECT_GT(color_of(finish, false, 1).y, 0.3F) << static_cast<int>(finish);
  }
}

TEST_F(BuiltInMaterial, ItsColourTintsStoneButNotBark) {
  EXPECT_LT(color_of(Finish::kStone, false, 0.2F).y, 0.4F * color_of(Finish::kStone, false, 1).y);
  EXPECT_EQ(color_of(Finish::kBark, false, 0.2F), color_of(Finish::kBark, false, 1));
}

}  // namespace
}  // namespace kiln
