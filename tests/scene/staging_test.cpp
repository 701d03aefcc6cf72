#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/trigonometric.hpp>
#include <numbers>

#include "core/error.h"
#include "tests/scene/job_fixture.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

class Staged : public JobFixture {
 public:
  Scene stage(std::string_view job, const Overrides& overrides = {}) { return scene_of(load(job, overrides)); }

  // How far towards the edge of the picture the scene reaches, where 1 is the edge.
  float fill_of(const Scene& scene, float aspect) {
    const glm::mat4x3& camera = scene.camera.transform;
    float fill = 0;
    for (const Corners& corners : triangles_of(scene)) {
      for (const glm::vec3& corner : corners) {
        const glm::vec3 seen = (corner - camera[3]) * glm::mat3(camera);
        EXPECT_LT(seen.z, 0);
        const glm::vec2 place =
            glm::abs(glm::vec2(seen)) / (scene.camera.half_height * (scene.camera.orthographic ? 1 : -seen.z));
        fill = std::max({fill, place.x / aspect, place.y});
      }
    }
    return fill;
  }

  // On level ground, by summing the map's texels and the sun.
  glm::vec3 irradiance_of(const Scene& scene) {
    const Bitmap map(blobs.get(scene.environment.map.value()));
    const auto [width, height] = map.size();
    const float step = std::numbers::pi_v<float> / height;
    glm::vec3 sum(0);
    for (int i = 0; i < width * height / 2; ++i) {
      const int row = i / width;
      sum += glm::vec3(static_cast<const glm::vec4*>(map.texels())[i]) * std::sin(2 * (row + 0.5F) * step) / 2.0F *
             step * step;
    }
    sum *= scene.environment.color;
    for (const Light& sun : scene.lights) sum += sun.emission * std::max(-sun.direction.y, 0.0F);
    return sum;
  }

  // A cube whose faces look outwards or inwards, as two meshes of one file.
  void write_cubes(std::string_view nodes) {
    const std::vector<uint8_t> outwards{0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4,
                                        2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5};
    GltfWriter model;
    model.accessor("VEC3", {-1, -1, -1, 1, -1, -1, -1, 1, -1, 1, 1, -1, -1, -1, 1, 1, -1, 1, -1, 1, 1, 1, 1, 1});
    model.accessor<uint8_t>("SCALAR", outwards).accessor<uint8_t>("SCALAR", {outwards.rbegin(), outwards.rend()});
    model.set(
        "meshes",
        R"([{"primitives": [{"attributes": {"POSITION": 1}, "indices": 2}]}, {"primitives": [{"attributes": {"POSITION": 1}, "indices": 3}]}])");
    folder.write("cubes.glb", model.set("nodes", nodes).glb());
  }

  Scene stage_with_light(std::string_view light, const Overrides& overrides = {}) {
    GltfWriter model;
    model.set("extensions.KHR_lights_punctual.lights[0]", light)
        .set("cameras[0]", R"({"type": "perspective", "perspective": {"yfov": 1}})");
    model.set(
        "nodes[1]",
        R"({"camera": 0, "translation": [0.5, 0.5, 5], "scale": [2, 2, 2], "extensions": {"KHR_lights_punctual": {"light": 0}}})");
    folder.write("lit.glb", model.glb());
    return scene_of(load_file("lit.glb", overrides));
  }
};

constexpr std::string_view kBox = R"({"objects": [{"shape": "box"}], "environment": {"color": 1}})";

