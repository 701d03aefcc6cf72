// Files as editors, exporters and version control leave them.

#include <bit>

#include "core/error.h"
#include "import/elevation/ascii_grid.h"
#include "tests/scene/job_fixture.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

using namespace std::string_literals;

constexpr Corners kTriangle{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};

std::string as_utf16(std::u16string_view text, std::endian order = std::endian::little) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + std::u16string(text)) {
    const auto low = static_cast<char>(unit & 255);
    const auto high = static_cast<char>(unit >> 8);
    bytes += order == std::endian::little ? std::string{low, high} : std::string{high, low};
  }
  return bytes;
}

class SavedText : public JobFixture {
 public:
  std::unique_ptr<ElevationFile> open_grid(std::string_view text) {
    return open_ascii_grid(folder.write("grid.asc", text), Value::object());
  }

  std::string refusal_of_grid(std::string_view text) {
    try {
      read_ascii_grid(folder.write("grid.asc", text));
      return {};
    } catch (const InputError& error) {
      return error.what();
    }
  }
};

TEST_F(SavedText, EveryModelFormatIsReadWithAnyByteOrderMark) {
  folder.write("a.bin", GltfWriter().buffer());
  const std::map<std::string, std::string> files{
      {"a.gltf", GltfWriter().gltf("a.bin")},
      {"a.obj", "v 0 0 0\r\nv 1 0 0\r\nv 0 1 0\r\nf 1 2 3\r\n"},
      {"a.ply",
       "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\nelement face 1\n"
       "property list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"},
      {"a.stl", "solid\nfacet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n"}};
  for (const auto& [name, text] : files) {
    const std::u16string wide(text.begin(), text.end());
    for (const std::string& saved : {"\xEF\xBB\xBF" + text, as_utf16(wide), as_utf16(wide, std::endian::big)}) {
      EXPECT_EQ(triangles_of(load_model(name, saved)), std::vector{kTriangle}) << name;
    }
  }
}

TEST_F(SavedText, NamesInUtf16FindTheirFiles) {
  folder.write("木 🌲.ppm", tiny_picture());
  folder.write("ель.mtl", as_utf16(u"newmtl кора\r\nmap_Kd 木 🌲.ppm\r\n"));
  folder.write("ель.obj", "mtllib ель.mtl\nusemtl кора\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  const Scene scene = scene_of(load(as_utf16(uR"({"objects": [{"model": "ель.obj"}]})")));
  EXPECT_EQ(bitmap_of(scene.materials.at(0)["color"]).size().width, 1);
}

TEST_F(SavedText, ANameMatchesInAnyCaseAndWithItsAccentsApart) {
  const std::filesystem::path file = folder.write("Карты/cafe\u0301.ppm", tiny_picture());
  EXPECT_EQ(load(R"({"environment": {"map": "КАРТЫ/CAF\u00c9.ppm"}})").files.back(), file);
  EXPECT_TRUE(mentions(refusal(R"({"environment": {"map": "Карты/cafe.ppm"}})"), "no such file"));
}

TEST_F(SavedText, ABinaryStlMayStartLikeUtf16) {
  const std::string file =
      "\xFF\xFE" + std::string(78, ' ') + "\1\0\0\0"s + std::string(12, '\0') + GltfWriter().buffer() + "\0\0"s;
  EXPECT_EQ(triangles_of(load_model("a.stl", file)), std::vector{kTriangle});
}

TEST_F(SavedText, AGitLfsPointerIsNamedWhateverItStandsFor) {
  for (const char* name : {"a.glb", "a.fbx", "a.hdr"})
    folder.write(name, "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_TRUE(mentions(refusal_of_file("a.glb"), "a.glb: this is a Git LFS pointer"));
  EXPECT_TRUE(mentions(refusal_of_file("a.fbx"), "a.fbx: this is a Git LFS pointer"));
  EXPECT_TRUE(mentions(refusal(R"({"environment": {"map": "a.hdr"}})"), "a.hdr: this is a Git LFS pointer"));
}

TEST_F(SavedText, AGridIsTheSameHoweverItIsSaved) {
  for (const std::string& text :
       {"ncols 2\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 2.5\nNODATA_value -9\n1.5 2\n-9 4\n"s,
        "\xEF\xBB\xBF\r\n# Hill\r\n NCOLS\t2\r\n NROWS\t2\r\nXLLCENTER 101,25\r\nYLLCORNER 200\r\nCELLSIZE 2,5\r\n"
        "NODATA_VALUE -9\r\n1,5 +2 -9\r\n4\r\n\x1a"s,
        as_utf16(u"nrows 2\rncols 2\rxllcorner 1e2\ryllcenter 201.25\rdx 2.5\rdy 2.5\rnodata_value -9\r1.5 2\r-9 4")}) {
    const std::unique_ptr<ElevationFile> grid = open_grid(text);
    std::vector<float> values(4);
    grid->read_rows(0, 2, values.data());
    EXPECT_EQ(values, (std::vector<float>{1.5, 2, -9, 4}));
    EXPECT_EQ(grid->nodata, -9);
    EXPECT_EQ(grid->georeference.value().transform(), (Georeference::Transform{100, 2.5, 0, 205, 0, -2.5}));
  }
}

TEST_F(SavedText, AGridTakesItsUnitsFromTheFilesBesideIt) {
  folder.write("grid.PRJ", R"(LOCAL_CS["site",UNIT["foot",0.3048]])");
  folder.write("grid.asc.aux.xml",
               R"(<PAMDataset><PAMRasterBand band="1"><Scale>0.5</Scale></PAMRasterBand></PAMDataset>)");
  const std::unique_ptr<ElevationFile> grid = open_grid("ncols 2\nnrows 2\ncellsize 100\nnan 2 3 4\n");
  EXPECT_NEAR(grid->to_metres.value()[0].x, 0.3048, 1e-9);
  EXPECT_EQ(grid->scale, 0.5);
}

TEST_F(SavedText, AGridThatCouldBeMisreadIsRefusedWithItsLine) {
  const std::string size = "ncols 2\nnrows 1\n";
  EXPECT_EQ(refusal_of_grid(size + "cellsize 3O\n1 2"), R"(line 3: "3O" is not a number)");
  EXPECT_EQ(refusal_of_grid(size + "cellsize -3\n1 2"), "line 3: cellsize must be above 0");
  EXPECT_EQ(refusal_of_grid(size + "cellsize 3\nNODATA 2\n1 2"),
            R"(line 4: unknown key "nodata"; did you mean "nodata_value"?)");
  EXPECT_EQ(refusal_of_grid(size + "cellsize 3\n1.5 1,200"), R"(line 4: "1,200" is not a number)");
  EXPECT_EQ(refusal_of_grid(size + "cellsize 3\n1 +"), R"(line 4: "+" is not a number)");
  EXPECT_EQ(refusal_of_grid(size + "1 2"), "its header has no cellsize");
}

}  // namespace
}  // namespace kiln
