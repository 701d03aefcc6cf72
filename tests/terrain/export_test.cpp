#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "core/error.h"
#include "job/terrain/terrain_job.h"
#include "picture/delivery.h"
#include "picture/terrain/manifest.h"
#include "shaders/terrain/support/map_grid.h"
#include "tests/terrain/bakery.h"

namespace kiln {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

class TerrainExport : public testing::Test {
 protected:
  static std::string job(std::string_view size, std::string_view outputs, std::string_view extent = "1000") {
    return fmt::format(R"({{"size": {}, "extent": {}, "outputs": [{}], "nodes": {{
        "out": {{"type": "fbm", "wavelength": 300, "amplitude": 400}},
        "north": {{"type": "linear", "amplitude": 1000}}, "half": {{"type": "constant", "value": 0.5}},
        "third": {{"type": "radial"}}, "none": {{"type": "constant"}},
        "paint": {{"type": "color", "color": "#4080c0"}}}}}})",
                       size, extent, outputs);
  }

  // `entry` is the file's entry in the manifest.
  Image import_back(const std::string& file, const Value& entry, const Value& node = Value::object()) {
    const Value import = node.with("type", "import").with("file", "out/" + file).with("range", entry["range"]);
    return bakery_.field(Value::object({{"extent", 1000}, {"nodes", Value::object({{"out", import}})}}));
  }

  static float half_step(const Value& entry) {
    if (!entry.has("range")) return 0;
    const glm::vec2 range = entry["range"].vec2();
    return (range.y - range.x) / 65535 * 0.51F;
  }

  Bakery bakery_;
};

TEST_F(TerrainExport, EveryHeightFormatImportsBackWithinItsQuantisation) {
  const std::string text = job("[70, 530]", R"({"node": "out", "file": "a.png"}, {"node": "out", "file": "a.r16"},
      {"node": "out", "file": "deep/a.exr"}, {"node": "out", "file": "a.TIF"}, {"node": "out", "file": "b.png", "range": [-500, 500]})");
  const Image heights = bakery_.field(text);
  const Value manifest = bakery_.bake(text);
  for (const Value& entry : manifest["outputs"].items()) {
    const std::string file = entry["files"].items()[0].text();
    const Image back = import_back(file, entry, Value::object({{"size", pair_of({70, 530})}}));
    EXPECT_LE(largest_difference(back, heights), half_step(entry)) << file;
  }
  const auto [lowest, highest] = std::ranges::minmax(cells_of(heights));
  EXPECT_EQ(manifest["height_range"].vec2(), glm::vec2(lowest, highest));
  EXPECT_EQ(bakery_.read_with_gdal("out/preview.png").rect().size(), (Size{70, 70}));
}

TEST_F(TerrainExport, IntegerFilesImportBackWithinTheirSteps) {
  const std::string text = job(
      "300",
      R"({"node": "north", "file": "a.tif", "bits": 8}, {"node": "north", "file": "b.tif", "bits": 16}, {"node": "north", "file": "c.png", "bits": 8})");
  const Image heights = bakery_.field(text, "north");
  const Value entry = bakery_.bake(text)["outputs"].items()[2];
  EXPECT_NEAR(largest_difference(import_back("a.tif", {}), heights), 500.0 / 255, 0.02);
  EXPECT_NEAR(largest_difference(import_back("b.tif", {}), heights), 500.0 / 65535, 2e-4);
  EXPECT_NEAR(largest_difference(import_back("c.png", entry), heights), 500.0 / 255, 0.02);
}

TEST_F(TerrainExport, AGeoTiffIsTiledAndKeepsItsScale) {
  bakery_.bake(job("[21, 11]", R"({"node": "out", "file": "a.tif"})", "[0.1, 0.2]"));
  EXPECT_THAT(bakery_.run("gdalinfo out/a.tif"), HasSubstr("Block=256x256 Type=Float32"));
  const Value back =
      bakery_.settings(Value::parse(R"({"nodes": {"a": {"type": "import", "file": "out/a.tif"}}, "height": "a"})"));
  EXPECT_EQ(back["extent"].vec2(), glm::vec2(0.1, 0.2));
}

