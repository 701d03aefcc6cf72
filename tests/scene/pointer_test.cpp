// KHR_animation_pointer, and the rest of what a glTF file can change from frame to frame.

#include <glm/trigonometric.hpp>
#include <set>

#include "core/error.h"
#include "tests/scene/job_fixture.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

// Every curve has keys at 0 and 2 seconds. At one frame a second, frame 2 is half way.
class Pointers : public JobFixture {
 public:
  Pointers() {
    folder.write("red.ppm", tiny_picture());
    model.accessor("SCALAR", {0, 2}).set("images[0].uri", "red.ppm").set("textures[0].source", "0");
    model.set("extensionsRequired[0]", "KHR_animation_pointer");
  }

  // Returns its index.
  std::string add(std::string_view type, const std::vector<float>& numbers) {
    model.accessor(type, numbers);
    return std::to_string(++last_accessor_);
  }

  void animate(std::string_view pointer, const std::vector<float>& keys, std::string_view interpolation = "LINEAR") {
    const std::string output = add(keys.size() == 2 ? "SCALAR" : fmt::format("VEC{}", keys.size() / 2), keys);
    model.set(fmt::format("animations[0].samplers[{}]", channels_),
              fmt::format(R"({{"input": 1, "output": {}, "interpolation": "{}"}})", output, interpolation));
    model.set(fmt::format("animations[0].channels[{}]", channels_),
              fmt::format(R"({{"sampler": {}, "target": {{"path": "pointer",
                              "extensions": {{"KHR_animation_pointer": {{"pointer": "{}"}}}}}}}})",
                          channels_, pointer));
    ++channels_;
  }

  Job job_at(int frame, Overrides overrides = {}) {
    folder.write("model.glb", model.glb());
    overrides.insert(overrides.end(), {"fps=1", "environment.color=1", fmt::format("frames={}", frame)});
    return load_file("model.glb", overrides);
  }
  Scene at(int frame, const Overrides& overrides = {}) { return scene_of(job_at(frame, overrides)); }

  void add_light(std::string_view light) {
    model.set("extensions.KHR_lights_punctual.lights[0]", light);
    model.set("nodes[1]", R"({"translation": [0, 0, 5], "extensions": {"KHR_lights_punctual": {"light": 0}}})");
  }

  void add_camera(std::string_view camera) {
    model.set("cameras[0]", camera).set("nodes[1]", R"({"camera": 0, "translation": [0, 0, 5]})");
  }

  GltfWriter model;

 private:
  int last_accessor_ = 1;
  int channels_ = 0;
};

TEST_F(Pointers, MoveNodesAndSingleMorphWeights) {
  const std::string up = add("VEC3", {0, 0, 0, 0, 4, 0, 0, 0, 0});
  const std::string out = add("VEC3", {0, 0, 0, 0, 0, 4, 0, 0, 0});
  model.primitive("targets", fmt::format(R"([{{"POSITION": {}}}, {{"POSITION": {}}}])", up, out));
  model.set("meshes[0].weights", "[1, 0]");
  animate("/nodes/0/translation", {0, 0, 0, 8, 0, 0});
  animate("/nodes/0/weights/1", {0, 1});
  EXPECT_TRUE(near(triangles_of(at(2)).at(0)[1], {5, 4, 2}));
}

TEST_F(Pointers, ShowAndHideANodeWithAllBelowIt) {
  add_light(R"({"type": "point"})");
  model.set("nodes[2]", R"({"children": [0, 1], "extensions": {"KHR_node_visibility": {"visible": false}}})");
  animate("/nodes/2/extensions/KHR_node_visibility/visible", {0, 1}, "STEP");
  EXPECT_EQ(at(2).instances.size() + at(2).lights.size(), 0);
  EXPECT_EQ(at(3).instances.size(), 1);
  EXPECT_EQ(at(3).lights.size(), 1);
}

