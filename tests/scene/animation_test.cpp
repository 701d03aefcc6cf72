#include "core/error.h"
#include "scene/frames.h"
#include "tests/scene/job_fixture.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

// Accessor 1 holds the times 0 and 2. At four frames a second, frame 3 is a quarter of the way and frame 5 is half.
class Animated : public JobFixture {
 public:
  Animated() { model.accessor("SCALAR", {0, 2}); }

  void animate(std::string_view path, int output, std::string_view interpolation = "LINEAR", int node = 0,
               int animation = 0) {
    model.set(fmt::format("animations[{}]", animation),
              fmt::format(R"({{"name": "take {}", "samplers": [{{"input": 1, "output": {}, "interpolation": "{}"}}],
                               "channels": [{{"sampler": 0, "target": {{"node": {}, "path": "{}"}}}}]}})",
                          animation, output, interpolation, node, path));
  }

  Job film(std::string_view frames, Overrides overrides = {}) {
    folder.write("model.glb", model.glb());
    overrides.insert(overrides.end(), {"fps=4", "environment.color=1", fmt::format("frames={}", frames)});
    return load_file("model.glb", overrides);
  }

  // Where the corner (1, 0, 0) is.
  glm::vec3 corner_at(int frame, const Overrides& overrides = {}) {
    return triangles_of(scene_of(film(std::to_string(frame), overrides))).at(0)[1];
  }

  GltfWriter model;
};

TEST(Frames, RangesStepsAndListsAreRead) {
  EXPECT_EQ(parse_frames("1-4"), (std::vector{1, 2, 3, 4}));
  EXPECT_EQ(parse_frames("1-12x5"), (std::vector{1, 6, 11}));
  EXPECT_EQ(parse_frames("7 - 9, 3,8"), (std::vector{3, 7, 8, 9}));
  for (const char* text : {"", "1-", "-1", "9-1", "1-9x0", "1x2", "1,", "1 2", "1.5", "1-999999", "99999999999"}) {
    EXPECT_THROW(parse_frames(text), InputError) << text;
  }
}

TEST(Frames, ExposureIsMeteredOnAFixedGrid) {
  EXPECT_EQ(meter_frames_for({3}, false), (std::vector{1, 5, 9, 13}));
  EXPECT_EQ(meter_frames_for({3}, true), (std::vector{-7, -3, 1, 5, 9, 13}));
}

TEST_F(Animated, FramesShareATreeUnlessBuildingOneWholeTreeIsQuicker) {
  model.accessor("VEC3", {0, 0, 0, 4, 0, 0});
  animate("translation", 2);
  const auto still_instances = [&](Overrides overrides) {
    overrides.insert(overrides.end(), {"floor=false", R"(objects=[{"shape": "sphere", "material": "ball"}])"});
    overrides.insert(overrides.begin(), "materials.ball.type=graph");
    return scene_of(film("3", overrides)).still_instances;
  };
  EXPECT_EQ(still_instances({"size=16", "samples=1"}), 1);
  EXPECT_EQ(still_instances({"size=2048"}), 0);
  EXPECT_EQ(still_instances({"size=2048", "shutter=0.5"}), 1);
  EXPECT_EQ(still_instances({"size=2048", R"(materials.ball.displacement={"type": "displacement", "height": 1})"}), 1);
}

TEST_F(Animated, EachInterpolationFollowsItsFormula) {
  model.accessor("VEC3", {0, 0, 0, 0, 8, 0});
  animate("translation", 2);
  EXPECT_TRUE(near(corner_at(3), {1, 2, 0}));
  EXPECT_TRUE(near(corner_at(50), {1, 8, 0}));
  animate("translation", 2, "STEP");
  EXPECT_TRUE(near(corner_at(8), {1, 0, 0}));
  EXPECT_TRUE(near(corner_at(9), {1, 8, 0}));
  // y = t^3 leaves with a slope of 0 and arrives with 12, and z = t has a slope of 1 throughout.
  model.accessor("VEC3", {9, 9, 9, 0, 0, 0, 0, 0, 1, 0, 12, 1, 0, 8, 2, 9, 9, 9});
  animate("translation", 3, "CUBICSPLINE");
  EXPECT_TRUE(near(corner_at(3), {1, 0.125, 0.5}));
}

TEST_F(Animated, RotationTakesTheShortWayAtAnEvenPace) {
  // The second key is 120 degrees about Z, negated.
  model.accessor("VEC4", {0, 0, 0, 1, 0, 0, -0.8660254, -0.5});
  animate("rotation", 2);
  EXPECT_TRUE(near(corner_at(3), {0.8660254, 0.5, 0}));
}