TEST_F(TerrainExport, EveryPresetImportsBackWithinItsQuantisation) {
  for (const auto& [preset, size] : {std::pair{"unreal", "505"}, {"unity", "1025"}, {"godot", "256"}}) {
    const std::string text = job(size, fmt::format(R"({{"node": "out", "preset": "{}"}})", preset));
    const Value entry = bakery_.bake(text)["outputs"].items()[0];
    const Image back =
        import_back(entry["files"].items()[0].text(), entry, Value::object({{"south_first", entry.has("unity")}}));
    EXPECT_LE(largest_difference(back, bakery_.field(text)), half_step(entry)) << preset;
  }
}

TEST_F(TerrainExport, UnrealsScalesRebuildTheHeightsAndItsWeightsAddUp) {
  const Value manifest =
      bakery_.bake(job("505", R"({"node": "north", "preset": "unreal", "layers": ["third", "half", "out"]})"));
  const Value unreal = manifest["outputs"].items()[0]["unreal"];
  EXPECT_NEAR(unreal["x_scale"].number(), 100000.0 / 504, 1e-3);
  EXPECT_NEAR(unreal["z_scale"].number(), 195.3125, 1e-3);
  // The engine puts a vertex (value - 32768) / 128 units up, in centimetres.
  const float value = bakery_.read_with_gdal("out/unreal/height.png").at(0, 9, 126);
  EXPECT_NEAR((value - 32768) / 128 * unreal["z_scale"].number() + unreal["z_location"].number(), 75000, 2);

  std::vector<float> sums(size_t{505} * 505);
  for (const char* layer : {"third", "half", "out"}) {
    std::ranges::transform(sums, cells_of(bakery_.read_with_gdal(fmt::format("out/unreal/weight_{}.png", layer))),
                           sums.begin(), std::plus());
  }
  EXPECT_THAT(sums, Each(255));
  // The ground faces south at 45 degrees, which is down the picture: 255 * (1 + sin 45) / 2.
  EXPECT_EQ(bakery_.read_with_gdal("out/unreal/normal.png", 2).at(0, 9, 9), 218);
}

TEST_F(TerrainExport, UnityGetsLittleEndianRowsFromTheSouthAndGreenUp) {
  bakery_.bake(job("[33, 65]", R"({"node": "north", "preset": "unity"})"));
  const std::string south = bakery_.folder.read("out/unity/height_0_0.raw");
  const std::string north = bakery_.folder.read("out/unity/height_0_1.raw");
  ASSERT_EQ(south.size(), 33 * 33 * 2);
  EXPECT_EQ(south.substr(0, 2), std::string(2, '\0'));
  // The second row is 1 / 64 of the way up: 1024.
  EXPECT_EQ(south.substr(66, 2), std::string("\0\4", 2));
  EXPECT_EQ(south.substr(south.size() - 66), north.substr(0, 66));
  EXPECT_EQ(bakery_.read_with_gdal("out/unity/normal_0_0.png", 2).at(0, 9, 9), 37);
}

TEST_F(TerrainExport, UnitysTileNamesSortInTheOrderThatTerrainToolsLaysThem) {
  const Value entry =
      bakery_.bake(job("[385, 353]", R"({"node": "out", "preset": "unity", "tile": 33})"))["outputs"].items()[0];
  std::set<std::string> sorted;
  for (const Value& file : entry["files"].items()) sorted.insert(file.text());
  ASSERT_EQ(sorted.size(), 12 * 11);
  for (int index = 0; const std::string& name : sorted) {
    EXPECT_EQ(name, fmt::format("unity/height_{:02}_{:02}.raw", index / 11, index % 11));
    ++index;
  }
}

TEST_F(TerrainExport, UnityGetsTheSizeOfAllItsTilesAndAWarningPastTerrainToolsLimit) {
  const Value entry =
      bakery_.bake(job("65", R"({"node": "north", "preset": "unity", "tile": 33})", "200000"))["outputs"].items()[0];
  EXPECT_EQ(entry["unity"]["total_size"].vec3(), glm::vec3(200000, 1000, 200000));
  EXPECT_THAT(bakery_.warnings, testing::ElementsAre(HasSubstr("at most 100000 m")));
}

