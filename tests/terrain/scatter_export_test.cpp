#include <fmt/format.h>
#include <gmock/gmock.h>

#include <glm/ext/matrix_transform.hpp>
#include <iterator>

#include "core/bitmap.h"
#include "core/check.h"
#include "import/built_in/built_in_model.h"
#include "import/model/import_model.h"
#include "import/model/pose.h"
#include "picture/formats/png_writer.h"
#include "shaders/terrain/support/scatter.h"
#include "tests/terrain/scatter_table.h"

namespace kiln {
namespace {

using testing::HasSubstr;

// What a row says, worked out without the product's quaternions.
glm::dmat4 transform_of(const ScatterRow& row) {
  constexpr glm::dvec3 kUp(0, 1, 0);
  glm::dmat4 transform = glm::translate(glm::dmat4(1), row.position);
  if (const glm::dvec3 axis = glm::cross(kUp, row.up); glm::length(axis) > 0)
    transform = glm::rotate(transform, std::asin(glm::length(axis)), axis);
  return glm::scale(glm::rotate(transform, glm::radians(row.yaw), kUp), glm::dvec3(row.scale));
}

// The numbers in some text, which has others only in the word "Scale3D".
std::vector<double> numbers_in(std::string text) {
  for (size_t word = text.find("3D"); word != std::string::npos; word = text.find("3D", word)) text[word] = ' ';
  std::ranges::replace_if(text, [](char letter) { return letter < '-' || letter > '9'; }, ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<double>(stream), {}};
}

class ScatterExport : public testing::Test {
 protected:
  static std::string job(const std::string& output, const std::string& keys = R"("model": "grass")") {
    return fmt::format(R"({{"kind": "terrain", "size": 33, "extent": 128, "nodes": {{
        "land": {{"type": "fbm", "wavelength": 60, "amplitude": 20}},
        "tufts": {{"type": "scatter", "input": "land", "spacing": 12, {}}}}},
        "outputs": [{}, {{"node": "tufts", "file": "tufts.csv"}}]}})",
                       keys, output);
  }

  Model load(const std::string& file) {
    return import_model({bakery_.folder / ("out/" + file), {}, {}, log_, pictures_});
  }

  std::vector<glm::dmat4> instances_in(const std::string& file) {
    const Model model = load(file);
    const Pose pose = pose_at(model, {}, 0);
    std::vector<glm::dmat4> instances;
    for (size_t index = 0; index < model.nodes.size(); ++index) {
      for (const glm::dmat4& copy : model.nodes[index].copies) instances.push_back(pose.transforms[index] * copy);
    }
    return instances;
  }

  std::vector<std::vector<glm::dmat4>> multimeshes_in(const std::string& file) const {
    const std::string scene = bakery_.folder.read("out/" + file);
    std::vector<std::vector<glm::dmat4>> multimeshes;
    for (size_t at = scene.find("Array("); at != std::string::npos; at = scene.find("Array(", at + 1)) {
      std::vector<glm::dmat4>& found = multimeshes.emplace_back();
      const std::vector<double> cells = numbers_in(scene.substr(at, scene.find(')', at) - at));
      for (size_t cell = 0; cell < cells.size(); ++cell) {
        if (cell % 12 == 0) found.emplace_back(1);
        found.back()[static_cast<int>(cell % 4)][static_cast<int>(cell % 12 / 4)] = cells[cell];
      }
    }
    return multimeshes;
  }

  // They are the plain table's points, in a frame of their own.
  void expect_rows(const std::vector<glm::dmat4>& found, const glm::dmat4& frame, bool by_variant = true) {
    std::vector<ScatterRow> rows = scatter_rows(bakery_, "tufts.csv");
    if (by_variant) std::ranges::stable_sort(rows, {}, &ScatterRow::variant);
    ASSERT_GT(rows.size(), 50);
    ASSERT_EQ(found.size(), rows.size());
    for (size_t index = 0; index < rows.size(); ++index) {
      const glm::dmat4 difference = found[index] - frame * transform_of(rows[index]);
      for (int column = 0; column < 4; ++column) ASSERT_LT(glm::length(difference[column]), 0.003) << index;
    }
  }

  Bakery bakery_;
  ImportLog log_;
  Pictures pictures_{log_};
};

