// A shell script stands in for Blender here. tests/blender has the tests that need the real one.

#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "core/farm_errors.h"
#include "scene/settings.h"
#include "tests/scene/exported_fixture.h"
#include "tests/scene/job_fixture.h"
#include "tests/support/process.h"

namespace kiln {
namespace {

constexpr std::string_view kGreets = R"(echo '{"version": [4, 2, 0]}' >&3; read -r line <&3; echo "$line" >request
)";
constexpr std::string_view kOpens = R"(echo '{"current": 7, "first": 1, "last": 5, "step": 2}' >&3
)";
// A frame's files are named after it, or else "frame".
constexpr std::string_view kExports = R"(while read -r line <&3; do
  name=$(echo "$line" | tr -dc 0-9); echo "$name" >>frames; [ -e "$name.json" ] || name=frame
  cp "$name".* "$KILN_SCRATCH"
  echo "{\"job\": \"$KILN_SCRATCH/$name.json\", \"problems\": [$(cat problems)], \"warnings\": []}" >&3
done)";

class BlendJobs : public JobFixture {
 public:
  BlendJobs() {
    folder.write("shot.blend", "");
    folder.write("problems", "");
    ExportedFiles().write(folder);
    use_blender(fmt::format("{}{}{}", kGreets, kOpens, kExports));
  }

  void use_blender(std::string_view script) {
    const std::filesystem::path program = folder.write(
        "blender",
        fmt::format("#!/bin/sh\ncd '{}'\necho \"$KILN_SCRATCH\" >scratch\n{}\n", folder.path().string(), script));
    permissions(program, std::filesystem::perms::owner_all);
    setenv("KILN_BLENDER", program.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  }

  RenderSettings settings(const Overrides& overrides = {}) {
    return read_render_settings(load_file("shot.blend", overrides).settings);
  }
  Scene scene(const Overrides& overrides = {}) { return scene_of(load_file("shot.blend", overrides)); }
  Value request() const { return Value::parse(folder.read("request")); }
  bool left_files() const {
    const std::string line = folder.read("scratch");
    return std::filesystem::exists(line.substr(0, line.size() - 1));
  }
};

TEST_F(BlendJobs, TheFileSuppliesTheDefaultsAndItsCurrentFrame) {
  const RenderSettings own = settings();
  EXPECT_EQ(own.samples, 5);
  EXPECT_EQ(own.limits,
            (PathLimits{.diffuse_bounces = 2, .reflective_caustics = false, .filter_glossy = 1, .clamp_direct = 50}));
  EXPECT_FALSE(own.animated);
  EXPECT_EQ(own.frames.at(0).number, 7);
  EXPECT_EQ(request()["scripts"], false);
  EXPECT_FALSE(left_files());
  const Scene staged = scene();
  EXPECT_EQ(staged.instances.size(), 1);
  EXPECT_EQ(staged.lights.size(), 1);
  EXPECT_FALSE(staged.environment.map);
}

TEST_F(BlendJobs, AJobsKeysAndOptionsOverrideTheFileKeyByKey) {
  const Job job = load(R"({"scene": "shot.blend", "samples": 9, "limits": {"glossy_bounces": 1}, "light_scale": 2,
                           "camera": {"zoom": 2, "name": "Wide"}, "lights": [{"type": "sun"}]})",
                       {"size=8x4", "tonemap.bits=16", "filter=tent", "environment.strength=2"});
  const RenderSettings given = read_render_settings(job.settings);
  EXPECT_EQ(given.samples, 9);
  EXPECT_EQ(given.limits->glossy_bounces, 1);
  EXPECT_EQ(given.limits->diffuse_bounces, 2);
  EXPECT_EQ(given.tone_map.exposure, 1);
  EXPECT_EQ(given.tone_map.bits, 16);
  EXPECT_FALSE(given.filter_radius);
  EXPECT_EQ(request()["size"], Value::list({8, 4}));
  EXPECT_EQ(request()["camera"], "Wide");
  const Scene staged = scene_of(job);
  EXPECT_FLOAT_EQ(staged.camera.half_height, 0.5F);
  EXPECT_EQ(staged.environment.color, glm::vec3(0.5F));
  EXPECT_EQ(staged.lights.at(1).emission, glm::vec3(8));
}

TEST_F(BlendJobs, APlacedCameraAnotherToneMapAndANullReplaceTheFilesOwn) {
  EXPECT_GT(scene({"camera.azimuth=90"}).camera.transform[3].x, 1);
  EXPECT_EQ(request()["needs_camera"], false);
  EXPECT_EQ(settings({"tonemap=standard"}).tone_map.exposure, 0);
  EXPECT_FALSE(settings({"limits=null"}).limits);
}

TEST_F(BlendJobs, TurningOffTheClampTurnsOffFilterGlossy) {
  EXPECT_EQ(settings({"clamp=false"}).limits, (PathLimits{.diffuse_bounces = 2, .reflective_caustics = false}));
}

