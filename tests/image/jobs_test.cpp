// Pictures as the real program takes them, from a job to its output.

#include <ImfHeader.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "image_io/read_image.h"
#include "tests/farm_support/cluster.h"
#include "tests/image/picture_files.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr glm::vec4 kRed(1, 0, 0, 1);
constexpr glm::vec4 kGreen(0, 1, 0, 1);
constexpr glm::vec4 kBlue(0, 0, 1, 1);
constexpr glm::vec4 kBlack(0, 0, 0, 1);

class PictureJob : public testing::Test {
 protected:
  // Two squares of uv space each way, which fill the picture.
  PictureJob() {
    folder_.write("card.obj",
                  "mtllib card.mtl\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 2 0\nvt 2 2\nvt 0 2\n"
                  "usemtl a\nf 1/1 2/2 3/3 4/4\n");
    folder_.write("card.mtl", "newmtl a\n");
  }

  Outcome run(const std::string& job, const char* output = "out.exr") {
    folder_.write("job.json", job);
    return cluster_.run("home", {"render", "job.json", "-o", output});
  }

  DecodedImage result_of(const std::string& job) {
    const Outcome outcome = run(job);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    errors_ = outcome.errors;
    return decode_file(folder_.read("out.exr"), ignore_warning);
  }

  // 8 x 8 pixels of the model's base colour, or of the given one.
  std::string unlit(const std::string& model, const std::string& color = "") {
    return result_of(fmt::format(R"({{"objects": [{{"model": "{}"}}], "size": [8, 8], "samples": 4, "filter": "box",
        "camera": {{"position": [0, 0, 3], "look_at": [0, 0, 0], "orthographic": true, "height": 2}},
        "environment": {{"color": 0}}, "materials": {{"*": {{"type": "unlit" {}}}}}}})",
                                 model, color.empty() ? "" : R"(, "color": ")" + color + '"'))
        .bitmap;
  }

  void use_texture(const std::string& name) { folder_.write("card.mtl", "newmtl a\nKd 1 1 1\nmap_Kd " + name + "\n"); }

  Cluster cluster_{Cluster::kiln_program()};
  const ScratchFolder& folder_ = cluster_.folder();
  std::string errors_;
};

TEST_F(PictureJob, ShowsEachUdimTilesOwnPicture) {
  const auto expect_tiles = [](const std::string& picture) {
    EXPECT_TRUE(is_near(stored_texel(picture, 3, 4), kRed));
    EXPECT_TRUE(is_near(stored_texel(picture, 4, 4), kGreen));
    EXPECT_TRUE(is_near(stored_texel(picture, 3, 3), kBlue));
    EXPECT_TRUE(is_near(stored_texel(picture, 4, 3), kBlack));
  };
  for (const auto& names : {std::array{"1001", "1002", "1011"}, {"u1_v1", "u2_v1", "u1_v2"}}) {
    folder_.write(fmt::format("maps/Skin.{}.png", names[0]), flat_png({255, 0, 0}));
    folder_.write(fmt::format("maps/Skin.{}.png", names[1]), flat_png({0, 255, 0}, "", {5, 3}));
    folder_.write(fmt::format("maps/Skin.{}.png", names[2]), flat_exr({{"G", 0}, {"B", 1}}));
  }
  for (const char* name : {"maps/Skin.<UDIM>.png", "MAPS\\skin.<udim>.PNG", "maps/Skin.u<U>_v<V>.png"}) {
    use_texture(name);
    expect_tiles(unlit("card.obj"));
  }
  use_texture("unused.png");
  expect_tiles(unlit("card.obj", "maps/Skin.<UVTILE>.png"));
}

TEST_F(PictureJob, NamesAUdimSetThatHasNoTiles) {
  use_texture("skin.<UDIM>.png");
  const Outcome outcome = run(R"({"scene": "card.obj"})");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("skin.<UDIM>.png"));
}

TEST_F(PictureJob, WarnsOfATextureThatStandsInForAMissingOne) {
  folder_.write("textures/wood.tif", Tiff{.samples = bytes_of<uint8_t>({0, 255, 0})}.file());
  use_texture(R"(C:\Users\me\wood.tif)");
  EXPECT_TRUE(is_near(stored_texel(unlit("card.obj"), 4, 4), kGreen));
  EXPECT_THAT(errors_, AllOf(HasSubstr("Users"), HasSubstr("textures/wood.tif is used")));
  use_texture("textures/wood.tif");
  unlit("card.obj");
  EXPECT_THAT(errors_, Not(HasSubstr("is used")));
}