TEST_F(ScatterExport, AGlbInstancesTheModelAtEveryPoint) {
  const Value manifest = bakery_.bake(job(R"({"node": "tufts", "file": "tufts.glb"})"));
  expect_rows(instances_in("tufts.glb"), glm::dmat4(1));
  EXPECT_EQ(load("tufts.glb").parts.at(3).mesh.triangles,
            built_in_model("grass", 3, ModelDetail::kGame).parts[0].mesh.triangles);
  EXPECT_EQ(manifest["outputs"].items()[0]["content"], "points");
}

TEST_F(ScatterExport, NoPointsGiveEmptyFiles) {
  bakery_.bake(job(R"({"node": "tufts", "file": "tufts.glb"})", R"("model": "grass", "density": 0)"));
  EXPECT_THAT(scatter_rows(bakery_, "tufts.csv"), testing::IsEmpty());
  EXPECT_THAT([&] { load("tufts.glb"); }, testing::ThrowsMessage<InputError>(HasSubstr("has no triangles")));
}

TEST_F(ScatterExport, UnityGetsThemOnItsTerrainOnceItHasMirroredX) {
  bakery_.bake(job(R"({"node": "land", "preset": "unity"})"));
  // East of the west edge, and north of the south edge, but for the mirror.
  expect_rows(instances_in("unity/tufts.glb"), glm::dmat4x3(-1, 0, 0, 0, 1, 0, 0, 0, -1, -64, 0, 64));
}

TEST_F(ScatterExport, UnrealGetsATableInItsOwnAxes) {
  // The preset has other ground, so the points keep their heights.
  bakery_.bake(job(R"({"node": "level", "preset": "unreal", "size": 505})")
                   .insert(job("").find("\"land\""), R"("level": {"type": "constant", "value": 0},)"));
  const std::vector<double> cells = numbers_in(bakery_.folder.read("out/unreal/tufts.csv"));
  const glm::dmat4 swap_y_and_z = glm::dmat3(1, 0, 0, 0, 0, 1, 0, 1, 0);
  std::vector<glm::dmat4> found;
  // A name of two numbers, a rotation, a translation, a scale and a variant.
  for (std::span row(cells); row.size() >= 13; row = row.subspan(13)) {
    const NodePose pose{.translation = glm::dvec3(row[6], row[7], row[8]) / 100.0,
                        .rotation = {row[5], row[2], row[3], row[4]},
                        .scale = {row[9], row[10], row[11]}};
    found.push_back(swap_y_and_z * pose.matrix() * swap_y_and_z);
  }
  expect_rows(found, glm::dmat4(1), false);
  EXPECT_EQ(load("unreal/tufts_3.glb").parts.size(), 1);
}

TEST_F(ScatterExport, GodotGetsThemFromTheCornerAndOnThePresetsOwnHeights) {
  const auto transforms = [&] {
    std::vector<glm::dmat4> found;
    for (const auto& patch : multimeshes_in("godot/tufts.tscn")) std::ranges::copy(patch, std::back_inserter(found));
    return found;
  };
  bakery_.bake(job(R"({"node": "land", "preset": "godot"})"));
  expect_rows(transforms(), glm::translate(glm::dmat4(1), {64, 0, 64}));

  bakery_.bake(job(R"({"node": "land", "preset": "godot", "size": 9})"));
  const Image heights = bakery_.field(
      std::string(R"({"extent": 1, "nodes": {"out": {"type": "import", "file": "out/godot/height.exr"}}})"));
  ASSERT_GT(transforms().size(), 50);
  for (const glm::dmat4& each : transforms())
    ASSERT_NEAR(each[3].y, height_between_samples(heights, {16, 16}, {each[3].x, each[3].z}), 0.001);

  bakery_.bake(job(R"({"node": "land", "preset": "godot", "points": []})"));
  EXPECT_FALSE(std::filesystem::exists(bakery_.folder / "out/godot/tufts.tscn"));
}

