#include <fmt/core.h>
#include <gmock/gmock.h>

#include <glm/ext/matrix_transform.hpp>
#include <numbers>
#include <random>

#include "core/error.h"
#include "job/job.h"
#include "tests/render/render_job.h"
#include "tests/render/vdb_writer.h"
#include "tests/support/memory_blobs.h"

namespace kiln {
namespace {

using glm::vec3;
using testing::AllOf;
using testing::HasSubstr;

WrittenGrid even(float value, const std::string& name = "density") {
  return {.name = name, .value = [value](const glm::ivec3&) { return vec3(value); }};
}

class Vdb : public RenderJob {
 protected:
  // Down the line through (3, 4), against a white sky. `shader` absorbs a tenth for each metre and unit of density.
  static std::string job(const std::string& object, const std::string& extra = "",
                         const std::string& shader = R"({"type": "principled_volume", "color": 0, "density": 0.1})") {
    return fmt::format(R"({{"environment": {{"color": 1}}, "samples": 256, {}
        "objects": [{{"material": "smoke", {}}}], "materials": {{"smoke": {{"type": "graph", "volume": {}}}}},
        "camera": {{"position": [3, 4, 99], "look_at": [3, 4, 0], "orthographic": true, "height": 0.001}}}})",
                       extra, object, shader);
  }

  vec3 seen_through(const WrittenGrid& grid, const std::string& keys = "") {
    folder_.write("smoke.vdb", vdb_file({grid}));
    return mean_color(render(job(keys + R"("volume": "smoke.vdb")")));
  }

  std::string refusal(const std::string& content, const std::string& keys = "") {
    folder_.write("bad.vdb", content);
    try {
      render(fmt::format(R"({{"samples": 1, "objects": [{{{} "volume": "bad.vdb"}}]}})", keys));
    } catch (const InputError& error) {
      return error.what();
    }
    return "it was accepted";
  }
};

TEST_F(Vdb, AGridAbsorbsByTheSumOfItsVoxelsHoweverItIsStored) {
  // Along the line, eight voxels are 0.5 and eight rise from 0 to 1.75.
  WrittenGrid grid{.value = [](const glm::ivec3& at) { return vec3(at.z < 8 ? 0.5 : (at.z - 8) / 4.0); }, .side = 16};
  const vec3 expected(std::exp(-0.1F * 11));
  EXPECT_TRUE(is_near(seen_through(grid), expected));
  EXPECT_TRUE(is_near(seen_through(grid, R"("interpolation": "cubic",)"), expected));
  grid.is_half = grid.has_tiles = true;
  EXPECT_TRUE(is_near(seen_through(grid), expected));
}

TEST_F(Vdb, TheGridsTransformAndTheObjectsPlaceIt) {
  WrittenGrid grid{.value = [](const glm::ivec3& at) { return vec3(at.x == 2 && at.z == 1 ? 1 : 0); }};
  grid.transform = glm::scale(glm::translate(glm::dmat4(1), {-5, 0, 2}), {1, 0.5, 2});
  EXPECT_TRUE(is_near(seen_through(grid, R"("up": "z", "position": [6, 0, 0],)"), vec3(std::exp(-0.4F))));
}

TEST_F(Vdb, ALevelSetIsFilledWithFog) {
  // A slab. Its density is 1 in the sixteen voxels of the middle, and 0.5 in one on each side.
  const auto distance = [](const glm::ivec3& at) {
    return vec3(glm::clamp(std::abs(at.z - 15.5F) - 9.5F, -2.0F, 2.0F));
  };
  const WrittenGrid grid{.value = distance, .side = 32, .has_tiles = true, .background = 2};
  EXPECT_TRUE(is_near(seen_through(grid), vec3(std::exp(-1.7F)), 0.02F));
}

TEST_F(Vdb, AVectorGridGivesAColour) {
  const WrittenGrid color{.name = "Cd", .value = [](const glm::ivec3&) { return vec3(0.1, 0.2, 0.4); }, .channels = 3};
  folder_.write("smoke.vdb", vdb_file({even(9), color}));
  const std::string glow = R"({"type": "emission", "color": {"type": "attribute", "attribute_name": "Cd"}})";
  EXPECT_TRUE(is_near(mean_color(render(job(R"("volume": "smoke.vdb")", "", glow))) - 1.0F, {0.8, 1.6, 3.2}));
}

