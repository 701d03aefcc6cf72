#include <algorithm>

#include "core/error.h"
#include "job/describe.h"
#include "scene/settings.h"
#include "tests/scene/job_fixture.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

using JobFiles = JobFixture;

constexpr std::string_view kBall = R"({"objects": [{"shape": "sphere"}], "environment": {"color": 1}})";

TEST_F(JobFiles, DefaultsAreFilledIn) {
  const Value settings = load(kBall).settings;
  EXPECT_EQ(settings["kind"], "render");
  EXPECT_EQ(settings["size"].dump(), "[1920,1080]");
  EXPECT_EQ(settings["tonemap"]["type"], "pbr_neutral");
  EXPECT_EQ(settings["clamp"], false);
  EXPECT_EQ(settings["animated"], false);
  EXPECT_EQ(settings["material_types"].dump(), R"(["pbr"])");
  EXPECT_EQ(settings["assets"].items().size(), 1);
}

TEST_F(JobFiles, AsSavedOnWindowsGivesTheSameJob) {
  folder.write("My Maps/Sky.PPM", tiny_picture());
  const Job clean = load(R"({"environment": {"map": "My Maps/Sky.PPM"}, "samples": 64})");
  folder.write("сцена 1.JSON",
               "\xEF\xBB\xBF// Sky\r\n{\"$schema\": \"kiln.json\", /* all */\r\n"
               "\"environment\": {\"map\": \".\\\\my maps\\\\sky.ppm\"},\r\n\"samples\": 64.0}\r\n");
  EXPECT_EQ(load_file("сцена 1.JSON").settings, clean.settings);
}

TEST_F(JobFiles, AnErrorGivesTheLineColumnPlaceAndCause) {
  EXPECT_EQ(refusal("{\n  // é\n  \"smaples\": 4\n}"),
            R"(job.json:3:3: smaples: unknown key "smaples"; did you mean "samples"?)");
  EXPECT_EQ(refusal("{\"size\": [10,\n  /* é */ 0]}"),
            "job.json:2:11: size[1]: 0 is out of range; it must be from 1 to 32768");
  EXPECT_EQ(refusal("{\"lights\": [{\"type\": \"sun\"},\n {\"type\": \"point\"}]}"),
            R"(job.json:2:2: lights[1]: "position" is missing)");
  EXPECT_EQ(refusal(R"({"scene": "gone.glb"})"), "job.json:1:2: scene: gone.glb: there is no such file");
}