TEST_F(Staged, ShapesAreClosedAndFaceOutwards) {
  const auto volume_of = [&](std::string_view shape) {
    double volume = 0;
    for (const Corners& corners : triangles_of(stage(kBox, {fmt::format("objects[0]={}", shape)}))) {
      volume += glm::dot(corners[0], glm::cross(corners[1], corners[2])) / 6;
    }
    return volume;
  };
  EXPECT_NEAR(volume_of(R"({"shape": "sphere", "radius": 3, "position": [1, 2, 3]})"), 36 * std::numbers::pi, 0.06);
  EXPECT_NEAR(volume_of(R"({"shape": "box", "size": [2, 3, 4], "scale": 2})"), 192, 1e-4);
  // The pyramid between the plane and the origin.
  EXPECT_NEAR(volume_of(R"({"shape": "plane", "size": [2, 5], "position": [0, 3, 0]})"), 10, 1e-4);
}

TEST_F(Staged, AnObjectTurnsAboutXThenYThenZ) {
  const glm::mat4x3 transform = stage(kBox, {"objects[0].rotation=[90,90,0]"}).instances[0].transform;
  EXPECT_TRUE(near(transform[1], {1, 0, 0}));
  EXPECT_TRUE(near(transform[0], {0, 0, -1}));
}

TEST_F(Staged, LightsTakeDegreesAndFullWidths) {
  const std::vector<Light> lights = stage(R"({"lights": [
      {"type": "sun", "direction": [0, -3, 4], "color": [1, 0.5, 0], "intensity": 2, "angle": 10},
      {"type": "spot", "position": [0, 0, 2], "look_at": [0, 0, 0], "angle": 60, "softness": 0.25},
      {"type": "rectangle", "position": [0, 1, 0], "size": [4, 2]}]})")
                                        .lights;
  EXPECT_TRUE(near(lights.at(0).direction, {0, -0.6, 0.8}));
  EXPECT_EQ(lights[0].emission, glm::vec3(2, 1, 0));
  EXPECT_FLOAT_EQ(lights[0].angle, glm::radians(5.0F));
  EXPECT_TRUE(near(lights.at(1).direction, {0, 0, -1}));
  EXPECT_FLOAT_EQ(lights[1].inner_angle, glm::radians(22.5F));
  EXPECT_TRUE(near(glm::abs(lights.at(2).half_width), {2, 0, 0}));
  EXPECT_TRUE(near(glm::abs(lights[2].half_height), {0, 0, 1}));
  EXPECT_TRUE(mentions(refusal(R"({"lights": [{"type": "sun", "direction": 0}]})"),
                       "lights[0].direction: it gives the light no direction"));
}

TEST_F(Staged, TheJobsCameraLooksAndFocusesWhereItIsTold) {
  const Overrides lens{R"(camera={"position": [4, 0, 0], "look_at": [1, 0, 0], "fov": 90, "aperture": 0.1})"};
  const Camera camera = stage(kBox, lens).camera;
  EXPECT_TRUE(near(camera.transform[2], {1, 0, 0}));
  EXPECT_TRUE(near(camera.transform[0], {0, 0, -1}));
  EXPECT_TRUE(near({camera.half_height, camera.aperture_radius, camera.focus_distance}, {1, 0.05, 3}));
  EXPECT_FLOAT_EQ(stage(kBox, {lens[0], "camera.orthographic=true"}).camera.half_height, 3);
  EXPECT_TRUE(near(stage(kBox, {"camera.position=[0,9,0]"}).camera.transform[1], {0, 0, -1}));
  EXPECT_TRUE(mentions(refusal(kBox, {"camera.position=0"}), "looks at its own position"));
  EXPECT_TRUE(mentions(refusal(kBox, {"camera.position=1", "camera.azimuth=1"}), "only one of"));
}

TEST_F(Staged, FramingIsTightAtAnySizePlaceAndShape) {
  for (const char* object : {R"({"shape": "box", "size": 0.007})", R"({"shape": "box", "size": [10000, 300, 4000]})",
                             R"({"shape": "plane"})", R"({"shape": "box", "size": [0.1, 9, 0.1]})",
                             R"({"shape": "box", "size": 0.01, "position": [4e6, 90, -7e5]})"}) {
    for (const auto& [change, aspect] :
         {std::pair{"size=160x90", 16 / 9.0F}, {"size=50x100", 0.5F}, {"camera.orthographic=true", 16 / 9.0F}}) {
      EXPECT_NEAR(fill_of(stage(kBox, {fmt::format("objects[0]={}", object), change}), aspect), 0.84, 0.01)
          << object << change;
    }
  }
}

