// Transforms, visibility, animation and deformers.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>

#include "import/fbx/euler.h"
#include "tests/scene/fbx_fixture.h"

namespace kiln {
namespace {

constexpr int kUser = FbxWriter::kCubic | 0x400;
constexpr int kAutomatic = FbxWriter::kCubic | 0x100;

struct FbxPose : FbxFixture {
  float height_at(const FbxWriter::Keys& keys, int frame) {
    return corners_at(FbxWriter()
                          .take("Take", {{"LocalStop", FbxWriter::ticks(9)}})
                          .animate(kSail, "Lcl Translation", "Y", keys),
                      frame)[0]
        .y;
  }

  // A second node that shows the triangle, 5 m along X.
  static FbxWriter& add_twin(FbxWriter& model, int id, std::string_view name, int parent,
                             FbxWriter::Properties properties = {}) {
    properties.emplace_back("Lcl Translation", "5,0,0");
    return model.node(id, name, parent, properties).connect(kTriangle, id);
  }

  // Where the shown triangles start, along X.
  std::vector<float> shown(const FbxWriter& model, int frame = 1) {
    std::vector<float> places;
    for (const Corners& corners : triangles_of(scene_at(model, frame))) places.push_back(corners[0].x);
    return places;
  }

  static int add_shape(FbxWriter& model, int channel, const std::vector<double>& move) {
    return model.add("Geometry", "Shape", channel,
                     FbxWriter::array("Indexes", {2}) + FbxWriter::array("Vertices", move));
  }
};

TEST_F(FbxPose, PreRotationAppliesOnceWhetherOrNotTheNodeIsAnimated) {
  FbxWriter model;
  model.sail({{"PreRotation", "0,0,90"}, {"RotationActive", "1"}});
  EXPECT_TRUE(near(corners_at(model)[1], {0, 1, 0}));
  model.animate(kSail, "Lcl Rotation", "Z", {{0, 1}, {0, 90}});
  EXPECT_TRUE(near(corners_at(model, 1)[1], {0, 1, 0}));
  EXPECT_TRUE(near(corners_at(model, 5)[1], {-1, 0, 0}));
}

TEST_F(FbxPose, AShutterSpansTheMotionAroundItsFrame) {
  FbxWriter model;
  model.animate(kSail, "Lcl Translation", "Y", {{0, 1}, {0, 4}});
  const std::vector<glm::mat4x3> steps = scene_at(model, 3, {"shutter=0.5"}).instances.at(0).motion;
  ASSERT_EQ(steps.size(), 2);
  EXPECT_TRUE(near(steps[0][3], {0, 1.75, 0}));
  EXPECT_TRUE(near(steps[1][3], {0, 2.25, 0}));
}

TEST_F(FbxPose, PivotsOffsetsAndPostRotationFollowTheFormatsChain) {
  FbxWriter model;
  model.sail({{"Lcl Translation", "0,0,7"},
              {"RotationOffset", "10,0,0"},
              {"RotationPivot", "0,1,0"},
              {"Lcl Rotation", "0,0,180"},
              {"PostRotation", "0,0,90"},
              {"ScalingOffset", "0,3,0"},
              {"ScalingPivot", "2,0,0"},
              {"Lcl Scaling", "3,1,1"}});
  // (1, 0, 0) is scaled to (-1, 0, 0), offset to (-1, 3, 0), and turned a quarter about (0, 1, 0) to (-2, 0, 0).
  EXPECT_TRUE(near(corners_at(model)[1], {8, 0, 7}));
}

TEST_F(FbxPose, RotationOrderAppliesOnlyWhereItIsActive) {
  FbxWriter model;
  model.sail({{"Lcl Rotation", "90,0,90"}, {"RotationOrder", "5"}});
  EXPECT_TRUE(near(corners_at(model)[1], {0, 0, 1}));
  EXPECT_TRUE(near(corners_at(model.defaults("Model", {{"RotationActive", "0"}}))[1], {0, 1, 0}));
}

RC_GTEST_PROP(FbxEulerAngles, GiveBackTheirRotationInEveryOrder, ()) {
  const fbx::RotationOrder order(*rc::gen::inRange(0, 6));
  const auto angle = [] { return 15.0 * *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(-12, 13)); };
  const glm::dquat rotation = order.rotation({angle(), angle(), angle()});
  RC_ASSERT(std::abs(glm::dot(order.rotation(order.angles(rotation)), rotation)) > 1 - 1e-9);
}

TEST_F(FbxPose, AGeometricTransformMovesTheMeshAndNotItsChildren) {
  FbxWriter model;
  EXPECT_EQ(shown(add_twin(model.sail({{"GeometricTranslation", "2,0,0"}}), 3, "Child", kSail)),
            std::vector<float>({2, 5}));
}

TEST_F(FbxPose, ScaleIsInheritedInTheWayThatTheNodeAsks) {
  const auto tip = [&](const char* type) {
    FbxWriter model;
    model.sail({{"InheritType", type}, {"Lcl Translation", "1,0,0"}, {"Lcl Rotation", "0,0,90"}});
    return corners_at(model.node(3, "Parent", 0, {{"Lcl Scaling", "2,3,1"}}).connect(kSail, 3))[1];
  };
  EXPECT_TRUE(near(tip("0"), {2, 2, 0}));
  EXPECT_TRUE(near(tip("1"), {2, 3, 0}));
  EXPECT_TRUE(near(tip("2"), {2, 1, 0}));
}

TEST_F(FbxPose, HiddenMeshesAreNotDrawn) {
  const std::vector<float> only_sail{0};
  for (const char* property : {"Visibility", "Show"}) {
    FbxWriter model;
    EXPECT_EQ(shown(add_twin(model, 3, "Collider", 0, {{property, "0"}})), only_sail);
  }
  FbxWriter layered;
  add_twin(layered, 3, "Guide", 0)
      .connect(3, layered.add("CollectionExclusive", "DisplayLayer", 0, "", {{"Show", "0"}}));
  EXPECT_EQ(shown(layered), only_sail);
}

TEST_F(FbxPose, HidingIsInheritedExceptInBlender) {
  FbxWriter model;
  add_twin(model.node(3, "Rig", 0, {{"Visibility", "0"}}), 4, "Body", 3);
  EXPECT_EQ(shown(model).size(), 1);
  EXPECT_EQ(shown(model.creator("Blender")).size(), 2);
}

TEST_F(FbxPose, VisibilityCanBeAnimated) {
  FbxWriter model;
  add_twin(model.node(3, "Group", 0, {{"Visibility", "0"}}), 4, "Spark", 3);
  model.animate(3, "Visibility", "", {{0, 1, 2}, {0, 1, 0}, FbxWriter::kConstant});
  EXPECT_EQ(shown(model, 4).size(), 1);
  EXPECT_EQ(shown(model, 5).size(), 2);
  EXPECT_EQ(shown(model, 9).size(), 1);
}

TEST_F(FbxPose, OnlyTheHighestLevelOfDetailIsDrawn) {
  FbxWriter grouped;
  grouped.node(3, "Group", 0).connect(kSail, 3).node(4, "Far", 3).add("NodeAttribute", "LodGroup", 3);
  EXPECT_EQ(shown(add_twin(grouped, 5, "Coarse", 4)), std::vector<float>{0});

  FbxWriter named;
  add_twin(named, 3, "rock_LOD1", 0);
  EXPECT_EQ(shown(named).size(), 2);
  EXPECT_EQ(shown(named.object(kSail, "Model", "rock_LOD0", "Mesh")), std::vector<float>{0});
  EXPECT_TRUE(mentions(warnings_of(named), R"(are not drawn: "rock_LOD1")"));
}

TEST_F(FbxPose, ASteppedKeyHoldsUntilTheNext) {
  EXPECT_EQ(height_at({{0, 1}, {0, 3}, FbxWriter::kConstant}, 3), 0);
  EXPECT_EQ(height_at({{0, 1}, {0, 3}, FbxWriter::kConstant}, 5), 3);
  EXPECT_EQ(height_at({{0, 1}, {0, 3}, FbxWriter::kConstant | 0x100}, 1), 0);
  EXPECT_EQ(height_at({{0, 1}, {0, 3}, FbxWriter::kConstant | 0x100}, 2), 3);
  EXPECT_EQ(height_at({{0, 1}, {0, 3}}, 3), 1.5);
}

TEST_F(FbxPose, CubicKeysFollowTheirTangents) {
  // Halfway, a Hermite curve is the mean of its ends plus an eighth of the difference of its slopes.
  EXPECT_NEAR(height_at({{0, 1}, {0, 2}, kUser, {8, -8, 0, 0}}, 3), 3, 1e-5);
  // Handles a half long, with slopes of 8 and -8, are at heights of 4 and 6.
  const auto halves = std::bit_cast<float>(5000 << 16 | 5000);
  EXPECT_NEAR(height_at({{0, 1}, {0, 2}, kUser | 0x3000000, {8, -8, halves, 0}}, 3), 4, 1e-4);
  // The first slope is 2, and the second the mean of 2 and 6.
  EXPECT_NEAR(height_at({{0, 1, 2}, {0, 2, 8}, kAutomatic}, 3), 0.75, 1e-5);
  EXPECT_NEAR(height_at({{0, 1, 2}, {0, 2, 8}, FbxWriter::kCubic | 0x200, {0.5, 0, 0, 0}}, 3), 0.875, 1e-5);
  // A clamped curve is flat at its ends and at its peak.
  EXPECT_NEAR(height_at({{0, 1, 2}, {0, 2, 1}, kAutomatic | 0x6000}, 2), 0.3125, 1e-5);
}

TEST_F(FbxPose, CurvesGoOnPastTheirKeysAsTheyAsk) {
  const auto after = [&](char type, int repetitions) {
    return height_at({.seconds = {0, 1},
                      .values = {0, 4},
                      .body = fmt::format("Post-Extrapolation: {{\nType: {}\nRepetition: {}\n}}", type, repetitions)},
                     6);
  };
  EXPECT_NEAR(after('C', -1), 4, 1e-5);
  EXPECT_NEAR(after('R', -1), 1, 1e-5);
  EXPECT_NEAR(after('R', 0), 4, 1e-5);
  EXPECT_NEAR(after('M', -1), 3, 1e-5);
  EXPECT_NEAR(after('A', -1), 5, 1e-5);
  EXPECT_NEAR(after('K', -1), 5, 1e-5);
}

TEST_F(FbxPose, EulerAnglesTurnTheLongWayRound) {
  EXPECT_TRUE(near(corners_at(FbxWriter().animate(kSail, "Lcl Rotation", "Z", {{0, 1}, {0, 360}}), 2)[1], {0, 1, 0}));
}

TEST_F(FbxPose, LayersAddReplaceAndMixByTheirWeights) {
  const auto height = [&](const FbxWriter::Properties& layer) {
    FbxWriter model;
    model.animate(kSail, "Lcl Translation", "Y", {{0}, {8}}).layer(layer);
    return corners_at(model.animate(kSail, "Lcl Translation", "Y", {{0}, {4}}))[0].y;
  };
  EXPECT_EQ(height({{"Weight", "25"}}), 9);
  EXPECT_EQ(height({{"BlendMode", "1"}}), 4);
  EXPECT_EQ(height({{"BlendMode", "2"}, {"Weight", "25"}}), 7);
  EXPECT_EQ(height({{"Mute", "1"}}), 8);

  FbxWriter model;
  model.animate(kSail, "Lcl Rotation", "X", {{0}, {90}}).layer({}).animate(kSail, "Lcl Rotation", "Z", {{0}, {90}});
  EXPECT_TRUE(near(corners_at(model)[1], {0, 0, 1}));
}

TEST_F(FbxPose, ATakeRunsFromItsOwnStartToItsOwnStop) {
  FbxWriter model;
  model.take("Idle").take("Walk", {{"LocalStart", FbxWriter::ticks(2)}, {"LocalStop", FbxWriter::ticks(3)}});
  model.animate(kSail, "Lcl Translation", "Y", {{0, 9}, {0, 9}});
  model.take("Jump").animate(kSail, "Lcl Translation", "Y", {{0}, {7}});
  EXPECT_FLOAT_EQ(corners_at(model)[0].y, 2);
  EXPECT_EQ(load_file("a.fbx", {"fps=4", "frames=all"}).settings["frames"].items().size(), 5);
  EXPECT_EQ(corners_at(model, 1, {"animation=Jump"})[0].y, 7);
  EXPECT_EQ(corners_at(model.take("mixamo.com").animate(kSail, "Lcl Translation", "Y", {{0}, {5}}))[0].y, 5);
}

TEST_F(FbxPose, EachOfBlendersObjectsPlaysItsOwnAction) {
  const auto exported = [](std::string_view rise, std::string_view sink, double sink_start) {
    FbxWriter model;
    model.creator("Blender")
        .node(3, "Twin", 0, {{"Lcl Translation", fmt::format("5,{},0", sink_start)}})
        .connect(kTriangle, 3);
    for (const auto& [id, name] : {std::pair(kSail, "Sail"), std::pair(3, "Twin")}) {
      model.take(fmt::format("{}|{}", name, sink)).animate(id, "Lcl Translation", "Y", {{0, 1}, {sink_start, -3}});
      model.take(fmt::format("{}|{}", name, rise)).animate(id, "Lcl Translation", "Y", {{0, 1}, {0, 3}});
    }
    return model;
  };
  // The first is told by the actions' names, and the second by where the objects stand.
  for (const FbxWriter& model : {exported("SailAction", "TwinAction", 0), exported("Rise", "Sink", -1)}) {
    const std::vector<Corners> triangles = triangles_of(scene_at(model, 5));
    EXPECT_EQ(triangles.at(0)[0].y, 3);
    EXPECT_EQ(triangles.at(1)[0].y, -3);
    EXPECT_EQ(warnings_of(model), "");
  }
  EXPECT_TRUE(mentions(warnings_of(exported("Rise", "Sink", 0)), R"(guesses: "Sail|Sink")"));
}

TEST_F(FbxPose, UnweightedVerticesStayWithTheirMesh) {
  FbxWriter model;
  model.sail({{"Lcl Translation", "0,0,2"}}).node(3, "Bone", 0).animate(3, "Lcl Translation", "Y", {{0, 1}, {0, 3}});
  model.add_bone(model.add("Deformer", "Skin", kTriangle), 3, {2}, {1});
  EXPECT_TRUE(near(corners_at(model, 5)[1], {1, 0, 2}));
  EXPECT_TRUE(near(corners_at(model, 5)[2], {0, 4, 0}));
}

TEST_F(FbxPose, ASkinBlendsAnyNumberOfBonesFromTheirBindPose) {
  FbxWriter model;
  const int skin = model.sail({{"GeometricScaling", "1,2,1"}}).add("Deformer", "Skin", kTriangle);
  for (int bone = 0; bone < 40; ++bone) {
    model.node(10 + bone, "Bone", 0, {{"Lcl Translation", fmt::format("0,0,{}", bone)}})
        .add_bone(skin, 10 + bone, {2}, {0.5});
  }
  const int bound_away =
      model.add("Deformer", "Cluster", skin,
                FbxWriter::array("Indexes", {1}) + FbxWriter::array("Weights", {1}) +
                    FbxWriter::array("Transform", {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -6, 1}));
  const Corners corners = corners_at(model.connect(17, bound_away));
  EXPECT_TRUE(near(corners[1], {1, 0, 1}));
  EXPECT_TRUE(near(corners[2], {0, 2, 19.5}));
}

TEST_F(FbxPose, ADualQuaternionSkinKeepsItsVolume) {
  const auto tip = [&](std::string_view body) {
    FbxWriter model;
    const int skin = model.node(3, "Still", 0)
                         .node(4, "Twisted", 0, {{"Lcl Rotation", "120,0,0"}})
                         .add("Deformer", "Skin", kTriangle, body);
    for (const int bone : {3, 4}) model.add_bone(skin, bone, {2}, {0.5});
    return corners_at(model)[2];
  };
  const glm::vec3 turned(0, 0.5, std::sqrt(0.75));
  EXPECT_TRUE(near(tip(""), turned * 0.5F));
  EXPECT_TRUE(near(tip(R"(SkinningType: "DualQuaternion")"), turned));
  EXPECT_TRUE(near(
      tip("SkinningType: \"Blend\"\n" + FbxWriter::array("Indexes", {2}) + FbxWriter::array("BlendWeights", {0.5})),
      turned * 0.75F));
}

TEST_F(FbxPose, ABlendShapePassesThroughItsInBetweens) {
  FbxWriter model;
  const int channel = model.add("Deformer", "BlendShapeChannel", model.add("Deformer", "BlendShape", kTriangle),
                                "DeformPercent: 25\n" + FbxWriter::array("FullWeights", {50, 100}));
  add_shape(model, channel, {4, 0, 0});
  add_shape(model, channel, {0, 0, 4});
  EXPECT_TRUE(near(corners_at(model)[2], {2, 1, 0}));
  model.animate(channel, "DeformPercent", "", {{0, 1}, {0, 100}});
  EXPECT_TRUE(near(corners_at(model, 1)[2], {0, 1, 0}));
  EXPECT_TRUE(near(corners_at(model, 4)[2], {2, 1, 2}));
  EXPECT_TRUE(near(corners_at(model, 5)[2], {0, 1, 4}));
}

TEST_F(FbxPose, ABlendShapeTurnsTheNormals) {
  FbxWriter model;
  model.triangle("LayerElementNormal: 0 {\nMappingInformationType: \"AllSame\"\n" +
                 FbxWriter::array("Normals", {0, 0, 1}) + "}");
  const int channel =
      model.add("Deformer", "BlendShapeChannel", model.add("Deformer", "BlendShape", kTriangle), "DeformPercent: 100");
  add_shape(model, channel, {0, -1, -1});
  EXPECT_TRUE(near(mesh_of(scene_at(model)).normals.at(0), {0, 1, 0}));
}

TEST_F(FbxPose, AMeshMayHoldItsOwnBlendShapes) {
  FbxWriter model;
  model.triangle("Shape: \"Lean\" {\n" + FbxWriter::array("Indexes", {2}) + FbxWriter::array("Vertices", {4, 0, 0}) +
                 "}");
  EXPECT_TRUE(near(corners_at(model.animate(kTriangle, "Lean", "", {{0, 1}, {0, 100}}), 3)[2], {2, 1, 0}));
}

}  // namespace
}  // namespace kiln
