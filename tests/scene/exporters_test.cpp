// OBJ, MTL, PLY and STL files as real exporters write them, where that strays from the format or uses its rarer parts.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "core/error.h"
#include "tests/scene/job_fixture.h"

namespace kiln {
namespace {

using namespace std::string_literals;

constexpr Corners kTriangle{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
constexpr std::string_view kVertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
constexpr std::string_view kPlyVertex = "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n";
constexpr std::string_view kPlyFace = "element face 1\nproperty list uchar int vertex_indices\n";

std::string obj(std::string_view rest) { return fmt::format("{}{}", kVertices, rest); }

std::string ply(std::string_view first, std::string_view second, std::string_view body) {
  return fmt::format("ply\nformat ascii 1.0\n{}{}end_header\n{}", first, second, body);
}

class Exported : public JobFixture {
 public:
  bool is_the_triangle(std::string_view name, std::string_view content) {
    return triangles_of(load_model(name, content)) == std::vector{kTriangle};
  }

  std::string warnings_of(std::string_view name) {
    std::string all;
    for (const std::string& warning : load_file(name, {"environment.color=1"}).warnings) all += warning;
    return all;
  }

  Value material(std::string_view statements, std::string_view header = "") {
    folder.write("m.mtl", fmt::format("{}newmtl m\n{}\n", header, statements));
    return load_model("a.obj", obj("mtllib m.mtl\nusemtl m\nf 1 2 3\n")).materials.at(0);
  }
};

TEST_F(Exported, ATextMayEndInAZeroByteOrCtrlZ) {
  for (const std::string& end : {"\0"s, "\r\n\0"s, "\n\x1A"s, "\n\0\0\0\n"s}) {
    EXPECT_TRUE(is_the_triangle("a.obj", obj("f 1 2 3") + end));
    EXPECT_TRUE(is_the_triangle("a.ply", ply(kPlyVertex, kPlyFace, "0 0 0\n1 0 0\n0 1 0\n3 0 1 2") + end));
    EXPECT_TRUE(is_the_triangle("a.stl", "solid\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendsolid" + end));
    EXPECT_EQ(material("Pr 0.25" + end)["roughness"], 0.25);
  }
  EXPECT_TRUE(mentions(refusal_of_model("a.obj", obj("\0\0\nf 1 2 3\n"s)), "a.obj:4:")) << "within, it is damage";
}

TEST_F(Exported, ZBrushsPolypaintColoursTheVertices) {
  const Mesh mesh = mesh_of(load_model("a.obj", obj("#MRGB ffff0000ff008000\r\n#MRGB 000000ff\r\nf 1 2 3\n")));
  EXPECT_TRUE(near(mesh.colors.at(0), {1, 0, 0}));
  EXPECT_TRUE(near(mesh.colors.at(1), {0, 0.21586, 0}));
  EXPECT_TRUE(near(mesh.colors.at(2), {0, 0, 1}));
}

TEST_F(Exported, IndicesOfUvsOrNormalsThatWereLeftOutAreIgnoredWithAWarning) {
  EXPECT_TRUE(is_the_triangle("a.obj", obj("vn 0 0 1\nf 1/1/1 2/2/1 3/3/1\n")));
  EXPECT_TRUE(mentions(warnings_of("a.obj"), "it has no uvs"));
  EXPECT_TRUE(is_the_triangle("a.obj", obj("f 1//1 2//2 3//3\n")));
  EXPECT_TRUE(mentions(warnings_of("a.obj"), "it has no normals"));
  EXPECT_TRUE(is_the_triangle("a.obj", obj("vt 0 0\nf 1/0/0 2/0/0 3/0/0\n")));
  EXPECT_TRUE(mentions(refusal_of_model("a.obj", obj("vt 0 0\nf 1/1 2/1 3/2\n")), "there are 1 uvs"));
}

RC_GTEST_FIXTURE_PROP(Exported, AFaceMayStandAnywhereAmongWhatItRefersTo, ()) {
  std::vector<std::string> lines{"v 0 0 0\n", "vt 0 1\n", "v 1 0 0\n", "vn 0 0 1\n", "v 0 1 0\n", "vt 0.5 1\n"};
  lines.insert(lines.begin() + *rc::gen::inRange(0, 7), "f 1/1/1 2/2/1 3/1/1\n");
  std::string text;
  for (const std::string& line : lines) text += line;
  const Scene scene = load_model("a.obj", text + "f -3/-2/-1 -2/-1/-1 -1/-2/-1\n");
  RC_ASSERT(triangles_of(scene) == std::vector(2, kTriangle));
  RC_ASSERT(mesh_of(scene).uvs.at(1).x == 0.5F);
}

TEST_F(Exported, ObjLinesThatDrawNothingArePassedOver) {
  EXPECT_TRUE(is_the_triangle("a.obj", obj("f 1 2\nvw 0 0 1\nvn -1.#IND00 1.#QNAN 0\nf 1//1 2//1 3//1\n")));
}

TEST_F(Exported, LibrariesAreFoundAmongSeveralNamesOrByTheModelsOwn) {
  folder.write("my lib.mtl", "newmtl m\nPr 0.25\n");
  for (const char* names : {"gone.mtl my lib.mtl", R"("my lib.mtl" "gone too.mtl")", R"(my\ lib.mtl)"}) {
    const Scene scene = load_model("a.obj", obj(fmt::format("mtllib {}\nusemtl m\nf 1 2 3\n", names)));
    EXPECT_EQ(scene.materials.at(0)["roughness"], 0.25) << names;
  }
  EXPECT_EQ(load_model("my lib.obj", obj("mtllib old.mtl\nusemtl m\nf 1 2 3\n")).materials.at(0)["roughness"], 0.25);
  EXPECT_TRUE(mentions(warnings_of("my lib.obj"), "my lib.mtl is used"));
}

TEST_F(Exported, AMapThatIsNeverDrawnNeedNotExist) {
  EXPECT_EQ(material("map_Ka a.png\nmap_Ns b.png\ndisp c.png\nmap_Kd .\nmap_Ke maps\\"), material(""));
  EXPECT_EQ(material("illum 1\nmap_Ks a.png"), material("illum 1"));
}

TEST_F(Exported, AValueThatIsLeftOutKeepsItsDefault) {
  EXPECT_EQ(material("Kd\nNs nan\nKs 1 -nan 1\nNi none\nillum\nTf"), material(""));
}

TEST_F(Exported, ColoursMayBeXyzOrSpectral) {
  EXPECT_TRUE(near(material("Kd xyz 0.4124 0.2126 0.0193")["color"].vec3(), {1, 0, 0}, 1e-3F));
  EXPECT_TRUE(near(material("Ke xyz 0.9505 1 1.089")["emission"].vec3(), {1, 1, 1}, 1e-3F));
  EXPECT_EQ(material("Kd spectral ident.rfl 1"), material(""));
  EXPECT_TRUE(mentions(warnings_of("a.obj"), "spectral"));
}

TEST_F(Exported, TheIlluminationModelMakesMattMirrorOrGlass) {
  EXPECT_EQ(material("Ks 1 1 1\nNs 100\nillum 1")["specular"], 0);
  EXPECT_EQ(material("Ks 1 1 1\nNs 100\nillum 2")["specular"], 1);

  const Value mirror = material("Kd 0 0 0\nKs 0.75 0.5 0.25\nNs 100\nillum 3");
  EXPECT_EQ(Value::list({mirror["roughness"], mirror["specular"], mirror["ior"], mirror["specular_color"]}).dump(),
            "[0.0,1.0,1000000.0,[0.75,0.5,0.25]]");
  EXPECT_TRUE(near(material("Kd 0.25\nKs 0.5\nillum 5")["color"].vec3(), glm::vec3(0.5))) << "half is under the mirror";

  const auto glass = [&](std::string_view statements) {
    const Value m = material(statements);
    return Value::list({m["transmission"], m["color"], m["ior"], m["thin"], m["alpha"], m["roughness"]}).dump();
  };
  EXPECT_EQ(glass("Kd 0 0 0\nTf 1 0.5 0.25\nNi 1.25\nillum 7"), "[1.0,[1.0,0.5,0.25],1.25,false,1.0,0.0]");
  EXPECT_EQ(glass("Ni 2\nillum 6"), "[1.0,[1.0,1.0,1.0],2.0,false,1.0,0.0]");
  EXPECT_EQ(glass("Kd 0 0 0\nd 0.25\nillum 4"), "[0.75,[0.75,0.75,0.75],1.5,true,1.0,0.0]");
  EXPECT_EQ(glass("Tf 1 0.5 0.25\nillum 4"), "[1.0,[1.0,0.5,0.25],1.5,true,1.0,0.0]");
  EXPECT_EQ(glass("Kd 0 0 0\nTf 1 0.5 0.25\nNi 1\nillum 4"), "[1.0,[1.0,0.5,0.25],1.5,true,1.0,0.0]");
}

TEST_F(Exported, MayasGreyFilterFadesTheSurface) {
  EXPECT_EQ(material("illum 4\nKd 0.5\nTf 0.75 0.75 0.75\nNi 1.00"), material("Kd 0.5\nd 0.75"));
}

TEST_F(Exported, AModelOfGlassAloneMakesNoGlass) {
  const Value plain = material("Kd 0.5\nKs 1\n");
  for (const char* boilerplate : {"illum 4\nTf 1 1 1\nNi 1", "illum 4\nTf 1 1 1\nNi 1.5", "illum 7", "illum 7\nNi 1",
                                  "illum 2\nTf 0.5 0.5 0.5\nNi 1.5"}) {
    EXPECT_EQ(material("Kd 0.5\nKs 1\n"s + boilerplate), plain) << boilerplate;
  }
}

TEST_F(Exported, BlendersTransmissionAndCoatAreRead) {
  const Value glass = material("Ni 1.25\nillum 2\nPc 0.5\nTf 1 1 1", "# Blender 4.2 MTL File\n");
  EXPECT_EQ(Value::list({glass["transmission"], glass["ior"], glass["clearcoat"]}).dump(), "[1.0,1.25,0.5]");
}

TEST_F(Exported, PlyFacesMayComeFirstOrCarryUndeclaredNumbers) {
  EXPECT_TRUE(is_the_triangle("a.ply", ply(kPlyFace, kPlyVertex, "3 0 1 2\n0 0 0\ncomment x\n1 0 0\n0 1 0\n")));
  EXPECT_TRUE(is_the_triangle("a.ply", ply(kPlyVertex, kPlyFace, "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 1 1 1\n")));
  EXPECT_TRUE(mentions(warnings_of("a.ply"), "past what its header declares"));
}

TEST_F(Exported, MeshLabsNameForThePlyItselfIsFilledIn) {
  folder.write("scan_A.ppm", tiny_picture());
  const std::string face =
      fmt::format("{}property list uchar float texcoord\ncomment TextureFile <this>_A.ppm\n", kPlyFace);
  const Scene scene = load_model("scan.ply", ply(kPlyVertex, face, "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 0 0 0 0\n"));
  EXPECT_EQ(bitmap_of(scene.materials.at(0)["color"]).size().width, 1);
}

TEST_F(Exported, StlWordsMayBePartedOrJoinedAndAFacetMayBeAQuad) {
  const std::string start = "solid_1\nfacet\nouterloop\nvertex 0 0 0\nvertex 1 0 0\n";
  const std::string end = "vertex 0 1 0\nend loop\nend facet\nend solid\n";
  EXPECT_TRUE(is_the_triangle("a.stl", start + end));
  EXPECT_EQ(triangles_of(load_model("a.stl", start + "vertex 1 1 0\n" + end)).size(), 2);
  EXPECT_TRUE(mentions(refusal_of_model("a.stl", start + "facet\n" + end), R"(no "endloop")"));
}

}  // namespace
}  // namespace kiln