TEST_F(Pointers, ChangeAMaterialsFactors) {
  model.material(R"({"alphaMode": "BLEND", "emissiveTexture": {"index": 0}, "pbrMetallicRoughness": {},
      "extensions": {"KHR_materials_anisotropy": {}, "KHR_materials_iridescence": {}}})");
  animate("/materials/0/pbrMetallicRoughness/baseColorFactor", {1, 0, 0, 0, 0, 0, 1, 0.5});
  animate("/materials/0/pbrMetallicRoughness/roughnessFactor", {0, 4});
  animate("/materials/0/emissiveFactor", {0, 0, 0, 0, 1, 0});
  animate("/materials/0/extensions/KHR_materials_anisotropy/anisotropyRotation", {0, glm::radians(90.0F)});
  animate("/materials/0/extensions/KHR_materials_iridescence/iridescenceThicknessMaximum", {400, 600});
  const Job job = job_at(2);
  EXPECT_EQ(job.warnings.size(), 0);
  const Value material = scene_of(job).materials.at(0);
  EXPECT_EQ(material["color"].vec3(), glm::vec3(0.5, 0, 0.5));
  EXPECT_EQ(material["alpha"], 0.25);
  EXPECT_EQ(material["roughness"], 1) << "it stays in its range";
  EXPECT_EQ(material["emission"]["factor"].vec3(), glm::vec3(0, 0.5, 0));
  EXPECT_EQ(bitmap_of(material["emission"]).size().width, 1);
  EXPECT_FLOAT_EQ(material["anisotropy_rotation"].number(), 45);
  EXPECT_EQ(material["iridescence_thickness_range"].vec2(), glm::vec2(100, 500));
  EXPECT_EQ(scene_of(load_file("model.glb")).materials.at(0)["color"].vec3(), glm::vec3(1, 0, 0)) << "the still";
}

TEST_F(Pointers, MoveEveryUseOfATexture) {
  model.material(R"({"pbrMetallicRoughness": {"metallicRoughnessTexture":
      {"index": 0, "extensions": {"KHR_texture_transform": {}}}}})");
  const std::string transform =
      "/materials/0/pbrMetallicRoughness/metallicRoughnessTexture/extensions/KHR_texture_transform/";
  animate(transform + "offset", {0, 0, 1, 2});
  animate(transform + "rotation", {0, glm::radians(60.0F)});
  animate("/materials/0/pbrMetallicRoughness/metallicFactor", {0, 1});
  const Value material = at(2).materials.at(0);
  for (const char* key : {"metallic", "roughness"}) {
    EXPECT_EQ(material[key]["offset"].vec2(), glm::vec2(0.5, 1));
    EXPECT_FLOAT_EQ(material[key]["rotation"].number(), 30);
  }
  EXPECT_EQ(material["metallic"]["factor"].vec3(), glm::vec3(0.5));
}

TEST_F(Pointers, AddNoPictureOrMeshToAFrame) {
  model.material(R"({"emissiveTexture": {"index": 0}})");
  animate("/materials/0/emissiveFactor", {0, 0, 0, 1, 1, 1});
  const Value assets = job_at(1).settings["assets"];
  EXPECT_EQ(assets.items().size(), 2);
  const Value settings = load_file("model.glb", {"fps=10", "environment.color=1", "frames=1-40"}).settings;
  EXPECT_EQ(settings["assets"], assets);
  std::set<std::string> scenes;
  for (const Value& frame : settings["frames"].items()) scenes.insert(frame["scene"].text());
  EXPECT_EQ(scenes.size(), 21) << "the frames after the last key share one";
}

TEST_F(Pointers, YieldToWhatTheJobSets) {
  model.material(R"({"pbrMetallicRoughness": {}})");
  animate("/materials/0/pbrMetallicRoughness/baseColorFactor", {1, 1, 1, 1, 0, 0, 0, 1});
  animate("/materials/0/pbrMetallicRoughness/roughnessFactor", {0, 1});
  const Value edited = at(2, {"materials.*.roughness=1"}).materials.at(0);
  EXPECT_EQ(edited["roughness"], 1);
  EXPECT_EQ(edited["color"].vec3(), glm::vec3(0.5));
  EXPECT_EQ(at(2, {"materials.*=phong"}).materials.at(0)["color"].vec3(), glm::vec3(0.5));
}

TEST_F(Pointers, ChangeLights) {
  add_light(R"({"type": "spot", "range": 7, "spot": {}})");
  EXPECT_EQ(at(2).lights.at(0).range, 7);
  const std::string light = "/extensions/KHR_lights_punctual/lights/0/";
  animate(light + "color", {1, 1, 1, 1, 0, 0});
  animate(light + "intensity", {0, 8});
  animate(light + "range", {2, 4});
  animate(light + "spot/outerConeAngle", {0.5, 1});
  animate(light + "spot/innerConeAngle", {0, 0.5});
  const Light lit = at(2).lights.at(0);
  EXPECT_EQ(lit.emission, glm::vec3(4, 2, 2));
  EXPECT_EQ(glm::vec3(lit.range, lit.angle, lit.inner_angle), glm::vec3(3, 0.75, 0.25));
}

