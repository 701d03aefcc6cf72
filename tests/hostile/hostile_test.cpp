// The real command, on input that is meant to hurt it.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <set>

#include "tests/scene_support/gltf_writer.h"
#include "tests/support/process.h"

namespace kiln {
namespace {

using namespace std::string_literals;
using Words = std::vector<std::string>;

// It clears the screen, sets the window's title, and starts a sequence in the one-character form.
constexpr std::string_view kCodes = "\x1b[2J\x1b]0;x\a\u009b1m";
constexpr std::string_view kCodesInJson = R"(\u001b[2J\u001b]0;x\u0007\u009b1m)";
constexpr std::string_view kObjTriangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
constexpr std::string_view kFbxHeader = "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n";

std::string repeated(std::string_view text, size_t times, std::string_view between = "") {
  return fmt::format("{}", fmt::join(std::vector(times, text), between));
}

std::string big_endian(uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

std::string png_that_claims(uint32_t side) {
  const auto chunk = [](const std::string& body) {
    return big_endian(body.size() - 4) + body +
           big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
  };
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR" + big_endian(side) + big_endian(side) + "\x10\0\0\0\0"s) +
         chunk("IDAT\x78\x9c\x03\0\0\0\0\x01"s) + chunk("IEND");
}

std::string ply(std::string_view format, std::string_view body) {
  return fmt::format(
      "ply\nformat {} 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\nelement face 1\n"
      "property list uchar uchar vertex_indices\nend_header\n{}",
      format, body);
}

std::string terrain_job(std::string_view nodes, std::string_view output = R"("file": "a.png")") {
  return fmt::format(R"({{"kind": "terrain", "size": 33, "extent": 9, "nodes": {}, "outputs": [{{"node": "a", {}}}]}})",
                     nodes, output);
}

class Hostile : public testing::Test {
 public:
  // Runs in the folder "work", with 1 GB of memory.
  Outcome kiln(const Words& arguments) const {
    Words words{"prlimit", "--data=1000000000", "--core=0", KILN_PROGRAM};
#ifdef __SANITIZE_ADDRESS__
    // The sanitizer maps terabytes.
    words.erase(words.begin() + 1);
#endif
    words.insert(words.end(), arguments.begin(), arguments.end());
    Outcome outcome = Process({words, {"KILN_HOME=" + (home_ / "kiln").string()}, folder / "work"}).wait();
    for (const std::string& text : {outcome.output, outcome.errors}) {
      EXPECT_EQ(text.find_first_of("\x1b\a"), std::string::npos) << arguments[1];
      EXPECT_EQ(text.find("\u009b"), std::string::npos) << arguments[1];
    }
    return outcome;
  }

  std::string write(const std::string& name, std::string_view content) const {
    folder.write("work/" + name, content);
    return name;
  }

  Outcome render(const std::string& name) const {
    return kiln({"render", name, "--samples", "1", "--threads", "2", "--size", "8x8"});
  }
  Outcome bake(std::string_view job) const {
    return kiln({"bake", write("land.json", job), "--threads", "2", "-o", "out"});
  }

  static testing::AssertionResult refuses(const Outcome& outcome, std::string_view cause) {
    if (outcome.status == 2 && outcome.errors.find(cause) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "status " << outcome.status << ": " << outcome.errors;
  }

  testing::AssertionResult refuses(const std::string& name, std::string_view content, std::string_view cause) const {
    return refuses(render(write(name, content)), cause);
  }

  testing::AssertionResult refuses_picture(std::string_view content, std::string_view cause) const {
    write("picture", content);
    return refuses("job.json", R"({"environment": {"map": "picture"}})", cause);
  }

  Outcome bake_import(const std::string& name, std::string_view content) const {
    return bake(terrain_job(fmt::format(R"({{"a": {{"type": "import", "file": "{}"}}}})", write(name, content))));
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      if (entry.is_regular_file()) names.insert(entry.path().lexically_relative(folder.path()));
    }
    return names;
  }

  ScratchFolder folder;

 private:
  ScratchFolder home_;
};

TEST_F(Hostile, TruncatedFilesAreRefused) {
  const GltfWriter model;
  write("a.bin", model.buffer().substr(0, 20));
  EXPECT_TRUE(refuses("a.json", R"({"objects": [{"shape": "bo)", "not valid JSON"));
  EXPECT_TRUE(refuses("a.glb", model.glb().substr(0, 200), "cut short"));
  EXPECT_TRUE(refuses("a.gltf", model.gltf("a.bin"), "cut short"));
  EXPECT_TRUE(refuses("a.obj", kObjTriangle.substr(0, 13), "the line ends"));
  EXPECT_TRUE(refuses("a.ply", ply("binary_little_endian", model.buffer()), "cut short"));
  EXPECT_TRUE(refuses("a.stl", std::string(80, '\0') + "\xff\xff\xff\xff", "cut short"));
  EXPECT_TRUE(refuses("a.fbx", "Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0\xff\xff"s, "cannot be read as FBX"));
  EXPECT_TRUE(refuses(bake_import("a.asc", "ncols 2\nnrows 2\ncellsize 1\n1 2 3"), "but it has 3"));
  // These claim the largest size that is allowed.
  EXPECT_TRUE(refuses_picture("#?RADIANCE\n\n-Y 16384 +X 16384\n", "cut short"));
  EXPECT_TRUE(refuses_picture("P6 16384 16384 255 abc", "cut short"));
  EXPECT_TRUE(refuses_picture(png_that_claims(16384), "picture: "));
}

TEST_F(Hostile, IndicesOutOfRangeAreRefused) {
  EXPECT_TRUE(refuses("a.glb", GltfWriter().accessor<uint32_t>("SCALAR", {0, 1, ~0U}).primitive("indices", "1").glb(),
                      "out of range"));
  for (const char* place : {"nodes[0].mesh", "nodes[0].children[0]", "nodes[0].skin", "accessors[0].bufferView",
                            "bufferViews[0].buffer", "meshes[0].primitives[0].material", "scene"}) {
    EXPECT_TRUE(refuses("a.glb", GltfWriter().set(place, "4294967296").glb(), "out of range")) << place;
  }
  EXPECT_TRUE(refuses("a.obj", fmt::format("{}f 1 2 4294967297\n", kObjTriangle), "out of range"));
  EXPECT_TRUE(refuses("a.ply", ply("ascii", "0 0 0\n1 0 0\n0 1 0\n3 0 1 -1\n"), "out of range"));
}

TEST_F(Hostile, CyclesOfNodesAreRefused) {
  EXPECT_TRUE(refuses("a.glb", GltfWriter().set("nodes", R"([{"children": [1]}, {"children": [0]}])").glb(), "cycle"));
  EXPECT_TRUE(refuses("a.fbx", std::string(kFbxHeader) + R"(Objects: {
Model: 1, "Model::a", "Null" {
Version: 232
}
}
Connections: {
C: "OO", 1, 0
C: "OO", 1, 1
}
)",
                      "cannot be read as FBX"));
  EXPECT_TRUE(refuses(
      bake(terrain_job(R"({"a": {"type": "blur", "input": "b"}, "b": {"type": "blur", "input": "a"}})")), "cycle"));
  EXPECT_TRUE(refuses("self.json", R"({"objects": [{"terrain": "self.json"}]})", R"(a job of "kind": "terrain")"));
}

TEST_F(Hostile, AnImageThatClaimsTenBillionPixelsIsRefused) {
  constexpr int kSide = 100'000;
  const std::string bmp =
      "BM" + std::string(GltfWriter::bytes_of(std::vector{54, 0, 54, 40, kSide, kSide, 0x180001, 0, 0, 0, 0, 0, 0}));
  const std::string exr =
      "v/1\1\2\0\0\0channels\0chlist\0\x13\0\0\0Y\0\2\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\0dataWindow\0box2i\0"s +
      std::string(GltfWriter::bytes_of(std::vector{16, 0, 0, kSide - 1, kSide - 1})) + '\0';
  for (const std::string& file :
       {png_that_claims(kSide), bmp, exr, "#?RADIANCE\n\n-Y 100000 +X 100000\n"s, "P6 100000 100000 255 "s}) {
    EXPECT_TRUE(refuses_picture(file, "100000 x 100000")) << file.substr(0, 4);
  }
  GltfWriter textured;
  textured.view(png_that_claims(kSide)).set("images", R"([{"bufferView": 1}])").set("textures", R"([{"source": 0}])");
  EXPECT_TRUE(refuses("a.glb", textured.material(R"({"normalTexture": {"index": 0}})").glb(), "100000 x 100000"));
  EXPECT_TRUE(refuses(bake_import("a.png", png_that_claims(kSide)), "100000 x 100000"));
  EXPECT_TRUE(refuses(bake_import("a.asc", "ncols 100000\nnrows 100000\ncellsize 1\n1"), "100000 x 100000"));
}

TEST_F(Hostile, NestingTenThousandDeepIsRefused) {
  const std::string lists = repeated("[", 10'000) + repeated("]", 10'000);
  const std::string objects = repeated(R"({"a":)", 10'000) + "1" + repeated("}", 10'000);
  EXPECT_TRUE(refuses("a.json", objects, "nested more than"));
  EXPECT_TRUE(refuses("a.gltf", R"({"extras": )" + lists + "}", "nested more than"));
  EXPECT_TRUE(
      refuses("a.fbx", std::string(kFbxHeader) + repeated("A: {\n", 10'000) + repeated("}\n", 10'000), "as FBX"));
  write("a.json", "{}");
  EXPECT_TRUE(refuses(kiln({"render", "a.json", "--set", "post=" + lists}), "nested more than"));
  EXPECT_TRUE(refuses(kiln({"render", "a.json", "--set", repeated("a", 10'000, ".") + "=1"}), "key.path=value"));
  EXPECT_TRUE(refuses(kiln({"jobs", "--farm", write("join.json", objects)}), "not a usable join file"));
}

TEST_F(Hostile, ASmallFileCannotAskForGigabytes) {
  GltfWriter morphs;
  morphs.set("accessors[1]", R"({"type": "VEC3", "componentType": 5126, "count": 300000})")
      .primitive("attributes.POSITION", "1");
  morphs.primitive("targets", "[" + repeated(R"({"POSITION": 1})", 1000, ",") + "]");
  EXPECT_TRUE(refuses("a.glb", morphs.glb(), "unpacks to more than"));

  write("crowd.glb", GltfWriter().set("nodes", "[" + repeated(R"({"mesh": 0})", 10'000, ",") + "]").glb());
  EXPECT_TRUE(refuses("a.json", R"({"objects": [)" + repeated(R"({"model": "crowd.glb"})", 1001, ",") + "]}",
                      "at most 10000000 instances"));
}

TEST_F(Hostile, NoNameInAJobLeadsOutOfTheOutputFolder) {
  const std::string nodes = R"({"a": {"type": "fbm"}})";
  for (const std::string& path : {"../a"s, "b/../../a"s, (folder / "a").string(), R"(..\\a)"s, R"(a\u0000/../../a)"s}) {
    EXPECT_TRUE(
        refuses(bake(terrain_job(nodes, fmt::format(R"("file": "{}.png")", path))), "inside the output folder"));
    EXPECT_TRUE(refuses(bake(terrain_job(nodes, fmt::format(R"("preset": "unity", "folder": "{}")", path))),
                        "inside the output folder"));
  }
  EXPECT_EQ(files(), std::set<std::string>{"work/land.json"});

  // These names are only names.
  bake(R"({"kind": "terrain", "size": 33, "nodes": {"../../a": {"type": "fbm"}},
           "outputs": [{"node": "../../a", "preset": "unity"}, {"node": "../../a", "file": "a.glb"}]})");
  bake(R"({"kind": "terrain", "size": 33, "nodes": {"a": {"type": "fbm"}, "../../b": {"type": "slope", "input": "a"}},
           "outputs": [{"node": "a", "preset": "unity", "layers": ["../../b"]}]})");
  const std::string name = R"("../../a")";
  write("in/a.glb",
        GltfWriter().set("nodes[0].name", name).set("meshes[0].name", name).material(R"({"name": "../../a"})").glb());
  EXPECT_EQ(render("in/a.glb").status, 0);
  for (const std::string& file : files()) {
    EXPECT_TRUE(file.starts_with("work/out/") || file == "work/land.json" || file == "work/in/a.glb" ||
                file == "work/a.png")
        << file;
  }
}

TEST_F(Hostile, NoNameSendsControlCodesToTheTerminal) {
  const std::string name = fmt::format("\"{}\"", kCodesInJson);
  for (const char* job :
       {"{{{0}: 1}}", R"({{"scene": {0}}})", R"({{"materials": {{{0}: "pbr"}}}})", R"({{"frames": {0}}})",
        R"({{"post": [{0}]}})", R"({{"tonemap": {{"type": "ocio", "view": {0}, "config": "a.json"}}}})"}) {
    EXPECT_EQ(render(write("a.json", fmt::format(fmt::runtime(job), name))).status, 2) << job;
  }
  EXPECT_TRUE(refuses("a.glb", GltfWriter().set("extensionsRequired[0]", name).glb(), "requires the extension"));
  EXPECT_TRUE(refuses("a.obj", fmt::format("mtllib {0}\nusemtl {0}\n{1}", kCodes, kObjTriangle), "missing"));
  EXPECT_TRUE(refuses("a.fbx", fmt::format("{}Objects: {{\nModel: {}\n}}\n", kFbxHeader, kCodes), "as FBX"));
  EXPECT_TRUE(refuses(bake(terrain_job(R"({"a": {"type": "fbm"}})", fmt::format(R"("file": "{}.png")", kCodesInJson))),
                      "plain name"));

  // These succeed, with a warning and a report.
  const std::string model = write(fmt::format("{}.glb", kCodes), GltfWriter().set("extensionsUsed[0]", name).glb());
  EXPECT_EQ(render(model).status, 0);
  EXPECT_EQ(kiln({"check", model}).status, 0);
  EXPECT_EQ(kiln({"check", model, "--json"}).status, 0);
  EXPECT_EQ(kiln({"render", model, "--size", "8x8", "--threads", "2", "--json"}).status, 0);
  EXPECT_EQ(
      bake(
          fmt::format(
              R"({{"kind": "terrain", "size": 9, "nodes": {{{0}: "fbm"}}, "outputs": [{{"node": {0}, "file": "a.png"}}]}})",
              name))
          .status,
      0);
}

}  // namespace
}  // namespace kiln