TEST_F(PictureJob, IgnoresColourMetadataOnlyInGltf) {
  folder_.write("grey.png", flat_png({51}, png_chunk("gAMA", big_endian_words({100000}))));
  GltfWriter triangle;
  triangle.set("images", R"([{"uri": "grey.png"}])")
      .set("textures", R"([{"source": 0}])")
      .set("materials", R"([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}])")
      .set("meshes[0].primitives[0].material", "0")
      .accessor("VEC2", {0, 0, 1, 0, 0, 1})
      .set("meshes[0].primitives[0].attributes.TEXCOORD_0", "1");
  folder_.write("triangle.glb", triangle.glb());
  EXPECT_NEAR(stored_texel(unlit("triangle.glb"), 4, 3).r, 0.0331, 1e-3);
  EXPECT_NEAR(stored_texel(unlit("triangle.glb", "grey.png"), 4, 3).r, 0.2, 1e-3);
}

TEST_F(PictureJob, KeepsADataWindowAndItsNegativeValues) {
  const auto place = [](Imf::Header& header) { header.dataWindow() = {{10, 6}, {17, 13}}; };
  folder_.write("part.exr", flat_exr({{"R", 0.5}, {"G", -0.1F}, {"B", 0.5}, {"A", 1}}, place));
  const DecodedImage graded =
      result_of(R"({"kind": "post", "image": "part.exr", "post": [{"type": "grade", "exposure": 1}]})");
  ASSERT_TRUE(graded.windows);
  EXPECT_EQ(graded.windows->data, (Rect{10, 6, 8, 8}));
  EXPECT_EQ(graded.windows->display, (Rect{0, 0, 24, 18}));
  EXPECT_TRUE(is_near(stored_texel(graded.bitmap), {1, -0.2F, 1, 1}));

  const std::string blurred =
      result_of(R"({"kind": "post", "image": "part.exr", "post": [{"type": "blur", "radius": 3}]})").bitmap;
  EXPECT_TRUE(is_near(stored_texel(blurred, 14, 10), {0.5F, -0.1F, 0.5F, 1}));
  EXPECT_TRUE(is_near(stored_texel(blurred, 9, 10), glm::vec4(0.5F, -0.1F, 0.5F, 1) * 0.3005F));
}

TEST_F(PictureJob, ConvertsToAConfigurationsLinearSpaceOrRefusesItByName) {
  const auto write_config = [&](std::string_view space) {
    folder_.write("studio.ocio", fmt::format(R"(ocio_profile_version: 2
roles: {{default: {0}, scene_linear: {0}}}
displays:
  Monitor:
    - !<View> {{name: Plain, colorspace: out}}
colorspaces:
  - !<ColorSpace> {{name: {0}}}
  - !<ColorSpace>
    name: out
    from_scene_reference: !<MatrixTransform>
      matrix: [1.70505,-0.62179,-0.08326,0, -0.13026,1.1408,-0.01055,0, -0.024,-0.12897,1.15297,0, 0,0,0,1]
)",
                                             space));
  };
  folder_.write("in.exr", flat_exr({{"R", 0.6F}, {"G", 0.2F}, {"B", 0.4F}}));
  const std::string job =
      R"({"kind": "post", "image": "in.exr", "tonemap": {"type": "ocio", "config": "studio.ocio", "dither": false}})";
  write_config("ACEScg");
  ASSERT_EQ(run(job, "out.png").status, 0);
  EXPECT_TRUE(is_near(stored_texel(decode_image(folder_.read("out.png"))), {0.6F, 0.2F, 0.4F, 1}));
  write_config("house_wide");
  const Outcome refused = run(job, "other.png");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.errors, AllOf(HasSubstr("house_wide"), HasSubstr("tonemap.source")));
}

// A stack for each core would not fit in the reader's memory limit.
TEST_F(PictureJob, ReadsATiffHoweverManyCoresOpenImageIoCounts) {
  folder_.write("picture.tif", Tiff{.samples = "abc"}.file());
  folder_.write("job.json", R"({"kind": "post", "image": "picture.tif"})");
  Command command = cluster_.command("home", {"check", "job.json"});
  command.words.insert(command.words.begin(), {"/usr/bin/env", "OPENIMAGEIO_THREADS=512"});
  const Outcome outcome = Process(command).wait();
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

TEST_F(PictureJob, LoadsImageLibrariesOnlyForFilesThatNeedThem) {
  const auto loaded_for = [&](const std::string& file) {
    folder_.write("picture", file);
    folder_.write("job.json", R"({"kind": "post", "image": "picture"})");
    Command command = cluster_.command("home", {"check", "job.json"});
    command.words.insert(command.words.begin(), {"/usr/bin/env", "LD_DEBUG=files"});
    return Process(command).wait().errors;
  };
  EXPECT_THAT(loaded_for(flat_png({1, 2, 3})), Not(testing::ContainsRegex("libOpenImageIO|liblcms")));
  EXPECT_THAT(loaded_for(flat_png({1, 2, 3}, png_profile_chunk(srgb_profile()))), Not(HasSubstr("libOpenImageIO")));
  EXPECT_THAT(loaded_for(Tiff{.samples = "abc"}.file()), HasSubstr("libOpenImageIO"));
}

}  // namespace
}  // namespace kiln