TEST_F(Vdb, CopiesOfAFileEachAbsorb) {
  folder_.write("smoke.vdb", vdb_file({even(0.5F)}));
  const std::string copies = R"("volume": "smoke.vdb"},
      {"volume": "smoke.vdb", "material": "smoke", "position": [0, 0, 4], "scale": [1, 1, 2])";
  EXPECT_TRUE(is_near(mean_color(render(job(copies))), vec3(std::exp(-0.4F - 0.8F)), 0.02F));
}

TEST_F(Vdb, FireGlowsByTheStefanBoltzmannLaw) {
  // Nearest voxels make the flame exactly 8 m deep. Blender's unit is a megawatt.
  folder_.write("fire.vdb", vdb_file({even(2, "heat")}));
  const std::string fire = R"({"type": "principled_volume", "density": 0, "blackbody_intensity": 1,
      "temperature": 1000, "temperature_attribute": "heat"})";
  const vec3 glow = mean_color(render(job(R"("volume": "fire.vdb", "interpolation": "nearest")", "", fire))) - 1.0F;
  const double expected = 8 * 5.670e-8 * std::pow(2000, 4) / std::numbers::pi * 1e-6;
  EXPECT_NEAR(glm::dot(glow, vec3(0.2126, 0.7152, 0.0722)), expected, 0.02 * expected);
  EXPECT_GT(glow.r, 3 * glow.g);
}

TEST_F(Vdb, AGridThatNothingReadsIsNotLoaded) {
  folder_.write("smoke.vdb", vdb_file({even(1), {.name = "temperature", .claimed_bytes = int64_t{1} << 40}}));
  EXPECT_TRUE(is_near(mean_color(render(job(R"("volume": "smoke.vdb")"))), vec3(std::exp(-0.8F))));
  folder_.write("smoke.vdb", vdb_file({even(1, "soot")}));
  EXPECT_THAT([&] { render(job(R"("volume": "smoke.vdb")")); },
              testing::ThrowsMessage<InputError>(HasSubstr("reads none of its grids; it has \"soot\"")));
}

TEST_F(Vdb, ASequenceFollowsTheFramesAndHoldsItsEnds) {
  folder_.write("smoke.0011.vdb", vdb_file({even(1)}));
  folder_.write("smoke.0012.vdb", vdb_file({}));
  folder_.write("smoke.0013.vdb", vdb_file({even(2)}));
  const std::string object = R"("volume": "smoke.####.vdb", "frame_offset": 9)";
  const auto frames = render_outputs(Value::parse(job(object, R"("frames": "all",)")));
  ASSERT_EQ(frames.size(), 4);
  for (const auto& [frame, depth] : {std::pair("1", 0.8F), {"2", 0.8F}, {"3", 0.0F}, {"4", 1.6F}})
    EXPECT_TRUE(is_near(mean_color(frames.at(frame)), vec3(std::exp(-depth)), 0.02F)) << frame;

  std::filesystem::remove(folder_ / "smoke.0012.vdb");
  EXPECT_THAT([&] { render(job(object, R"("frames": "3",)")); },
              testing::ThrowsMessage<InputError>(HasSubstr("smoke.####.vdb: the file for frame 3 is missing")));
}

TEST_F(Vdb, ItsDefaultLookDoesNotDependOnTheFilesUnits) {
  const auto look = [&](double voxel, float density, float heat) {
    std::vector grids{even(density), even(heat, "temperature")};
    for (WrittenGrid& grid : grids) grid.transform = glm::scale(glm::dmat4(1), glm::dvec3(voxel));
    folder_.write("fire.vdb", vdb_file(grids));
    return mean_color(render(R"({"scene": "fire.vdb", "samples": 64})"));
  };
  const vec3 fire = look(1, 1, 1);
  EXPECT_GT(fire.r, 0.1);
  EXPECT_GT(fire.r, 2 * fire.g);
  EXPECT_TRUE(is_near(look(0.01, 30, 1500), fire, 0.03F));
}

