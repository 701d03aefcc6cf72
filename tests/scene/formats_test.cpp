#include <algorithm>
#include <glm/geometric.hpp>

#include "core/error.h"
#include "tests/scene/job_fixture.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

using namespace std::string_literals;
using Formats = JobFixture;

constexpr Corners kTriangle{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
constexpr const char* kObjVertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

std::string obj(std::string_view rest) { return kObjVertices + std::string(rest); }

std::string ply_header(std::string_view format, std::string_view vertex_extra = "", std::string_view face_extra = "") {
  return fmt::format(
      "ply\nformat {} 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n{}"
      "element face 1\nproperty list uchar uchar vertex_indices\n{}end_header\n",
      format, vertex_extra, face_extra);
}

std::string triangle_bytes() { return std::string(GltfWriter::bytes_of(std::vector{kTriangle})); }

TEST_F(Formats, ObjAsToolsSaveItGivesTheSameTriangle) {
  for (const std::string& text :
       {obj("f 1 2 3"), obj("f -3 -2 -1 # last\n"), obj("g a b\ns off\nf 1// 2 \\\n 3\n"),
        "\xEF\xBB\xBF# Made here\r\n\r\nv\t0 0 0 1\r\n v +1.0e0 0 0\r\nv 0 1 -0\r\nf 1 2 3 \r\n"s,
        "v 0 0 0\rv 1 0 0\rv 0 1 0\rf 1 2 3\r"s}) {
    EXPECT_EQ(triangles_of(load_model("a b.OBJ", text)), std::vector{kTriangle}) << text;
  }
}

TEST_F(Formats, ObjCornersHaveTheirOwnUvsNormalsAndColours) {
  const Mesh mesh = mesh_of(load_model(
      "a.obj", "v 0 0 0 1 0.5 0\nv 1 0 0 0 0 0\nv 0 1 0 0 0 0\nvt 0 0\nvt 0.5 0.25\nvn 0 3 4\nf 1/2/1 2/1/1 3/1/1\n"));
  EXPECT_EQ(mesh.uvs.at(0), glm::vec2(0.5, 0.75));
  EXPECT_TRUE(near(mesh.normals.at(0), {0, 0.6, 0.8}));
  EXPECT_TRUE(near(mesh.colors.at(0), {1, 0.21404, 0}));
}

TEST_F(Formats, AConcaveFaceIsCoveredExactly) {
  // An L of area 3, which a fan from its first corner would overshoot.
  float area = 0;
  for (const Corners& corners :
       triangles_of(load_model("a.obj", "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6\n"))) {
    const float signed_area = glm::cross(corners[1] - corners[0], corners[2] - corners[0]).z / 2;
    EXPECT_GT(signed_area, 0);
    area += signed_area;
  }
  EXPECT_EQ(area, 3);
}

TEST_F(Formats, ASpiralIsCoveredExactly) {
  constexpr int kSide = 2048;
  std::vector<glm::dvec2> corners;
  std::string vertices;
  std::string face = "f";
  for (int i = 0; i < 2 * kSide; ++i) {
    const int step = std::min(i, 2 * kSide - 1 - i);
    const double radius = (i < kSide ? 200 : 190) + 2 * step;
    corners.push_back(glm::round(radius * glm::dvec2(std::cos(step / 2.0), std::sin(step / 2.0))));
    vertices += fmt::format("v {} {} 0\n", corners[i].x, corners[i].y);
    face += fmt::format(" {}", i + 1);
  }
  double shoelace = 0;
  for (size_t i = 0; i < corners.size(); ++i) {
    const glm::dvec2 next = corners[(i + 1) % corners.size()];
    shoelace += corners[i].x * next.y - next.x * corners[i].y;
  }
  double covered = 0;
  for (const Corners& triangle : triangles_of(load_model("a.obj", vertices + face))) {
    covered += std::abs(glm::cross(triangle[1] - triangle[0], triangle[2] - triangle[0]).z);
  }
  EXPECT_NEAR(covered / shoelace, 1, 1e-6);
}

TEST_F(Formats, ColoursRunUpTo255IfAnyVertexShowsIt) {
  const std::string floats = "property float red\nproperty float green\nproperty float blue\n";
  for (const Scene& scene :
       {load_model("a.obj", "v 0 0 0 1 1 1\nv 1 0 0 255 128 0\nv 0 1 0 0 0 0\nf 1 2 3\n"),
        load_model("a.ply", ply_header("ascii", floats) + "0 0 0 1 1 1\n1 0 0 255 128 0\n0 1 0 0 0 0\n3 0 1 2\n")}) {
    EXPECT_TRUE(near(mesh_of(scene).colors.at(0), glm::vec3(1 / 255.0 / 12.92)));
    EXPECT_TRUE(near(mesh_of(scene).colors.at(1), {1, 0.21586, 0}));
  }
}

TEST_F(Formats, WithoutNormalsGentleBendsAreSmoothAndCornersAreSharp) {
  const auto normal_at_fold = [&](std::string_view far_corner, std::string_view smoothing) {
    const Mesh mesh =
        mesh_of(load_model("a.obj", obj(fmt::format("v {}\n{}f 1 2 3\nf 1 3 4\n", far_corner, smoothing))));
    return mesh.normals.empty() ? glm::vec3(0) : mesh.normals[mesh.triangles[0].x];
  };
  // Folded by 20 degrees, the normal leans by 10.
  EXPECT_TRUE(near(normal_at_fold("-0.939693 0 0.342020", ""), {0.173648, 0, 0.984808}));
  EXPECT_TRUE(near(normal_at_fold("0 0 -1", ""), {0, 0, 1}));
  EXPECT_EQ(normal_at_fold("-0.939693 0 0.342020", "s off\n"), glm::vec3(0));
}

TEST_F(Formats, MapCoordinatesKeepTheirMillimetres) {
  const Corners corners =
      triangles_of(
          load_model("a.obj", "v 500000 20 4000000\nv 500000.001 20 4000000\nv 500000 20 4000000.002\nf 1 2 3\n"))
          .at(0);
  EXPECT_TRUE(near(corners[1] - corners[0], {0.001, 0, 0}, 1e-8));
  EXPECT_TRUE(near(corners[2] - corners[0], {0, 0, 0.002}, 1e-8));
}

TEST_F(Formats, MtlPathsMayHaveSpacesBackslashesAndTheWrongCase) {
  folder.write("Maps/Old Wood.ppm", tiny_picture());
  folder.write("textures/glow.ppm", tiny_picture({1, 2, 3, 4, 5, 6}));
  folder.write("my lib.mtl",
               "newmtl Material #25 \r\nKd 0.5 0.5 0.5\r\nNs 30\r\nTr 1\r\n"
               "map_Kd -s 2 3 -clamp on .\\MAPS\\old wood.PPM\r\nmap_Ke C:\\Users\\art\\Glow.ppm\r\n");
  const Value material = load_model("a.obj", obj("mtllib My Lib.mtl\nusemtl Material #25\nf 1 2 3\n")).materials.at(0);
  EXPECT_EQ(bitmap_of(material["color"]).size().width, 1);
  EXPECT_EQ(bitmap_of(material["emission"]).size().width, 2);
  EXPECT_EQ(material["color"]["factor"].vec3().x, 0.5);
  EXPECT_EQ(material["color"]["offset"].vec2(), glm::vec2(0, -2));
  EXPECT_EQ(material["color"]["wrap_u"], "clamp");
  EXPECT_EQ(material["roughness"], 0.5);
  EXPECT_EQ(material["alpha"], 1);
}

TEST_F(Formats, AMapsOptionsMayFollowItsName) {
  folder.write("a b.ppm", tiny_picture());
  folder.write("a -o 2.ppm", tiny_picture({1, 2, 3, 4, 5, 6}));
  folder.write("a.mtl", "newmtl m\nbump a b.ppm -bm 0.25 -s 2 2\nmap_Kd a -o 2.ppm\n");
  const Value material = load_model("a.obj", obj("mtllib a.mtl\nusemtl m\nf 1 2 3\n")).materials.at(0);
  EXPECT_EQ(material["normal_scale"], 0.25);
  EXPECT_EQ(material["normal_map"]["scale"].vec2(), glm::vec2(2));
  EXPECT_EQ(bitmap_of(material["color"]).size().width, 2);
}

TEST_F(Formats, AnMtlFromBlenderGivesItsRoughnessAndMetal) {
  folder.write("a.mtl", "# Blender MTL File: 'None'\nnewmtl m\nNs 250\nKa 0.75 0.75 0.75\nillum 3\n");
  const Value material = load_model("a.obj", obj("mtllib a.mtl\nusemtl m\nf 1 2 3\n")).materials.at(0);
  EXPECT_EQ(material["roughness"], 0.5);
  EXPECT_EQ(material["metallic"], 0.75);
}

TEST_F(Formats, AColourMapIsDimmedOnlyByAColourThatIsMeantTo) {
  folder.write("a.ppm", tiny_picture());
  const auto factor = [&](std::string_view library) {
    folder.write("a.mtl", library);
    return load_model("a.obj", obj("mtllib a.mtl\nusemtl m\nf 1 2 3\n")).materials.at(0)["color"]["factor"].vec3().x;
  };
  EXPECT_EQ(factor("newmtl other\nKd 0.5\nnewmtl m\nmap_Kd a.ppm\n"), 1);
  EXPECT_EQ(factor("newmtl m\nmap_Kd a.ppm\nKd 0.5\n"), 0.5);
  EXPECT_EQ(factor("# Blender MTL File\nnewmtl m\nKd 0.8 0.8 0.8\nmap_Kd a.ppm\n"), 1);
}

TEST_F(Formats, EveryMissingMapIsListedWithAWayToGoOn) {
  folder.write("a.mtl", "newmtl m 1\nmap_Kd a.png\nmap_Ks b.png\nmap_Ka c.png\n");
  const std::string message = refusal_of_model("a.obj", obj("mtllib a.mtl\nusemtl m 1\nf 1 2 3\n"));
  EXPECT_TRUE(mentions(message, R"(missing: "a.png", "b.png";)"));
  EXPECT_TRUE(mentions(message, R"(--set 'materials."m 1".color=null' --set 'materials."m 1".specular=null')"));
  EXPECT_EQ(refusal_of_file("a.obj", {R"(materials."m 1".color=null)", R"(materials."m 1".specular=null)"}), "");
}

TEST_F(Formats, GreyMapsBecomeAlphaAndNormals) {
  folder.write("grey.ppm", tiny_picture({0, 0, 0, 100, 100, 100, 255, 255, 255}));
  folder.write("a.mtl", "newmtl m\nmap_d grey.ppm\nbump -bm 2 grey.ppm\n");
  const Value material = load_model("a.obj", obj("mtllib a.mtl\nusemtl m\nf 1 2 3\n")).materials.at(0);
  const auto middle_texel = [&](const Value& map) { return static_cast<const uint8_t*>(bitmap_of(map).texels()) + 4; };
  EXPECT_EQ(middle_texel(material["alpha"])[3], 100);
  EXPECT_LT(middle_texel(material["normal_map"])[0], 128) << "the ground rises to the right, so its normal leans left";
  EXPECT_EQ(middle_texel(material["normal_map"])[2], 255);
  EXPECT_EQ(material["normal_scale"], 2);
}

TEST_F(Formats, AMissingLibraryIsAnErrorUnlessItsMaterialsAreReplaced) {
  EXPECT_TRUE(
      mentions(refusal_of_model("a.obj", obj("mtllib gone.mtl\nusemtl m\nf 1 2 3\n")), R"(missing: "gone.mtl")"));
  EXPECT_TRUE(mentions(refusal_of_file("a.obj", {"materials.m.roughness=0"}), "--set 'materials.*=pbr'"));
  EXPECT_EQ(refusal_of_file("a.obj", {"materials.*=pbr"}), "");
}

TEST_F(Formats, ObjDamageIsRefusedWithItsLine) {
  EXPECT_EQ(refusal_of_model("a.obj", obj("f 1 2 4\n")), "a.obj:4: index 4 is out of range: there are 3 vertices");
  EXPECT_TRUE(mentions(refusal_of_model("a.obj", obj("f 0 1 2\n")), "index 0 is out of range"));
  EXPECT_TRUE(mentions(refusal_of_model("a.obj", obj("f 1 2")), "at least three corners"));
  EXPECT_TRUE(mentions(refusal_of_model("a.obj", "v 0,5 0 0\n"),
                       R"(a.obj:1: expected a number, but found "0,5"; decimals need a point)"));
  EXPECT_TRUE(mentions(refusal_of_model("a.obj", "<html>\n"), "is not an OBJ statement"));
}

TEST_F(Formats, PlyIsReadAsTextAndInBothByteOrders) {
  std::string big_endian = triangle_bytes();
  for (auto number = big_endian.begin(); number != big_endian.end(); number += 4) std::reverse(number, number + 4);
  for (const std::string& content : {ply_header("ascii") + "0 0 0\r\n1 0 0\r\n0 1 0\r\n3 0 1 2",
                                     ply_header("binary_little_endian") + triangle_bytes() + "\3\0\1\2"s,
                                     ply_header("binary_big_endian") + big_endian + "\3\0\1\2"s}) {
    EXPECT_EQ(triangles_of(load_model("a.ply", content)), std::vector{kTriangle});
  }
}

TEST_F(Formats, PlyHasColoursAndATextureWithUvsForEachCorner) {
  folder.write("scan 1.ppm", tiny_picture());
  const Scene scene =
      load_model("a.ply", ply_header("ascii", "property uchar red\nproperty uchar green\nproperty uchar blue\n",
                                     "property list uchar float texcoord\ncomment TextureFile  scan 1.ppm \n") +
                              "0 0 0 255 128 0\n1 0 0 0 0 0\n0 1 0 0 0 0\n3 0 1 2 6 0.5 0.25 0 0 0 0\n");
  EXPECT_TRUE(near(mesh_of(scene).colors.at(0), {1, 0.21586, 0}));
  EXPECT_EQ(mesh_of(scene).uvs.at(0), glm::vec2(0.5, 0.75));
  EXPECT_EQ(scene.materials[0]["color"]["type"], "image");
}

TEST_F(Formats, APlyCommentMayEndInABackslash) {
  const std::string header = ply_header("ascii", "comment Saved in C:\\Scans\\\n");
  EXPECT_EQ(triangles_of(load_model("a.ply", header + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")), std::vector{kTriangle});
}

TEST_F(Formats, FacesPastTheDeclaredCountAreWarnedOf) {
  const auto warnings = [&](std::string_view name, const std::string& content) {
    folder.write(name, content);
    return load_file(name, {"environment.color=1"}).warnings.size();
  };
  const std::string binary = ply_header("binary_little_endian") + triangle_bytes() + "\3\0\1\2"s;
  const std::string facet = std::string(12, '\0') + triangle_bytes() + "\0\0"s;
  EXPECT_EQ(warnings("a.ply", binary + "\r\n"), 0);
  EXPECT_EQ(warnings("a.ply", binary + "\3\0\2\1"s), 1);
  EXPECT_EQ(warnings("a.ply", ply_header("ascii") + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n3 0 2 1\n"), 1);
  EXPECT_EQ(warnings("a.stl", std::string(80, ' ') + "\1\0\0\0"s + facet + facet), 1);
}

TEST_F(Formats, PlyDamageIsRefused) {
  const std::string vertices = ply_header("ascii") + "0 0 0\n1 0 0\n0 1 0\n";
  EXPECT_TRUE(mentions(refusal_of_model("a.ply", ply_header("ascii", "proprety float nx\n")), "a.ply:7: "));
  EXPECT_TRUE(mentions(refusal_of_model("a.ply", vertices), "face 0: the file is cut short"));
  EXPECT_TRUE(mentions(refusal_of_model("a.ply", vertices + "3 0 1 3\n"), "a.ply:13: face 0: index 3 is out of range"));
  EXPECT_TRUE(mentions(refusal_of_model("a.ply",
                                        "ply\nformat binary_little_endian 1.0\nelement vertex 2000000000\nproperty "
                                        "float x\nproperty float y\nproperty float z\nend_header\n"),
                       "cut short"));
  EXPECT_TRUE(mentions(refusal_of_model("a.ply", "ply\nformat ascii 1.0\nend_header\n"), "no faces"));
}

TEST_F(Formats, StlIsBinaryEvenIfItBeginsWithSolid) {
  const std::string binary =
      fmt::format("{:80}", "solid part") + "\1\0\0\0"s + std::string(12, '\0') + triangle_bytes() + "\0\0"s;
  const std::string text =
      "solid part\nFACET normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n";
  EXPECT_EQ(triangles_of(load_model("a.STL", binary)), std::vector{kTriangle});
  EXPECT_EQ(triangles_of(load_model("a.stl", text + "endsolid")), std::vector{kTriangle});
  EXPECT_EQ(triangles_of(load_model("a.stl", binary, {"up=z"}))[0][2], glm::vec3(0, 0, -1));
  EXPECT_TRUE(mentions(refusal_of_model("a.stl", binary.substr(0, 120)), "it has 0 of its 1 triangles"));
  EXPECT_TRUE(mentions(refusal_of_model("a.stl", text), "cut short"));
}

}  // namespace
}  // namespace kiln
