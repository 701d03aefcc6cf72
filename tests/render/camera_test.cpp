#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numbers>

#include "core/error.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;
using testing::HasSubstr;

class Cameras : public RenderJob {
 protected:
  // From the origin: a red wall 2 m ahead on the left, a green one 4 m ahead, and a blue sky.
  Image view(const std::string& lens) {
    return render(fmt::format(R"({{"environment": {{"color": [0, 0, 1]}}, "size": [32, 16],
        "camera": {{"position": [0, 0, 0], "look_at": [0, 0, -1], {}}},
        "materials": {{"red": {{"type": "unlit", "color": [1, 0, 0]}}, "green": {{"type": "unlit", "color": [0, 1, 0]}}}},
        "objects": [{{"shape": "plane", "position": [-50, 0, -2], "rotation": [90, 0, 0], "material": "red"}},
                    {{"shape": "plane", "position": [0, 0, -4], "rotation": [90, 0, 0], "material": "green"}}]}})",
                              lens));
  }

  std::string refusal(const std::string& lens) {
    try {
      view(lens);
    } catch (const InputError& error) {
      return error.what();
    }
    return "it was accepted";
  }
};

TEST_F(Cameras, SeeOnlyTheDepthsBetweenNearAndFar) {
  EXPECT_TRUE(is_near(mean_color(view(R"("fov": 90, "near": 1.99, "far": 4.01)")), {0.5, 0.5, 0}));
  EXPECT_TRUE(is_near(mean_color(view(R"("fov": 90, "near": 2.01)")), {0, 1, 0}));
  EXPECT_TRUE(is_near(mean_color(view(R"("fov": 90, "far": 3.99)")), {0.5, 0, 0.5}));
}

TEST_F(Cameras, ShiftByAShareOfThePicturesWidth) {
  EXPECT_TRUE(is_near(mean_color(view(R"("shift": [0.25, 0])")), {0.25, 0.75, 0}));
  EXPECT_TRUE(is_near(mean_color(view(R"("shift": [0.25, 0], "mirror": true)"), {24, 0, 8, 16}), {1, 0, 0}));
}

TEST_F(Cameras, TakeAFocalLengthAndAnFStopForAFovAndAnAperture) {
  const Image lens = view(R"("focal_length": 9, "f_stop": 0.009, "shift": [0.1, 0])");
  const Image angle = view(R"("fov": 90, "aperture": 1, "shift": [0.1, 0])");
  for (int x = 0; x < 32; ++x) EXPECT_TRUE(is_near(mean_color(lens, {x, 0, 1, 16}), mean_color(angle, {x, 0, 1, 16})));
}

TEST_F(Cameras, ShowBlackOutsideAFisheyesCircle) {
  const Image picture = view(R"("panorama": {"type": "fisheye_equidistant", "fov": 90})");
  EXPECT_EQ(mean_color(picture, {0, 0, 2, 1}), vec3(0));
  EXPECT_TRUE(is_near(mean_color(picture), vec3(1, 1, 0) * (std::numbers::pi_v<float> / 8)));
}

TEST_F(Cameras, ThatCannotBeAreRefused) {
  EXPECT_THAT(refusal(R"("near": 2, "far": 1)"), HasSubstr("camera.far"));
  EXPECT_THAT(refusal(R"("panorama": "mirror_ball", "orthographic": true)"), HasSubstr("cannot be orthographic"));
  EXPECT_THAT(refusal(R"("panorama": {"type": "fisheye_lens_polynomial", "polynomial": [0, 1, 2, 3, 4, 5]})"),
              HasSubstr("two to five"));
}

}  // namespace
}  // namespace kiln
