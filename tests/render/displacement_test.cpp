#include <fmt/core.h>

#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

constexpr const char* kRough =
    R"({"type": "displacement", "height": {"type": "noise_texture", "scale": 3}, "scale": 0.5})";

class Displacement : public RenderJob {
 protected:
  // A white shape before a blue sky, in a view 4 m across.
  Image shape(const std::string& name, const std::string& displacement, const std::string& more = "", int tile = 0) {
    return render(fmt::format(R"({{"environment": {{"color": [0, 0, 1]}}, "size": 48, "samples": 16,
        "camera": {{"position": [0, 0, 5], "look_at": [0, 0, 0], "orthographic": true, "height": 4}},
        "materials": {{"m": {{"type": "graph", "surface": {{"type": "emission", "color": [1, 0, 0]}}, "displacement": {}}}}},
        "objects": [{{"shape": "{}", "material": "m"}}] {}}})",
                              displacement, name, more),
                  tile);
  }
};

TEST_F(Displacement, ByAHeightMakesASphereLarger) {
  const Image picture = shape("sphere", R"({"type": "displacement", "height": 0.5, "midlevel": 0})");
  EXPECT_NEAR(mean_color(picture).r, 3.1416 * 1.5 * 1.5 / 16, 0.003);
}

TEST_F(Displacement, ByAVectorHasZUp) {
  EXPECT_TRUE(is_near(mean_color(shape("box", "[1.5, 0, 1.5]"), {36, 0, 12, 12}), {1, 0, 0}));
}

TEST_F(Displacement, OpensNoCrackAtTheEdgesOfABox) {
  const std::string inside = R"(, "size": 96, "subdivision": {"camera": {"position": [2, 2, 2]}},
      "camera": {"position": [0, 0, 0], "look_at": [1, 1, 1], "panorama": "equirectangular"})";
  const Value job = Value::parse(fmt::format(R"({{"environment": {{"color": [0, 0, 1]}}, "max_bounces": 0,
      "materials": {{"m": {{"type": "graph", "displacement": {}}}}}, "objects": [{{"shape": "box", "material": "m"}}] {}}})",
                                             kRough, inside));
  EXPECT_EQ(mean_color(render_outputs(job).at("1")), vec3(0));
}

TEST_F(Displacement, NeedsRoomForItsTriangles) {
  const Image fine = shape("box", kRough);
  const Image plain = shape("box", kRough, R"(, "subdivision": {"max_triangles": 0})");
  EXPECT_FALSE(fine == plain);
  EXPECT_TRUE(plain == shape("box", kRough, R"(, "subdivision": {"dicing_rate": 1000})"));
}

TEST_F(Displacement, GivesTheSameBitsAtAnyTileSize) {
  EXPECT_TRUE(shape("sphere", kRough, "", 16) == shape("sphere", kRough, "", 64));
}

}  // namespace
}  // namespace kiln