TEST_F(Animated, MorphTargetsAddUpByTheirWeights) {
  model.accessor("VEC3", {0, 0, 0, 0, 4, 0, 0, 0, 0})
      .accessor("VEC3", {0, 0, 0, 0, 0, 4, 0, 0, 0})
      .accessor("SCALAR", {0, 1, 1, 1});
  model.primitive("targets", R"([{"POSITION": 2}, {"POSITION": 3}])").set("meshes[0].weights", "[0.5, 0]");
  EXPECT_TRUE(near(corner_at(3), {1, 2, 0}));
  animate("weights", 4);
  EXPECT_TRUE(near(corner_at(3), {1, 1, 4}));
}

TEST_F(Animated, ASkinFollowsItsJointsAndNotItsNode) {
  model.accessor<uint8_t>("VEC4", {0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0})
      .accessor("VEC4", {1, 0, 0, 0, 0.75, 0.25, 0, 0, 1, 0, 0, 0});
  model.accessor("MAT4",
                 {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -1, 0, 0, 1});
  model.accessor("VEC3", {1, 0, 0, 1, 0, 8})
      .primitive("attributes", R"({"POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3})");
  model.set("nodes", R"([{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {"children": [2]}, {}])");
  model.set("skins", R"([{"joints": [1, 2], "inverseBindMatrices": 4}])");
  animate("translation", 5, "LINEAR", 2);
  EXPECT_TRUE(near(corner_at(1), {1, 0, 0}));
  EXPECT_TRUE(near(corner_at(5), {1, 0, 1}));
  EXPECT_TRUE(
      mentions(refusal_of_model("bad.glb", model.set("skins[0].joints", "[1]").glb()), "joint 1 is out of range"));
}

TEST_F(Animated, AnimationsPlayTogetherUnlessTheyMoveTheSameThing) {
  model.accessor("VEC3", {0, 0, 0, 0, 2, 0}).accessor("VEC3", {1, 1, 1, 3, 3, 3});
  animate("translation", 2, "LINEAR", 0, 0);
  animate("translation", 3, "LINEAR", 0, 1);
  animate("scale", 3, "LINEAR", 0, 2);
  EXPECT_TRUE(near(corner_at(9), {3, 2, 0}));
  EXPECT_TRUE(near(corner_at(9, {"animation=take 1"}), {4, 3, 3}));
}

TEST_F(Animated, AFrameIsTheSameAloneAndInASequence) {
  model.accessor("VEC3", {0, 0, 0, 0, 8, 0});
  animate("translation", 2);
  const Value sequence = film("all").settings;
  ASSERT_EQ(sequence["frames"].items().size(), 9);
  EXPECT_EQ(sequence["animated"], true);
  EXPECT_EQ(sequence["assets"].items().size(), 1);
  EXPECT_EQ(film("7").settings["frames"].items()[0], sequence["frames"].items()[6]);
}

TEST_F(Animated, AFrameListsOnlyTheMeshesThatAreItsOwn) {
  model.accessor("SCALAR", {0, 1})
      .set("meshes[1]", R"({"primitives": [{"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}]})");
  model.set("nodes[1]", R"({"mesh": 1})");
  animate("weights", 2, "LINEAR", 1);
  const Value settings = film("2-4").settings;
  EXPECT_EQ(settings["assets"].items().size(), 1);
  for (const Value& frame : settings["frames"].items()) EXPECT_EQ(frame["assets"].items().size(), 1);
}

TEST_F(Animated, ATurntableIsMeteredAroundItsLoop) {
  EXPECT_FALSE(film("1", {"turntable=8"}).settings.has("meter_frames"));
  const Value settings = film("1", {"turntable=8", "tonemap.exposure=auto"}).settings;
  const Value earlier = settings["meter_frames"].items().at(1);
  EXPECT_EQ(earlier["number"], -7);
  EXPECT_EQ(earlier["scene"], settings["frames"].items()[0]["scene"]);
}

TEST_F(Animated, TheCameraPassesThroughItsKeyframes) {
  const std::string keys =
      R"(camera={"look_at": [0, 0, 0], "keyframes": [{"frame": 1, "position": [0, 0, 4], "fov": 20}, {"frame": 5, "position": [32, 0, 4], "fov": 90}]})";
  const Job smooth = film("all", {keys});
  ASSERT_EQ(smooth.settings["frames"].items().size(), 5);
  EXPECT_TRUE(near(scene_of(smooth, 1).camera.transform[3], {5, 0, 4}));
  EXPECT_FLOAT_EQ(scene_of(smooth, 4).camera.half_height, 1);
  EXPECT_TRUE(near(scene_of(film("2", {keys, "camera.interpolation=linear"})).camera.transform[3], {8, 0, 4}));
  EXPECT_THROW(film("1", {keys, "camera.keyframes[1].frame=1"}), InputError);
}

}  // namespace
}  // namespace kiln
