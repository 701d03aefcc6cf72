#include <gmock/gmock.h>

#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/gtc/color_space.hpp>

#include "core/farm_errors.h"
#include "core/mipmap_index.h"
#include "job/job.h"
#include "plan/plan.h"
#include "render/renderer.h"
#include "scene/scene_blob.h"
#include "tests/render/colors.h"
#include "tests/support/run_plan.h"
#include "tests/support/scratch_folder.h"
#include "tests/textures/picture_jobs.h"

namespace kiln {
namespace {

using glm::vec3;

// Notes the tiles that are asked for, and can refuse them.
class WatchedBlobs : public MemoryBlobs {
 public:
  Blob get(const Hash& name) override {
    Blob blob = MemoryBlobs::get(name);
    if (!MipmapIndex::is_tile(*blob)) return blob;
    if (refuses_tiles) throw MissingBlob(name);
    const std::scoped_lock lock(mutex_);
    fetched.push_back(name);
    return blob;
  }

  std::vector<Hash> fetched;
  bool refuses_tiles = false;

 private:
  std::mutex mutex_;
};

class ImageTexture : public testing::Test {
 protected:
  ImageTexture() { folder_.write("card.obj", kCardObj); }

  Value load(const std::string& job) { return load_job({folder_.write("job.json", job)}, blobs_).settings; }

  Image run(const Value& settings, Renderer& renderer, int tile = 0) {
    blobs_.fetched.clear();
    const Plan plan = make_plan(settings, {.tile = tile});
    const std::vector<Raster> stages = run_plan(
        plan, blobs_, [&](const std::string& kernel, const KernelCall& call) { return renderer.run(kernel, call); });
    const Raster& picture = stages[plan.outputs.back().stage];
    return picture.read(Rect::of(picture.size()));
  }

  Image render(const std::string& job) {
    Renderer renderer;
    return run(load(job), renderer);
  }

  void write_flat(const std::string& name, Rgba color) {
    folder_.write(name, tga_file({2, 2}, [&](int, int) { return color; }));
  }

  // The card's material, as workers get it.
  Value stored(const std::string& material) {
    const Value frame = load(card_job(material, 4))["frames"].items().at(0);
    return decode_scene(*blobs_.get(Hash::from_hex(frame["scene"].text()))).materials.at(0);
  }

  ScratchFolder folder_;
  WatchedBlobs blobs_;
};

vec3 decoded(Rgba color) { return glm::convertSRGBToLinear(vec3(color) / 255.0F); }

TEST_F(ImageTexture, IsFoundHoweverDeepItLies) {
  const Rgba orange(255, 128, 32, 255);
  write_flat("a.tga", orange);
  for (const char* material :
       {R"({"type": "unlit", "color": {"type": "image_texture", "file": "a.tga"}})",
        R"({"type": "graph", "surface": {"type": "emission", "color": "a.tga"}})",
        R"({"type": "graph", "surface": {"link": "glow"}, "nodes": {"unused": {"type": "image", "file": "a.tga"},
            "glow": {"type": "emission", "color": {"link": "sky.color"}}, "sky": {"type": "environment_texture",
            "file": "a.tga", "vector": {"type": "image_texture", "file": "a.tga"}}}})"}) {
    EXPECT_TRUE(is_near(mean_color(render(card_job(material, 4))), decoded(orange))) << material;
  }
}

TEST_F(ImageTexture, ANameWithAUdimTokenIsMagentaWhereItHasNoTile) {
  write_flat("a.1001.tga", {0, 255, 0, 255});
  const Image picture = render(card_job(showing(R"("file": "a.<UDIM>.tga", "vector": [0.5, 0.5, 0])"), 4));
  EXPECT_TRUE(is_near(mean_color(picture), {0, 1, 0}));
  const Image beside = render(card_job(showing(R"("file": "a.<UDIM>.tga", "vector": [1.5, 0.5, 0])"), 4));
  EXPECT_TRUE(is_near(mean_color(beside), {1, 0, 1}));
}