TEST_F(Staged, FramingLeavesOutTheGround) {
  EXPECT_EQ(stage(kBox, {R"(objects[1]={"shape": "plane"})"}).camera.transform, stage(kBox).camera.transform);
}

TEST_F(Staged, OnATurntableTheModelTurnsInFrameUnderFixedLights) {
  const Job job = load(
      R"({"objects": [{"shape": "box", "size": [5, 1, 1], "position": [9, 0, 0]}], "lights": ["sun"], "turntable": 8})");
  ASSERT_EQ(job.settings["frames"].items().size(), 8);
  for (int i = 0; i < 8; ++i) {
    const Scene scene = scene_of(job, i);
    const float angle = glm::radians(45.0F * i);
    EXPECT_TRUE(near(scene.instances[0].transform[0], 5.0F * glm::vec3(std::cos(angle), 0, -std::sin(angle))));
    EXPECT_TRUE(near(scene.instances[0].transform[3], {9, 0, 0}));
    EXPECT_LT(fill_of(scene, 16 / 9.0F), 0.85);
    EXPECT_EQ(scene.camera.transform, scene_of(job).camera.transform);
  }
}

TEST_F(Staged, ABareModelStandsOnAFloorInAWellExposedStudio) {
  write_cubes(R"([{"mesh": 0}])");
  const Scene scene = scene_of(load_file("cubes.glb"));
  EXPECT_TRUE(near(irradiance_of(scene), glm::vec3(std::numbers::pi), 1));
  EXPECT_TRUE(scene.environment.backdrop.has_value());
  EXPECT_NEAR(scene.instances.at(1).transform[3].y, -1, 0.01);
  EXPECT_EQ(scene_of(load_file("cubes.glb", {"transparent=true"})).instances.size(), 1);
  EXPECT_EQ(scene_of(load_file("cubes.glb", {"floor=shadow"})).materials.at(1)["type"], "shadow_catcher");
}

TEST_F(Staged, AJobWithAnyLightOfItsOwnGetsNoStudio) {
  EXPECT_TRUE(stage(kBox, {"environment=null"}).environment.map.has_value());
  for (const char* light :
       {"environment.color=0", "lights[0]=sun", R"(materials.*={"type": "pbr", "emission": 0.01})"}) {
    const Environment environment = stage(kBox, {"environment=null", light}).environment;
    EXPECT_FALSE(environment.map.has_value()) << light;
    EXPECT_EQ(environment.color, glm::vec3(0));
  }
}

TEST_F(Staged, AModelsOwnCameraAndLightAreUsed) {
  const Scene scene = stage_with_light(R"({"type": "spot", "intensity": 50, "spot": {"outerConeAngle": 0.5}})");
  EXPECT_EQ(scene.camera.transform, glm::mat4x3(1, 0, 0, 0, 1, 0, 0, 0, 1, 0.5, 0.5, 5));
  EXPECT_FLOAT_EQ(scene.camera.half_height, std::tan(0.5F));
  EXPECT_EQ(scene.lights.at(0).emission.x, 50);
  EXPECT_EQ(scene.lights[0].direction, glm::vec3(0, 0, -1));
  EXPECT_LT(irradiance_of(scene).g, 2) << "alone, it gets only a dim fill";
  EXPECT_FALSE(stage(R"({"scene": "lit.glb"})").environment.map.has_value());
}