TEST_F(ScatterExport, AModelFileKeepsItsShapeAndItsPictures) {
  const auto write_png = [&](const std::string& name, int channels, const std::vector<uint8_t>& bytes) {
    PngWriter png(bakery_.folder / name, {2, 1}, {.channels = channels});
    png.write(bytes);
    png.commit();
  };
  write_png("leaf.png", 3, {10, 200, 30, 40, 50, 60});
  write_png("holes.png", 1, {255, 0});
  bakery_.folder.write("leaf.mtl", "newmtl leaf\nKd 1 1 1\nmap_Kd leaf.png\nmap_d holes.png\n");
  bakery_.folder.write(
      "leaf.obj", "mtllib leaf.mtl\nusemtl leaf\nv 1 0 0\nv 2 0 0\nv 1 3 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n");
  const std::string text = job(R"({"node": "tufts", "file": "tufts.glb"})", R"("file": "leaf.obj")");
  bakery_.bake(text);
  expect_rows(instances_in("tufts.glb"), glm::dmat4(1));
  const Model model = load("tufts.glb");
  EXPECT_EQ(model.parts.at(0).origin + model.parts[0].bounds.high, glm::dvec3(2, 3, 0));
  EXPECT_NE(model.materials.at(0).settings["alpha_mode"], "opaque");
  MemoryBlobs blobs;
  std::set<Hash> assets;
  const Value stored = pictures_.store({&model.materials[0].settings, 1}, blobs, assets)[0];
  const Bitmap bitmap(blobs.get(Hash::from_hex(stored["color"]["file"].text())));
  const std::span texels(static_cast<const uint8_t*>(bitmap.texels()), 8);
  EXPECT_THAT(std::vector(texels.begin(), texels.end()), testing::ElementsAre(10, 200, 30, 255, 40, 50, 60, 0));

  std::filesystem::remove(bakery_.folder / "leaf.png");
  EXPECT_THAT(bakery_.refusal(text), testing::AllOf(HasSubstr("nodes.tufts.file"), HasSubstr("leaf.png")));
  std::filesystem::remove(bakery_.folder / "leaf.obj");
  EXPECT_THAT(bakery_.refusal(text), HasSubstr("leaf.obj: there is no such file"));
}

TEST_F(ScatterExport, GodotGetsALargeMapInPatchesThatItCanCull) {
  bakery_.bake(R"({"kind": "terrain", "size": [101, 5], "extent": [200, 8], "nodes": {
      "land": {"type": "constant", "value": 0},
      "tufts": {"type": "scatter", "input": "land", "spacing": 1, "model": "grass"}},
      "outputs": [{"node": "land", "preset": "godot"}, {"node": "tufts", "file": "tufts.csv"}]})");
  size_t count = 0;
  for (const std::vector<glm::dmat4>& patch : multimeshes_in("godot/tufts.tscn")) {
    const auto [west, east] = std::ranges::minmax(patch, {}, [](const glm::dmat4& each) { return each[3].x; });
    EXPECT_LE(east[3].x - west[3].x, 64);
    count += patch.size();
  }
  EXPECT_GT(count, 900);
  EXPECT_EQ(count, scatter_rows(bakery_, "tufts.csv").size());
}

TEST(BuiltInModel, EachVariantIsItsOwnAndReachesIntoTheGround) {
  for (const std::string_view name : choices_of({.choices = kBuiltInModels})) {
    std::set<double> heights;
    for (int variant = 0; variant < kBuiltInVariants; ++variant) {
      const MeshPart part = built_in_model(name, variant, ModelDetail::kGame).parts.at(0);
      heights.insert(part.bounds.high.y);
      EXPECT_LT(part.bounds.low.y, 0) << name;
      EXPECT_GT(part.bounds.high.y, -part.bounds.low.y) << name;
      EXPECT_EQ(part.mesh.colors.size(), part.mesh.positions.size()) << name;
      EXPECT_LT(part.mesh.triangles.size(), 40'000) << name;
    }
    EXPECT_EQ(heights.size(), kBuiltInVariants) << name;
  }
}

TEST(BuiltInModel, AGameGetsTheShapeThatARenderShows) {
  for (const std::string_view name : choices_of({.choices = kBuiltInModels})) {
    const MeshPart fine = built_in_model(name, 2).parts.at(0);
    const MeshPart coarse = built_in_model(name, 2, ModelDetail::kGame).parts.at(0);
    const double size = glm::distance(fine.bounds.low, fine.bounds.high);
    EXPECT_LT(glm::distance(fine.bounds.low, coarse.bounds.low), 0.05 * size) << name;
    EXPECT_LT(glm::distance(fine.bounds.high, coarse.bounds.high), 0.05 * size) << name;
    EXPECT_LT(coarse.mesh.triangles.size(), fine.mesh.triangles.size()) << name;
  }
}

}  // namespace
}  // namespace kiln
