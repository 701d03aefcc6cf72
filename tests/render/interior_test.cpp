// The automatic light, where walls keep the studio's out.

#include "core/error.h"
#include "job/job.h"
#include "scene/scene_blob.h"
#include "tests/render/render_job.h"
#include "tests/support/memory_blobs.h"

namespace kiln {
namespace {

class Interiors : public RenderJob {
 protected:
  // An OBJ room, 8 m by 3 by 12, whose walls face inwards. Its front wall stops `gap` metres short of the ceiling.
  void write_room(double gap) {
    folder_.write("room.obj",
                  fmt::format("v -4 0 -6\nv 4 0 -6\nv -4 3 -6\nv 4 3 -6\nv -4 0 6\nv 4 0 6\nv -4 3 6\nv 4 3 6\n"
                              "v -4 {0} 6\nv 4 {0} 6\nf 1 2 4 3\nf 5 9 10 6\nf 1 5 6 2\nf 3 4 8 7\n"
                              "f 1 3 7 5\nf 2 6 8 4\n",
                              3 - gap));
  }

  static std::string job(double color, double scale, std::string_view more = kCamera) {
    return fmt::format(R"({{"environment": null, "objects": [{{"model": "room.obj", "scale": {}}}],
                            "materials": {{"*": {{"color": {}}}}}, {}}})",
                       scale, color, more);
  }

  Scene scene_of(const std::string& job, const std::vector<std::string>& overrides = {}) {
    MemoryBlobs blobs;
    const Value settings = load_job({folder_.write("job.json", job), overrides}, blobs).settings;
    return decode_scene(*blobs.get(Hash::from_hex(settings["frames"].items().back()["scene"].text())));
  }

  static constexpr std::string_view kCamera = R"("camera": {"position": [1, 1.5, 4], "look_at": [0, 1, -6]})";
};

TEST_F(Interiors, AreWellExposedWhateverTheirSizeColourAndOpenings) {
  for (const auto& [gap, color, scale] : {std::tuple(0.0, 0.6, 1.0), {0, 1, 1}, {0, 0.2, 500}, {0.1, 0.6, 1}}) {
    write_room(gap);
    const std::string camera = fmt::format(R"("camera": {{"position": [0, {0}, {0}], "look_at": [0, {0}, 0]}})", scale);
    EXPECT_NEAR(mean_color(render(job(color, scale, camera))).g / color, 0.5, 0.2)
        << gap << " " << color << " " << scale;
  }
}

TEST_F(Interiors, GetNoLightsWhereAGraphGlowsInThem) {
  write_room(0);
  const Scene scene = scene_of(fmt::format(R"({{"objects": [{{"model": "room.obj"}},
      {{"shape": "box", "position": [0, 2, 0], "material": "lamp"}}],
      "materials": {{"lamp": {{"type": "graph", "surface": {{"type": "emission", "strength": 30}}}}}}, {}}})",
                                           kCamera));
  EXPECT_TRUE(scene.lights.empty());
}

TEST_F(Interiors, ShowAThingAgainstWallsOfItsOwnColour) {
  // The box fills the middle of the view.
  const Value whole = Value::parse(R"({"environment": null, "samples": 64, "materials": {"*": {"color": 1}},
      "objects": [{"shape": "box", "size": 40, "position": [0, -10, 0]}, {"shape": "box", "size": 2}],
      "camera": {"position": [0, 0, 7], "look_at": [0, 0, 0], "fov": 45}})");
  const auto patch_at = [&](int x) {
    const Value crop = Value::object({{"position", Value::list({x, 6})}, {"size", 3}});
    return mean_color(render_outputs(whole.with("crop", crop)).at("1")).g;
  };
  EXPECT_GT(patch_at(6), 1.4 * patch_at(0));
  EXPECT_GT(patch_at(6), 1.4 * patch_at(13));
}

TEST_F(Interiors, AreLitWhenSeenThroughTheBacksOfTheirWalls) {
  write_room(0);
  const Value whole = Value::parse(job(0.6, 1, R"("crop": {"position": 6, "size": 4})"));
  const Value walls = whole["materials"]["*"].with("double_sided", false);
  const Image middle = render_outputs(whole.with("materials", Value::object({{"*", walls}}))).at("1");
  EXPECT_NEAR(mean_color(middle).g / 0.6, 0.5, 0.25);
}

TEST_F(Interiors, AreLitWhenALongLensLooksInFromOutside) {
  write_room(0.2);
  const std::string_view camera = R"("camera": {"position": [0, 2.9, 30], "look_at": [0, 2.85, -6], "fov": 0.2})";
  EXPECT_NEAR(mean_color(render(job(0.6, 1, camera))).g / 0.6, 0.5, 0.2);
}

TEST_F(Interiors, GetNoLightsIfTheStudioReachesTheViewOrTheJobHasItsOwn) {
  write_room(0);
  EXPECT_FALSE(scene_of(job(0.6, 1)).lights.empty());
  EXPECT_TRUE(scene_of(job(0.6, 1), {"camera.position=[0, 4, 7]"}).lights.empty());
  EXPECT_TRUE(scene_of(job(0.6, 1), {"environment.color=0"}).lights.empty());
  EXPECT_EQ(scene_of(job(0.6, 1), {"lights[0]=sun"}).lights.size(), 1);
}

TEST_F(Interiors, HaveTheSameLightsInEveryFrameOfAWalkInside) {
  write_room(0);
  const std::string walk = job(0.6, 1, R"("camera": {"look_at": [0, 1, -6], "keyframes":
      [{"frame": 1, "position": [0, 1.5, 40]}, {"frame": 6, "position": [0, 1.5, 2]}]})");
  const std::vector<Light> outside = scene_of(walk, {"frames=1"}).lights;
  const std::vector<Light> inside = scene_of(walk, {"frames=6"}).lights;
  ASSERT_FALSE(inside.empty());
  ASSERT_EQ(outside.size(), inside.size());
  EXPECT_EQ(outside[0].position, inside[0].position);
}

TEST_F(Interiors, TakeTheirLightsAlongAsTheyMove) {
  write_room(0);
  const glm::vec3 start = scene_of(job(0.6, 1), {"turntable=2", "frames=1"}).lights.at(0).position;
  const glm::vec3 turned = scene_of(job(0.6, 1), {"turntable=2", "frames=2"}).lights.at(0).position;
  EXPECT_NEAR(turned.x, -start.x, 1e-4);
  EXPECT_NEAR(turned.z, -start.z, 1e-4);
}

}  // namespace
}  // namespace kiln