TEST_F(Staged, PhotometricLightsAreDimmedToAPicture) {
  // Blender's default lamp of 1000 W, and daylight.
  const char* lamp = R"({"type": "point", "intensity": 54351.4})";
  EXPECT_NEAR(stage_with_light(lamp).lights.at(0).emission.x, 1000 / (4 * std::numbers::pi), 0.01);
  EXPECT_NEAR(stage_with_light(R"({"type": "directional", "intensity": 1e5})").lights.at(0).emission.x,
              std::numbers::pi, 0.01);
  EXPECT_FLOAT_EQ(stage_with_light(lamp, {"light_scale=1"}).lights.at(0).emission.x, 54351.4);
}

TEST_F(Staged, OnlyTheCameraSeesAnOutlineShellButARoomsWallsAreSolid) {
  write_cubes(R"([{"mesh": 0}, {"mesh": 1, "scale": [1.03, 1.03, 1.03]}])");
  const Scene outlined = scene_of(load_file("cubes.glb"));
  EXPECT_FALSE(outlined.instances.at(0).camera_only);
  EXPECT_TRUE(outlined.instances.at(1).camera_only);
  write_cubes(R"([{"mesh": 0, "translation": [0, -0.9, 0]}, {"mesh": 1, "scale": [3, 2, 3]}])");
  EXPECT_FALSE(scene_of(load_file("cubes.glb")).instances.at(1).camera_only);
}

TEST_F(Staged, ARoomIsLitAlthoughItsPartsCoincide) {
  const Scene scene = stage(R"({"camera": {"position": [0, 1, 2]},
      "objects": [{"shape": "box", "size": 9}, {"shape": "box", "size": 9}, {"shape": "box"}, {"shape": "box"},
                  {"shape": "plane"}, {"shape": "plane"}, {"shape": "sphere", "radius": 0.1}]})");
  EXPECT_EQ(scene.lights.at(0).type, LightType::kDisc);
}

RC_GTEST_FIXTURE_PROP(Staged, ARoomOfAnyProportionsIsStagedOrRefused, ()) {
  const auto power = [] { return fmt::format("1e{}", *rc::gen::inRange(-9, 10)); };
  const auto box = [&] {
    return fmt::format(R"({{"shape": "box", "size": {}, "scale": [{}, {}, {}], "rotation": {}}})", power(), power(),
                       power(), power(), *rc::gen::element(0, 30));
  };
  const std::string message = refusal(fmt::format(
      R"({{"camera": {{"position": [0, 0, {}]}}, "objects": [{}, {}], "max_bounces": 1}})", power(), box(), box()));
  RC_ASSERT(message.empty() || mentions(message, "from the origin") || mentions(message, "too large or too small") ||
            mentions(message, "its own position"));
}

TEST_F(Staged, TheSkyIsBlueByDayAndItsSunReddensAsItSets) {
  Scene noon = stage(R"({"environment": {"sky": {"elevation": 90}}})");
  EXPECT_TRUE(near(irradiance_of(noon), glm::vec3(3.5), 0.7));
  noon.lights.clear();
  EXPECT_GT(irradiance_of(noon).b, 1.5 * irradiance_of(noon).r);
  const Light low = stage(R"({"environment": {"sky": {"elevation": 2}}})").lights.at(0);
  EXPECT_GT(low.emission.r, 4 * low.emission.b);
  EXPECT_TRUE(low.of_environment);
  const Scene dusk = stage(R"({"environment": {"sky": {"elevation": -5, "haze": 20}}})");
  EXPECT_TRUE(dusk.lights.empty());
  EXPECT_GT(irradiance_of(dusk).g, 0.3);
}

TEST_F(Staged, TheSkyTurnsWithItsSun) {
  const Scene scene = stage(R"({"environment": {"sky": {"elevation": 30, "azimuth": 150}, "rotation": 30}})");
  EXPECT_TRUE(near(scene.lights.at(0).direction, {0, -0.5, 0.866025}));
  // The glow in the map's middle faces +X, and a quarter turn takes that to -Z.
  EXPECT_FLOAT_EQ(scene.environment.rotation, glm::radians(90.0F));
}

}  // namespace
}  // namespace kiln