TEST_F(ImageTexture, OnlyColoursAreAveragedForTheCamera) {
  write_flat("opaque.tga", {9, 9, 9, 255});
  write_flat("leaf.tga", {9, 9, 9, 99});
  const auto mipmap = [&](const std::string& file, const std::string& surface) {
    return stored(fmt::format(R"({{"type": "graph", "nodes": {{"a": {{"type": "image_texture", "file": "{}"}}}},
                                   "surface": {}}})",
                              file, surface))["nodes"]["a"]["mipmap"]
        .text();
  };
  const auto cutout = [](const char* output) {
    return fmt::format(R"({{"type": "mix_shader", "factor": {{"link": "a.{}"}}, "shader": {{"type": "transparent"}},
                           "shader_2": {{"link": "a"}}}})",
                       output);
  };
  EXPECT_EQ(mipmap("leaf.tga", R"({"type": "diffuse", "color": {"link": "a"}})"), "always");
  EXPECT_EQ(mipmap("opaque.tga", R"({"type": "diffuse", "color": {"link": "a"}, "normal": {"link": "a"}})"), "bounces");
  EXPECT_EQ(
      mipmap("opaque.tga",
             R"({"type": "diffuse", "color": {"type": "math", "operation": "greater_than", "value": {"link": "a"}}})"),
      "bounces");
  EXPECT_EQ(mipmap("opaque.tga", cutout("color")), "never");
  EXPECT_EQ(mipmap("leaf.tga", cutout("alpha")), "never");
  EXPECT_EQ(mipmap("opaque.tga", cutout("alpha")), "always");
}

class LargePicture : public ImageTexture {
 protected:
  static constexpr int kSide = 2048;

  LargePicture() { folder_.write("a.tga", tga_file({kSide, kSide}, speckle)); }
};

TEST_F(LargePicture, ACloseViewFetchesJustTheTilesThatItSeesAndShowsEachTexel) {
  constexpr int kShown = 32;
  const Image picture = render(card_job(showing(R"("file": "a.tga", "interpolation": "closest")"), kShown, 64));
  // Those that meet in the middle.
  EXPECT_EQ(blobs_.fetched.size(), 4);
  constexpr int kFirst = (kSide - kShown) / 2;
  for (int y = 0; y < kShown; ++y) {
    for (int x = 0; x < kShown; ++x) {
      const vec3 off = mean_color(picture, {x, y, 1, 1}) - decoded(speckle(kFirst + x, kFirst + y));
      // Rounding may take one sample of the 16 over a texel's edge.
      ASSERT_LT(glm::length(off), 0.1F) << x << ", " << y;
    }
  }
}

TEST_F(LargePicture, AFarViewReadsASmallCopyThatIsAsBright) {
  const Image averaged = render(card_job(showing(R"("file": "a.tga", "interpolation": "closest")"), 32));
  const size_t few = blobs_.fetched.size();
  const Image exact =
      render(card_job(showing(R"("file": "a.tga", "interpolation": "closest", "mipmap": "never")"), 32));
  EXPECT_EQ(blobs_.fetched.size(), 64);
  EXPECT_EQ(few, 1);
  EXPECT_TRUE(is_near(mean_color(averaged), mean_color(exact), 0.02F));
}

TEST_F(LargePicture, TheBitsDoNotDependOnTheCacheOrTheTileSize) {
  const Value settings = load(card_job(showing(R"("file": "a.tga", "interpolation": "cubic", "mipmap": "never")"), 48));
  Renderer roomy;
  const std::string expected = run(settings, roomy).encode();
  Renderer cramped(0);
  EXPECT_EQ(run(settings, cramped, 16).encode(), expected);
  cramped.release_scenes();
  EXPECT_EQ(run(settings, cramped, 32).encode(), expected);
  EXPECT_EQ(run(settings, roomy, 16).encode(), expected);
  EXPECT_THAT(blobs_.fetched, testing::IsEmpty());
}

TEST_F(LargePicture, ATileThatCannotBeFetchedFailsTheTaskAndSpoilsNoLaterOne) {
  // A cutout is read inside Embree.
  const Value settings = load(card_job(R"({"type": "graph", "surface": {"type": "mix_shader", "shader": "#ffffff",
      "shader_2": {"type": "transparent"}, "factor": {"type": "image_texture", "file": "a.tga"}}})",
                                       16));
  Renderer fresh;
  const std::string expected = run(settings, fresh).encode();
  Renderer renderer;
  blobs_.refuses_tiles = true;
  EXPECT_THROW(run(settings, renderer), MissingBlob);
  blobs_.refuses_tiles = false;
  EXPECT_EQ(run(settings, renderer).encode(), expected);
}

}  // namespace
}  // namespace kiln