TEST_F(JobFiles, TextThatIsNotAJobIsRefusedWithTheCause) {
  EXPECT_EQ(refusal("{\"seed\": 1,\n \"seed\": 2}"), R"(job.json:2:2: the key "seed" is given twice)");
  EXPECT_EQ(refusal("{\"seed\": 1,\n}"), "job.json:1:11: JSON allows no comma after the last item");
  EXPECT_TRUE(mentions(refusal("{\"seed\": 1\n \"samples\": 2}"), "job.json:2:"));
  EXPECT_TRUE(mentions(refusal(" // nothing\n"), "empty"));
  EXPECT_TRUE(mentions(refusal("[]"), "must be a JSON object"));
  EXPECT_EQ(refusal(std::string("\xFF\xFE{\0\0\xD8}\0", 8)), "job.json: its UTF-16 text is damaged; save it as UTF-8");
  EXPECT_TRUE(mentions(refusal("{\"scene\": \"b\xE4r.glb\"}"), "the text is not UTF-8"));
  EXPECT_TRUE(mentions(refusal("{“seed”: 1}"), "straight double quotes"));
  EXPECT_TRUE(mentions(refusal("{'seed': 1}"), "straight double quotes"));
  EXPECT_TRUE(mentions(refusal("{\"seed\":\u00A01}"), "no-break space"));
  EXPECT_TRUE(mentions(refusal(R"({"seed": -Infinity})"), "must be finite"));
  for (const char* job :
       {R"({"scene": "C:\Art\a.glb"})", R"({"scene": "my\used.glb"})", R"({"scene": "my\new.glb"})"}) {
    EXPECT_TRUE(mentions(refusal(job), R"(write a path with / or \\)"));
  }
  EXPECT_TRUE(mentions(refusal(std::string(10'000, '[')), "nested more than"));
  EXPECT_TRUE(mentions(refusal(R"({"kind": "rendr"})"), R"(did you mean "render"?)"));
  EXPECT_TRUE(mentions(refusal_of_model("car.max", "MAX"), "a model ending in .gltf"));
  EXPECT_TRUE(mentions(refusal_of_file("gone.json"), "cannot be read"));
}

TEST_F(JobFiles, AFolderIsRefusedWithAModelInIt) {
  folder.write("car/textures/paint.png", "");
  EXPECT_EQ(refusal_of_file("car"), "car: this is a folder; name a job file or a model");
  folder.write("car/source/Car.FBX", "");
  EXPECT_TRUE(mentions(refusal_of_file("car"), "such as car/source/Car.FBX"));
  folder.write("car/wagon.gltf", "");
  EXPECT_TRUE(mentions(refusal_of_file("car"), "such as car/wagon.gltf"));
}

TEST_F(JobFiles, ControlCodesInNamesNeverReachAMessage) {
  for (const char* job :
       {R"({"\u001b[2J": 1})", R"({"scene": "\u001b[2J.glb"})", R"({"materials": {"\u001b[2J": "pbr"}})", "{\x1B}"}) {
    const std::string message = refusal(job);
    EXPECT_FALSE(message.empty());
    EXPECT_EQ(message.find('\x1B'), std::string::npos) << job;
  }
}

TEST_F(JobFiles, OverridesApplyInOrder) {
  const Job job = load(kBall, {"samples=3", "samples=5", "size=64x32", "filter=box", "tonemap.exposure=1",
                               "objects[0].radius=2", "objects.0.material=Paint.001", R"(materials."Paint.001"=phong)",
                               R"(materials."Paint.001".color=#ffffff)"});
  EXPECT_EQ(job.settings["samples"], 5);
  EXPECT_EQ(job.settings["size"].dump(), "[64,32]");
  EXPECT_EQ(job.settings["filter"], "box");
  EXPECT_EQ(job.settings["tonemap"]["type"], "pbr_neutral");
  const Scene scene = scene_of(job);
  EXPECT_EQ(scene.instances[0].transform[0].x, 2);
  EXPECT_EQ(scene.materials[0]["type"], "phong");
}

TEST_F(JobFiles, ABadOverrideIsBlamedOnTheCommandLine) {
  EXPECT_TRUE(mentions(refusal(kBall, {"samples=0"}), "on the command line: samples: 0 is out of range"));
  EXPECT_TRUE(mentions(refusal(kBall, {"samples"}), "expected key.path=value"));
  EXPECT_TRUE(mentions(refusal(kBall, {"objects[5].radius=1"}), "objects has only 1 items"));
  EXPECT_TRUE(mentions(refusal(kBall, {"size=[1,"}), "not valid JSON"));
}

TEST_F(JobFiles, TheSceneDoesNotDependOnHowItIsSampledOrDeveloped) {
  EXPECT_EQ(load(kBall, {"samples=3", "seed=9", "post[0]=bloom", "tonemap=aces"}).settings["frames"],
            load(kBall).settings["frames"]);
}

TEST_F(JobFiles, ACropMustLieInThePicture) {
  EXPECT_EQ(refusal(R"({"size": 10, "crop": {"position": 4, "size": 6}})"), "");
  EXPECT_TRUE(
      mentions(refusal(R"({"size": 10, "crop": {"position": 4, "size": [6, 7]}})"), "crop: it ends at 10 x 11"));
}

TEST_F(JobFiles, EveryInputIsListed) {
  const GltfWriter model;
  const std::vector<std::filesystem::path> inputs{folder.write("a.bin", model.buffer()),
                                                  folder.write("a.gltf", model.gltf("a.bin")),
                                                  folder.write("b.ppm", tiny_picture()), folder / "job.json"};
  EXPECT_EQ(load(R"({"scene": "a.gltf", "materials": {"*": {"type": "pbr", "color": "b.ppm"}}})").files, inputs);
}

TEST_F(JobFiles, APostJobImportsItsPictureAndKeepsItsColours) {
  folder.write("photo.ppm", tiny_picture({1, 2, 3, 4, 5, 6}));
  const Value settings = load(R"({"kind": "post", "image": "photo.ppm", "post": [{"type": "blur"}]})").settings;
  EXPECT_EQ(settings["image"]["size"].dump(), "[2,1]");
  EXPECT_EQ(settings["tonemap"]["type"], "standard");
  EXPECT_EQ(check_settings(settings), settings);
  EXPECT_TRUE(mentions(refusal(R"({"kind": "post", "image": "job.json"})"), "job.json: "));
}

TEST_F(JobFiles, ATerrainObjectBringsItsJobAlong) {
  folder.write(
      "land/hill.json",
      R"({"kind": "terrain", "size": 9, "extent": [80, 40], "nodes": {"hill": {"type": "fbm"}}, "height": "hill"})");
  const Job job = load(R"({"objects": [{"terrain": "land/hill.json", "position": [0, 5, 0]}]})");
  ASSERT_EQ(job.settings["terrains"].items().size(), 1);
  const Scene scene = scene_of(job);
  EXPECT_TRUE(scene.instances.empty());
  EXPECT_EQ(scene.terrains.at(0).extent, glm::vec2(80, 40));
  EXPECT_EQ(scene.terrains[0].transform[3].y, 5);
  EXPECT_TRUE(mentions(refusal(R"({"objects": [{"terrain": "job.json"}]})"), R"(expected a job of "kind": "terrain")"));
}

TEST_F(JobFiles, SettingsFromElsewhereMeetTheSameLimits) {
  const Value settings = load(kBall, {"frames=1-2"}).settings;
  EXPECT_EQ(check_settings(settings), settings);
  const std::vector<Value> frames = settings["frames"].items();
  EXPECT_THROW(check_settings(settings.with("samples", 0)), InputError);
  EXPECT_THROW(check_settings(settings.with("assets", Value::list({"../secret"}))), InputError);
  EXPECT_THROW(check_settings(settings.with("frames", Value::list({frames[1], frames[0]}))), InputError);
  EXPECT_THROW(check_settings(settings.with("scene", "model.glb")), InputError);
  EXPECT_THROW(check_settings(3), InputError);
}

TEST(Describe, GivesEachParameterWithItsLimitsAndDefault) {
  EXPECT_TRUE(mentions(describe(""), "sphere, plane, box"));
  EXPECT_TRUE(mentions(describe("light.spot"), "angle: number, 0.01 to 180 (degrees); default 45"));
  EXPECT_TRUE(mentions(describe("sky"), "part.sky"));
  EXPECT_TRUE(mentions(describe_markdown(), "| `softness` | number, 0 to 1 | `0.2` |"));
  EXPECT_THROW(describe("phnog"), InputError);
}

TEST(Describe, PointsFromAKeyOrAChoiceToItsEntry) {
  const auto refusal = [](std::string_view name) -> std::string {
    try {
      return describe(name);
    } catch (const InputError& error) {
      return error.what();
    }
  };
  EXPECT_EQ(refusal("unreal"), R"("unreal" is a choice of "preset"; see `kiln describe part.output`)");
  EXPECT_EQ(refusal("turntable"), R"("turntable" is a key of "render"; see `kiln describe job.render`)");
}

TEST(Describe, TheSchemaHasTheDeclaredLimits) {
  const Value schema = Value::parse(describe_schema("render"));
  EXPECT_EQ(schema["additionalProperties"], false);
  EXPECT_EQ(schema["properties"]["samples"]["minimum"], 1);
  EXPECT_EQ(schema["properties"]["materials"]["additionalProperties"]["$ref"], "#/$defs/material");
  EXPECT_TRUE(schema["$defs"]["texture"].has("anyOf"));
  EXPECT_EQ(Value::parse(describe_schema(""))["anyOf"].items().size(), 3);
}

}  // namespace
}  // namespace kiln