TEST_F(Pointers, DaylightThatFadesInIsDimmedByItsBrightest) {
  add_light(R"({"type": "directional"})");
  animate("/extensions/KHR_lights_punctual/lights/0/intensity", {0, 1e5});
  EXPECT_NEAR(at(2).lights.at(0).emission.x, 3.1416 / 2, 1e-3);
}

TEST_F(Pointers, ZoomAPerspectiveCamera) {
  add_camera(R"({"type": "perspective", "perspective": {"yfov": 1}})");
  animate("/cameras/0/perspective/yfov", {0.5, 1});
  EXPECT_FLOAT_EQ(at(2).camera.half_height, std::tan(0.375F));
}

TEST_F(Pointers, ZoomAnOrthographicCamera) {
  add_camera(R"({"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 1}})");
  animate("/cameras/0/orthographic/xmag", {1, 3});
  animate("/cameras/0/orthographic/ymag", {1, 3});
  EXPECT_EQ(at(2).camera.half_height, 2);
  EXPECT_EQ(job_at(2).warnings.size(), 0);
}

TEST_F(Pointers, AnyOtherIsWarnedOfByNameAndABadOneIsRefused) {
  add_camera(R"({"type": "perspective", "perspective": {"yfov": 1}})");
  animate("/cameras/0/perspective/znear", {1, 2});
  animate("/extras/speed", {1, 2});
  const std::vector<std::string> warnings = job_at(2).warnings;
  EXPECT_TRUE(mentions(warnings.at(0), R"("/cameras/0/perspective/znear" is not supported)"));
  EXPECT_TRUE(mentions(warnings.at(1), "/extras/speed"));
  animate("/nodes/9/scale", {1, 1, 1, 2, 2, 2});
  EXPECT_TRUE(mentions(refusal_of_model("model.glb", model.glb()), "index 9 is out of range"));
}

using Morphs = Pointers;

TEST_F(Morphs, MoveUvsAndColours) {
  model.primitive("attributes.TEXCOORD_0", add("VEC2", {0, 0, 1, 0, 0, 1}));
  model.primitive("attributes.COLOR_0", add("VEC3", {1, 0, 0, 1, 0, 0, 1, 0, 0}));
  model.primitive("targets[0].TEXCOORD_0", add("VEC2", {1, 2, 0, 0, 0, 0}));
  model.primitive("targets[0].COLOR_0", add("VEC3", {-1, 1, 0, 0, 0, 0, 0, 0, 0}));
  animate("/meshes/0/weights", {0, 1});
  const Mesh mesh = mesh_of(at(2));
  EXPECT_EQ(mesh.uvs.at(0), glm::vec2(0.5, 1));
  EXPECT_EQ(mesh.colors.at(0), glm::vec4(0.5, 0.5, 0, 1));
}

TEST_F(Morphs, TurnTheTangentsThatKilnMakes) {
  model.material(R"({"normalTexture": {"index": 0}})");
  model.primitive("attributes.NORMAL", add("VEC3", {0, 0, 1, 0, 0, 1, 0, 0, 1}));
  model.primitive("attributes.TEXCOORD_0", add("VEC2", {0, 1, 1, 1, 0, 0}));
  // A quarter turn about Z.
  model.primitive("targets[0].POSITION", add("VEC3", {0, 0, 0, -1, 1, 0, -1, -1, 0}));
  animate("/nodes/0/weights", {0, 1});
  EXPECT_TRUE(near(mesh_of(at(1)).tangents.at(0), {1, 0, 0}));
  EXPECT_TRUE(near(mesh_of(at(3)).tangents.at(0), {0, 1, 0}));
}

using ModelCameras = Pointers;

TEST_F(ModelCameras, WithNoSizeThePictureTakesTheirShape) {
  const auto size_for = [&](std::string_view camera, const Overrides& overrides = {}) {
    add_camera(camera);
    return job_at(1, overrides).settings["size"].dump();
  };
  const std::string_view wide = R"({"type": "perspective", "perspective": {"yfov": 1, "aspectRatio": 2.39}})";
  EXPECT_EQ(size_for(wide), "[1920,804]");
  EXPECT_EQ(size_for(wide, {"size=100x100"}), "[100,100]");
  EXPECT_EQ(size_for(wide, {"camera.azimuth=0"}), "[1920,1080]");
  EXPECT_THROW(size_for(wide, {"crop.size=[1920, 1080]"}), InputError);
  EXPECT_EQ(size_for(R"({"type": "perspective", "perspective": {"yfov": 1}})"), "[1920,1080]");
  EXPECT_EQ(size_for(R"({"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 2}})"), "[540,1080]");
}

}  // namespace
}  // namespace kiln