TEST_F(TerrainExport, GodotGetsAControlMapAndAColourThatLeavesRoughnessAlone) {
  bakery_.bake(
      job("64", R"({"node": "out", "preset": "godot", "color": "paint", "layers": ["none", "half", "north"]})"));
  EXPECT_THAT(cells_of(bakery_.read_with_gdal("out/godot/color.png", 3)), Each(0xc0));
  EXPECT_THAT(cells_of(bakery_.read_with_gdal("out/godot/color.png", 4)), Each(128));
  EXPECT_FALSE(std::filesystem::exists(bakery_.folder / "out/godot/splat.png"));
  const Image control = import_back("godot/control.exr", {});
  // Base, overlay and blend. The third layer is 0 in the last row, and 1000 / 63 in the one before.
  const auto fields = [&](int y) {
    const auto bits = std::bit_cast<uint32_t>(control.at(0, 5, y));
    return std::array{bits >> 27U, bits >> 22U & 31U, bits >> 14U & 255U, bits & 0x3fffU};
  };
  EXPECT_THAT(fields(63), testing::ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(fields(62), testing::ElementsAre(2, 1, 8, 0));
}

TEST_F(TerrainExport, GodotsCellsAreResampledToASpacingThatTerrain3DKeeps) {
  for (const auto& [extent, spacing] : {std::pair{"10", 0.25}, {"20000", 100}}) {
    const Value entry = bakery_.bake(job("65", R"({"node": "out", "preset": "godot"})", extent))["outputs"].items()[0];
    EXPECT_EQ(entry["godot"]["vertex_spacing"].precise_number(), spacing);
    EXPECT_EQ((import_back("godot/height.exr", {}).rect().width - 1) * spacing, std::stod(extent));
  }
  EXPECT_THAT(bakery_.warnings, testing::ElementsAre(HasSubstr("41 x 41"), HasSubstr("201 x 201")));
  EXPECT_THAT(bakery_.refusal(job("65", R"({"node": "out", "preset": "godot", "size": 65})", "10")),
              HasSubstr("0.25 to 100"));
}

// These are the checks in Terrain3D's import_images and its importer's set_import_position.
TEST_F(TerrainExport, EveryGodotFileFitsWhereTheManifestPutsIt) {
  for (const auto& [size, tile] :
       {std::pair{4096, 0}, {4097, 0}, {16384, 0}, {16385, 0}, {32768, 0}, {2048, 64}, {18000, 2048}}) {
    const std::string output =
        fmt::format(R"({{"node": "out", "preset": "godot", "tile": {}}})", tile > 0 ? Value(tile).dump() : "null");
    const TerrainBake bake(bakery_.settings(Value::parse(job(std::to_string(size), output, "10000"))));
    const ExportTiling& tiling = bake.products[0].tiling;
    const Value godot =
        Value::parse(manifest_text(bake, {{*bake.height, {0, 1}}}, {}, {}, {}))["outputs"].items()[0]["godot"];
    const auto region = static_cast<int>(godot["region_size"].integer());
    EXPECT_LE(region, 2048);
    for (int index = 0; index < tiling.count(); ++index) {
      const Size at =
          size_of_pair(tiling.count() > 1 ? godot["tile_positions"].items().at(index) : godot["import_position"]);
      EXPECT_LE(std::max(std::abs(at.width), std::abs(at.height)), std::min(8192, 16 * region)) << size;
      EXPECT_LE(std::max(at.width + tiling.rect(index).width, at.height + tiling.rect(index).height), 16 * region)
          << size;
      EXPECT_EQ(at.width % region, 0) << size;
      EXPECT_LE(tiling.rect(index).width, 16384);
    }
  }
  EXPECT_THAT(bakery_.refusal(job("32769", R"({"node": "out", "preset": "godot"})", "10000")),
              HasSubstr("32768 a side"));
}

TEST_F(TerrainExport, AGodotJobThatAnEarlierReleaseQueuedIsStillTaken) {
  const TerrainBake bake(Value::parse(job("40000", R"({"node": "out", "preset": "godot", "tile": 2048})", "10")));
  EXPECT_EQ(bake.products[0].tiling.count(), 400);
}

TEST_F(TerrainExport, EveryPictureRecordsItsJobAndKilnsVersion) {
  const Value manifest = bakery_.bake(
      job("9",
          R"({"node": "out", "file": "a.png"}, {"node": "out", "file": "a.exr"}, {"node": "out", "file": "a.tif"})"),
      0, {.job_file = "hill.json"});
  EXPECT_EQ(manifest["job"], "hill.json");
  EXPECT_THAT(manifest["software"].text(), testing::StartsWith("Kiln "));
  for (const char* file : {"out/a.png", "out/a.exr", "out/a.tif", "out/preview.png"})
    EXPECT_THAT(bakery_.folder.read(file), AllOf(HasSubstr("hill.json"), HasSubstr(manifest["software"].text())))
        << file;
}

TEST_F(TerrainExport, SizesThatAnEngineCannotTakeAreNamed) {
  EXPECT_THAT(bakery_.refusal(job("513", R"({"node": "out", "preset": "unreal"})")),
              AllOf(HasSubstr("513 x 513"), HasSubstr("505, 1009")));
  EXPECT_THAT(bakery_.refusal(job("512", R"({"node": "out", "preset": "unity"})")), HasSubstr("513"));
  EXPECT_THAT(bakery_.refusal(job("5000", R"({"node": "out", "preset": "unity"})")), HasSubstr("multiple of 4096"));
  EXPECT_THAT(bakery_.refusal(job("256", R"({"node": "out", "preset": "godot", "tile": 100})")), HasSubstr("64, 128"));
  EXPECT_THAT(bakery_.refusal(job("[256, 128]", R"({"node": "out", "preset": "godot"})")), HasSubstr("square cells"));
}

TEST_F(TerrainExport, ExportTilesCoverTheMapWithOrWithoutSharedEdges) {
  const std::string text = job(
      "[21, 16]",
      R"({"node": "out", "file": "a.tif", "tile": 11, "shared_edges": true}, {"node": "out", "file": "b.tif", "tile": 11})");
  const Image heights = bakery_.field(text);
  bakery_.bake(text, 7);
  for (const auto& [file, rect] :
       {std::pair{"out/a_x1_y1.tif", Rect{10, 10, 11, 6}}, {"out/b_x1_y1.tif", Rect{11, 11, 10, 5}}}) {
    Image part(rect, 1);
    part.paste(heights);
    EXPECT_EQ(cells_of(bakery_.read_with_gdal(file)), cells_of(part));
  }
  bakery_.run("gdalbuildvrt -q joined.vrt out/b_*.tif");
  EXPECT_EQ(largest_difference(bakery_.read_with_gdal("joined.vrt"), heights), 0);
}

TEST_F(TerrainExport, FilesDoNotDependOnTheComputeTiles) {
  const std::string text = job(
      "65",
      R"({"node": "out", "preset": "unity", "color": "paint"}, {"node": "out", "file": "a.tif"}, {"node": "out", "file": "a.glb"})");
  const auto digests = [&](int tile) {
    bakery_.bake(text, tile);
    return bakery_.run("find out -type f | sort | xargs sha256sum");
  };
  EXPECT_EQ(digests(9), digests(0));
}

TEST_F(TerrainExport, ColoursAreSrgbAndMasksAreNotStretched) {
  bakery_.bake(job(
      "9",
      R"({"node": "paint", "file": "a.png"}, {"node": "half", "file": "b.png"}, {"layers": ["none", "none"], "file": "c.png"})"));
  EXPECT_THAT(cells_of(bakery_.read_with_gdal("out/a.png", 3)), Each(0xc0));
  EXPECT_THAT(cells_of(bakery_.read_with_gdal("out/b.png")), Each(32768));
  EXPECT_THAT(cells_of(bakery_.read_with_gdal("out/c.png")), Each(255)) << "the first layer covers what none claims";
}

TEST_F(TerrainExport, NamesCannotEscapeOrCollide) {
  for (const char* name : {"../a.png", "/tmp/a.png", "b/../../a.png", R"(a\u001b.png)"}) {
    EXPECT_THAT(bakery_.refusal(job("9", fmt::format(R"({{"node": "out", "file": "{}"}})", name))),
                HasSubstr("inside the output folder"));
  }
  for (const char* name : {"A.png", "./a.png", "preview.png", "a.png/b.png"}) {
    EXPECT_THAT(bakery_.refusal(job(
                    "9", fmt::format(R"({{"node": "out", "file": "a.png"}}, {{"node": "out", "file": "{}"}})", name))),
                HasSubstr("already uses"));
  }
}

TEST_F(TerrainExport, AnInputIsNeverOverwritten) {
  const std::filesystem::path input = bakery_.folder.write("a.tif", "heights");
  const Value settings = bakery_.settings(Value::parse(job("9", R"({"node": "out", "file": "a.tif"})")));
  EXPECT_THROW(open_terrain_delivery(settings, {.paths = {bakery_.folder.path()}, .inputs = {input}}), InputError);
  EXPECT_THROW(open_terrain_delivery(settings, {.paths = {input}}), InputError);
}

TEST_F(TerrainExport, UnrealGetsOneFileUnlessTilesAreAskedForAndThenTheirImporterIsNamed) {
  const auto heights = [&](std::string_view size, std::string_view keys) {
    return bakery_.bake(job(size, fmt::format(R"({{{} "node": "out", "preset": "unreal"}})", keys)))["outputs"]
        .items()[0];
  };
  EXPECT_EQ(heights("[1009, 505]", "")["files"], Value::list({"unreal/height.png"}));
  EXPECT_EQ(heights("[1009, 505]", R"("tile": 505,)")["unreal"]["importer"], "World Composition");
  EXPECT_EQ(heights("[1010, 505]", R"("shared_edges": false,)")["unreal"]["importer"], "World Partition");
}

TEST_F(TerrainExport, APresetWithASizeOfItsOwnCoversTheSameLand) {
  const Value entry =
      bakery_
          .bake(job("200",
                    R"({"node": "north", "preset": "unity", "size": 65, "color": "paint", "layers": ["half", "half"]},
                              {"node": "north", "file": "a.exr"})"))["outputs"]
          .items()[0];
  EXPECT_EQ(entry["size"], pair_of({65, 65}));
  EXPECT_EQ(entry["unity"]["terrain_size"].vec3(), glm::vec3(1000));
  const Image back = import_back("unity/height.raw", entry, Value::object({{"south_first", true}}));
  EXPECT_NEAR(back.at(0, 9, 16), 750, 0.1);
  EXPECT_EQ(bakery_.read_with_gdal("out/unity/normal.png", 2).at(0, 9, 9), 37);
  EXPECT_THAT(cells_of(bakery_.read_with_gdal("out/unity/color.png", 3)), AllOf(testing::SizeIs(65 * 65), Each(0xc0)));
  EXPECT_THAT(cells_of(bakery_.read_with_gdal("out/unity/splat.png", 2)), Each(127));
}

TEST_F(TerrainExport, APreviewGivesEachEngineTheNearestSizeThatItTakesAndSaysSo) {
  MemoryBlobs blobs;
  std::vector<std::string> warnings;
  const auto preview = [&](std::string_view size, std::string_view output) {
    const TerrainImportOptions options{true, [&](const std::string& warning) { warnings.push_back(warning); }};
    return import_terrain_job(Value::parse(job(size, output, "[1000, 500]")), {}, {}, blobs, options)["outputs"]
        .items()[0]["size"];
  };
  EXPECT_EQ(preview("513", R"({"node": "out", "preset": "unity"})"), Value());
  EXPECT_THAT(warnings, testing::IsEmpty());
  EXPECT_EQ(preview("513", R"({"node": "out", "preset": "unreal", "tile": 2017})"), pair_of({505, 505}));
  EXPECT_THAT(warnings, testing::ElementsAre(AllOf(HasSubstr("513 x 513"), HasSubstr("505 x 505"))));
  EXPECT_EQ(preview("16385", R"({"node": "out", "preset": "unreal"})"), pair_of({16257, 16257}));
  EXPECT_EQ(preview("500", R"({"node": "out", "preset": "unity"})"), pair_of({513, 513}));
  EXPECT_EQ(preview("513", R"({"node": "out", "preset": "godot"})"), pair_of({513, 257}));
  EXPECT_THROW(preview("513", R"({"node": "out", "preset": "unreal", "tile": 512})"), InputError);
}

TEST_F(TerrainExport, NoNameOfAPresetLeavesTheOutputFolder) {
  for (const char* keys : {R"("folder": "..")", R"("folder": "")", R"("folder": "/tmp")", R"("folder": "a\\..\\..")",
                           R"("layers": ["/../../a"])"}) {
    EXPECT_THAT(bakery_.refusal(fmt::format(R"({{"size": 505, "nodes": {{"/../../a": {{"type": "constant"}}}},
                    "outputs": [{{"node": "/../../a", "preset": "unreal", {}}}]}})",
                                            keys)),
                HasSubstr("inside the output folder"))
        << keys;
  }
}

}  // namespace
}  // namespace kiln