TEST_F(BlendJobs, AllFramesFollowTheFilesRangeAndShareWhatDoesNotChange) {
  ExportedFiles files{.face_slots = {0, 1}};
  files.write(folder);
  files.positions[3].y = 2;
  files.write(folder, "5");
  const RenderSettings all = settings({"frames=all"});
  EXPECT_EQ(folder.read("frames"), "1\n3\n5\n");
  ASSERT_EQ(all.frames.size(), 3);
  EXPECT_EQ(all.assets.size(), 1);
  EXPECT_EQ(all.frames[0].scene, all.frames[1].scene);
  EXPECT_EQ(all.frames[0].assets, all.frames[1].assets);
  EXPECT_NE(all.frames[1].assets, all.frames[2].assets);
  const RenderSettings alone = settings({"frames=5"});
  EXPECT_EQ(alone.frames[0].scene, all.frames[2].scene);
  EXPECT_EQ(alone.assets.size(), all.assets.size() + all.frames[2].assets.size());
}

TEST_F(BlendJobs, AutomaticExposureMetersTheFramesAround) {
  const RenderSettings metered = settings({"frames=2,5", "tonemap.exposure=auto"});
  EXPECT_EQ(folder.read("frames"), "2\n1\n5\n9\n13\n17\n");
  EXPECT_EQ(metered.frames.size(), 2);
  EXPECT_EQ(metered.meter_frames.size(), 5);
}

TEST_F(BlendJobs, AnAnimatedSettingIsAProblemUnlessTheJobFixesIt) {
  ExportedFiles{.job = Value::parse(R"({"samples": 6, "seed": 3})")}.write(folder, "3");
  EXPECT_TRUE(
      mentions(refusal_of_file("shot.blend", {"frames=all"}), R"(cannot animate the settings behind "samples")"));
  EXPECT_EQ(settings({"frames=all", "samples=2"}).frames.size(), 3);
}

TEST_F(BlendJobs, ProblemsStopTheJobUnlessTheyAreIgnored) {
  folder.write("problems", R"("material Wood: no picture", "object Fur: no hair")");
  EXPECT_TRUE(mentions(refusal_of_file("shot.blend"), "\n  material Wood: no picture\n  object Fur: no hair\n"));
  EXPECT_EQ(load_file("shot.blend", {"blender.ignore_problems=true"}).warnings.size(), 2);
}

TEST_F(BlendJobs, OnlyTheCommandLineLetsScriptsRun) {
  EXPECT_TRUE(mentions(refusal(R"({"scene": "shot.blend", "blender": {"scripts": true}})"), "cannot let scripts run"));
  settings({"blender.scripts=true"});
  EXPECT_EQ(request()["scripts"], true);
}

TEST_F(BlendJobs, ASlipInTheJobIsFoundBeforeBlenderStarts) {
  EXPECT_TRUE(mentions(refusal_of_file("shot.blend", {"sample=3"}), R"(did you mean "samples"?)"));
  EXPECT_TRUE(mentions(refusal(R"({"objects": [{"model": "shot.blend"}]})"), R"(only be the job's "scene")"));
  EXPECT_FALSE(exists(folder / "scratch"));
}

TEST_F(BlendJobs, AMissingOldOrFalseBlenderGetsAdvice) {
  use_blender(R"(echo '{"version": [3, 6, 2]}' >&3; read -r line <&3)");
  EXPECT_TRUE(mentions(refusal_of_file("shot.blend"), "is Blender 3.6.2, which is too old; install Blender 4.2"));
  use_blender("echo no such library; exit 127");
  EXPECT_TRUE(mentions(refusal_of_file("shot.blend"), "status 127, after printing:\nno such library"));
  EXPECT_FALSE(left_files());
  remove(folder / "blender");
  EXPECT_TRUE(mentions(refusal_of_file("shot.blend"), "set KILN_BLENDER"));
}

TEST_F(BlendJobs, ACrashIsToldWithBlendersLastWords) {
  use_blender(fmt::format("{}echo bad block; kill -SEGV $$", kGreets));
  EXPECT_TRUE(mentions(refusal_of_file("shot.blend"), "ended on SIGSEGV, after printing:\nbad block"));
  use_blender(fmt::format("{}{}read -r line <&3; kill -KILL $$", kGreets, kOpens));
  try {
    settings();
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_TRUE(mentions(error.what(), "at frame 7, Blender crashed"));
    EXPECT_TRUE(mentions(error.what(), "when memory runs out"));
  }
}

TEST_F(BlendJobs, AStopEndsABlenderThatIsStillAtWork) {
  use_blender(fmt::format("{}echo $$ >id; mv id started; read -r line <&3", kGreets));
  std::stop_source stop;
  const std::jthread user([&] {
    wait_until("Blender has started", [&] { return exists(folder / "started"); });
    stop.request_stop();
  });
  EXPECT_THROW(load_job({folder / "shot.blend"}, blobs, stop.get_token()), Interrupted);
  EXPECT_NE(kill(std::stoi(folder.read("started")), 0), 0);
  EXPECT_FALSE(left_files());
}

}  // namespace
}  // namespace kiln