TEST_F(Vdb, InBlendersCachesOnlyTheFlameGlows) {
  const auto glow = [&](const std::vector<WrittenGrid>& grids) {
    folder_.write("cache.vdb", vdb_file(grids));
    return mean_color(render(R"({"scene": "cache.vdb", "samples": 4})")).r;
  };
  EXPECT_EQ(glow({even(1), even(1, "shadow"), even(1, "temperature")}), 0);
  EXPECT_GT(glow({even(1), even(1, "shadow"), even(1, "flame")}), 0.1);
  EXPECT_GT(glow({even(1, "density_noise"), even(1, "flame_noise")}), 0.1);
}

TEST_F(Vdb, AFileOfOpenVdb13IsReadInSilence) {
  std::string file = vdb_file({even(1)});
  file[8] = static_cast<char>(225);
  folder_.write("smoke.vdb", file);
  testing::internal::CaptureStdout();
  const vec3 seen = mean_color(render(job(R"("volume": "smoke.vdb")")));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_TRUE(is_near(seen, vec3(std::exp(-0.8F))));
}

TEST_F(Vdb, GivesTheSameBitsAtAnyTileSize) {
  folder_.write("cloud.vdb",
                vdb_file({{.value = [](const glm::ivec3& at) { return vec3((at.x ^ at.y ^ at.z) % 3); }}}));
  const std::string cloud = R"({"scene": "cloud.vdb", "size": [48, 32], "samples": 4, "environment": {"sky": {}}})";
  EXPECT_EQ(render(cloud, 16), render(cloud, 48));
}

TEST_F(Vdb, ValuesThatAreNotFiniteCountAsZeroWithAWarning) {
  const WrittenGrid grid{.value = [](const glm::ivec3& at) { return vec3(at.z < 4 ? std::nanf("") : 1); }};
  EXPECT_TRUE(is_near(seen_through(grid), vec3(std::exp(-0.4F))));
  MemoryBlobs blobs;
  EXPECT_THAT(load_job({folder_ / "smoke.vdb"}, blobs).warnings, testing::ElementsAre(HasSubstr("not finite")));
}

TEST_F(Vdb, AFileThatCannotBeUsedIsRefusedByName) {
  const std::string good = vdb_file({even(1)});
  for (const size_t kept : {size_t{6}, size_t{70}, good.size() / 2, good.size() - 1})
    EXPECT_THAT(refusal(good.substr(0, kept)), HasSubstr("bad.vdb: it is damaged or cut short")) << kept;
  EXPECT_THAT(refusal(""), HasSubstr("bad.vdb: it is not an OpenVDB file"));
  EXPECT_THAT(refusal(std::string(good).replace(65, 4, 4, '\xff')), HasSubstr("bad.vdb: it is damaged"));
  EXPECT_THAT(refusal(vdb_file({{.claimed_bytes = int64_t{1} << 40}})),
              AllOf(HasSubstr("bad.vdb"), HasSubstr("too large")));
  EXPECT_THAT(refusal(vdb_file({even(0)})), HasSubstr("bad.vdb: its grids are empty"));
  EXPECT_THAT(refusal(vdb_file({{.name = "vel", .channels = 3}})), HasSubstr("no grid of density"));
  EXPECT_THAT(refusal(good, R"("grid": "densty",)"), AllOf(HasSubstr("no grid \"densty\""), HasSubstr("\"density\"")));
}

TEST_F(Vdb, AFileWithAnyByteChangedIsReadOrRefusedByName) {
  const std::string good = vdb_file({even(1)});
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (int i = 0; i < 12; ++i) {
    // The notes, the transform and the root are at the start.
    std::string changed = good;
    changed[random() % 400] = static_cast<char>(random());
    folder_.write("bad.vdb", changed);
    MemoryBlobs blobs;
    try {
      load_job({folder_ / "bad.vdb"}, blobs);
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("bad.vdb")) << i;
    }
  }
}

}  // namespace
}  // namespace kiln
