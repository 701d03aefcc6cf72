// The two forms of the file, and its meshes, materials and cameras.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/scene/fbx_fixture.h"

namespace kiln {
namespace {

using Fbx = FbxFixture;

constexpr int kCanvas = 10;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string element(std::string_view kind, std::string_view mapping, std::string_view body, int index = 0) {
  return fmt::format("LayerElement{}: {} {{\nMappingInformationType: \"{}\"\n{}}}\n", kind, index, mapping, body);
}

FbxWriter painted(const FbxWriter::Properties& properties, std::string_view body = "") {
  return FbxWriter().object(kCanvas, "Material", "Canvas", "", properties, body).connect(kCanvas, Fbx::kSail);
}

FbxWriter mapped(FbxWriter model, std::string_view slot, const FbxWriter::Properties& properties = {}) {
  return model.object(11, "Texture", "Map", "", properties, R"(RelativeFilename: "maps\MAP.ppm")")
      .connect(11, kCanvas, slot);
}

TEST_F(Fbx, IsTurnedUprightAndIntoMetres) {
  FbxWriter model;
  model.settings({{"UpAxis", "2"}, {"FrontAxis", "1"}, {"FrontAxisSign", "-1"}, {"UnitScaleFactor", "2.54"}});
  EXPECT_TRUE(near(corners_at(model.sail({{"Lcl Translation", "0,1,3"}}))[2], {0, 0.0762, -0.0508}));
}

TEST_F(Fbx, ReadsAlikeAsTextAndInEveryBinaryLayout) {
  FbxWriter model = painted({{"DiffuseColor", "0.25,0.5,1"}});
  model.animate(kSail, "Lcl Translation", "Y", {{0, 1}, {0, 3}, FbxWriter::kCubic | 0x400, {8, 0, 0, 0}});
  const std::string text = model.text();
  for (const std::string& file : {text, "\xEF\xBB\xBF" + text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"),
                                  text + '\0', replaced(text, "a: ", "a: ; a } in a comment\n"), model.binary(7400),
                                  model.binary(7500), model.binary(7400, true)}) {
    const Scene scene = load_model("a.fbx", file, {"frames=13", "materials.Canvas.type=pbr"});
    EXPECT_TRUE(near(triangles_of(scene).at(0)[1], {1, 2.5, 0}));
  }
}

TEST_F(Fbx, OfVersion6IsRefusedByItsVersion) {
  const std::string_view cause =
      "a.fbx: cannot be read as FBX: it is in version 6.1 of the format, and Kiln reads version 7";
  EXPECT_TRUE(mentions(refusal_of(FbxWriter().binary(6100)), cause));
  EXPECT_TRUE(mentions(refusal_of("; FBX 6.1.0 project file\nObjects: {\n}\n"), cause));
  EXPECT_TRUE(mentions(refusal_of("FBXHeaderExtension: {\nFBXVersion: 6100\n}\n"), cause));
}

TEST_F(Fbx, ThatIsDamagedIsRefusedWithTheCause) {
  const std::string text = FbxWriter().text();
  EXPECT_TRUE(mentions(refusal_of(text.substr(0, 60)), "a.fbx: cannot be read as FBX: line 3: the file is cut short"));
  EXPECT_TRUE(mentions(refusal_of(replaced(text, "0,1,-3", "0,1,-4")), "corner 3 is out of range"));
  EXPECT_TRUE(mentions(refusal_of(replaced(text, "0,1,-3", "0,one,-3")), R"(holds "one" in place of a number)"));
  EXPECT_TRUE(mentions(refusal_of(replaced(text, "a: 0,0,0,1", "a: 0,0,0,1,5")), "decimals need a point"));
  EXPECT_TRUE(mentions(refusal_of(FbxWriter().node(3, "Mast", kSail).connect(kSail, 3).text()), "form a cycle"));
  EXPECT_TRUE(
      mentions(refusal_of(FbxWriter().animate(kSail, "Lcl Scaling", "X", {{1, 0}, {1, 2}}).text()), "out of order"));

  std::string binary = FbxWriter().binary();
  const size_t array = binary.find("Vertices") + 9;
  binary[array + 16] ^= 0x55;
  EXPECT_TRUE(mentions(refusal_of(binary), R"(the array "Vertices" has damaged compressed data)"));
  binary[array + 3] = 0x7F;
  EXPECT_TRUE(mentions(refusal_of(binary), "claims 2130706441 numbers"));
}

RC_GTEST_FIXTURE_PROP(FbxFixture, ThatIsCutShortIsRefused, (bool is_binary)) {
  const std::string file = is_binary ? FbxWriter().binary() : FbxWriter().text();
  // A binary file is whole without the record of zeros that ends it.
  const size_t length = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(1, file.size() - 14));
  RC_ASSERT(refusal_of(file.substr(0, length)).starts_with("a.fbx: "));
}

TEST_F(Fbx, ThatUsesAPartOfItselfTooOftenIsRefused) {
  FbxWriter model;
  model.triangle(FbxWriter::array("Vertices", std::vector<double>(300'000)));
  const int channel =
      model.add("Deformer", "BlendShapeChannel", model.add("Deformer", "BlendShape", kTriangle), "DeformPercent: 1");
  const int shape = model.add("Geometry", "Shape", channel);
  for (int i = 0; i < 400; ++i) model.connect(shape, channel);
  EXPECT_TRUE(mentions(refusal_of(model.binary()), "unpacks to more than"));
}

TEST_F(Fbx, WithAHugeNameIsRefused) {
  const std::string name(5000, 'n');
  EXPECT_TRUE(mentions(refusal_of(FbxWriter().node(7, name, 0).text()), "the limit is 4096"));
  EXPECT_TRUE(mentions(refusal_of(FbxWriter().connect(kTriangle, kSail, name).text()), "a name has 5000 bytes"));
}

TEST_F(Fbx, WithAudioIsRead) {
  FbxWriter model;
  model.take("Take").add("Audio", "Clip", model.add("AudioLayer", "", 1000), R"(RelativeFilename: "gone.wav")");
  EXPECT_TRUE(near(corners_at(model)[1], {1, 0, 0}));
  EXPECT_EQ(warnings_of(model), "");
}

TEST_F(Fbx, NamesWhatItDoesNotRead) {
  FbxWriter model = mapped(painted({}), "DisplacementColor");
  model.add("Geometry", "NurbsSurface", kSail);
  model.add("Deformer", "VertexCacheDeformer", kTriangle);
  model.add("Constraint", "Aim", 0);
  model.object(3, "Model", "Lamp", "Light").animate(kCanvas, "DiffuseColor", "X", {{0, 1}, {0, 1}});
  const std::string warnings = warnings_of(model);
  for (const char* name : {"NurbsSurface", "VertexCacheDeformer", "Aim", "Lamp", "DiffuseColor", "DisplacementColor"}) {
    EXPECT_TRUE(mentions(warnings, fmt::format("\"{}\"", name)));
  }
}

TEST_F(Fbx, WithNothingToDrawSaysWhy) {
  EXPECT_TRUE(mentions(refusal_of(FbxWriter().sail({{"Visibility", "0"}}).text()), "its meshes are hidden"));
  EXPECT_TRUE(mentions(refusal_of(FbxWriter().object(kTriangle, "Geometry", "", "NurbsSurface").text()),
                       "convert it to polygons"));
  EXPECT_TRUE(
      mentions(refusal_of(FbxWriter().object(kTriangle, "Model", "Hips", "LimbNode").text()), "only a skeleton"));
}

TEST_F(Fbx, GivesEachPolygonItsMaterialAndLeavesOutHoles) {
  FbxWriter model = painted({{"DiffuseColor", "1,0,0"}});
  model.add("Material", "", kSail, "", {{"DiffuseColor", "0,0,1"}, {"DiffuseFactor", "0.5"}});
  model.triangle(FbxWriter::array("Vertices", {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0}) +
                 FbxWriter::array("PolygonVertexIndex", {0, 1, 2, -4, 0, 1, -3, 0, 2, -4}) +
                 element("Material", "ByPolygon", FbxWriter::array("Materials", {1, 0, 0})) +
                 element("Hole", "ByPolygon", FbxWriter::array("Hole", {0, 0, 1})));
  const Scene scene = scene_at(model);
  ASSERT_EQ(scene.instances.size(), 2);
  EXPECT_EQ(mesh_of(scene, 0).triangles.size(), 2);
  EXPECT_EQ(scene.materials[scene.instances[0].material]["color"].vec3(), glm::vec3(0, 0, 0.5));
  EXPECT_EQ(mesh_of(scene, 1).triangles.size(), 1);
  EXPECT_EQ(scene.materials[scene.instances[1].material]["color"].vec3(), glm::vec3(1, 0, 0));
}

TEST_F(Fbx, FoldsABentQuadAsItsProgramDoes) {
  FbxWriter model;
  model.triangle(FbxWriter::array("Vertices", {0, 0, 0, 1, 0, 0, 1, 1, 1, 0, 1, 0}) +
                 FbxWriter::array("PolygonVertexIndex", {0, 1, 2, -4}));
  const auto triangles_at_raised_corner = [&] {
    return std::ranges::count_if(triangles_of(scene_at(model)), [](const Corners& corners) {
      return corners[0].z + corners[1].z + corners[2].z > 0.5;
    });
  };
  EXPECT_EQ(triangles_at_raised_corner(), 1);
  model.creator("Blender (stable FBX IO)");
  EXPECT_EQ(triangles_at_raised_corner(), 2);
}

TEST_F(Fbx, KeepsItsFirstUvsAndThoseThatATextureNames) {
  folder.write("map.ppm", tiny_picture());
  const auto uvs = [](int index, std::string_view name, double u) {
    return element("UV", "ByPolygonVertex",
                   fmt::format("Name: \"{}\"\n{}{}", name, FbxWriter::array("UV", {9, 9, u, 0.25}),
                               FbxWriter::array("UVIndex", {1, 0, 0})),
                   index);
  };
  FbxWriter model =
      mapped(painted({}), "DiffuseColor", {{"UVSet", R"("decal")"}, {"Scaling", "2,3,1"}, {"WrapModeU", "1"}});
  model.triangle(uvs(0, "base", 1) + uvs(1, "lightmap", 2) + uvs(2, "decal", 3) +
                 element("Normal", "ByVertice", FbxWriter::array("Normals", {0, 0, 1, 0, 1, 0, 1, 0, 0})));
  const Scene scene = scene_at(model);
  EXPECT_EQ(mesh_of(scene).uvs.at(0), glm::vec2(1, 0.75));
  EXPECT_EQ(mesh_of(scene).second_uvs.at(0), glm::vec2(3, 0.75));
  EXPECT_EQ(mesh_of(scene).normals.at(1), glm::vec3(0, 1, 0));
  const Value map = scene.materials.at(0)["color"];
  EXPECT_EQ(map["uv_set"], 1);
  EXPECT_EQ(map["scale"].vec2(), glm::vec2(2, 3));
  EXPECT_EQ(map["wrap_u"], "clamp");
}

TEST_F(Fbx, ShowsVertexColoursWhereNothingElseGivesAColour) {
  const std::string colors = element("Color", "AllSame", FbxWriter::array("Colors", {1, 0.5, 0, 0}));
  const Scene scene = scene_at(painted({}).triangle(colors));
  EXPECT_TRUE(near(mesh_of(scene).colors.at(0), {1, 0.214, 0}, 1e-3F));
  EXPECT_EQ(mesh_of(scene).colors.at(0).a, 1);
  EXPECT_EQ(scene.materials.at(0)["vertex_colors"], true);
  EXPECT_EQ(scene_at(painted({{"DiffuseColor", "0,0,1"}}).triangle(colors)).materials.at(0)["vertex_colors"], false);
}

TEST_F(Fbx, BringsItsMaterialsAndPictures) {
  folder.write("map.ppm", tiny_picture({1, 2, 3, 4, 5, 6}));
  const Value material =
      scene_at(mapped(painted({{"DiffuseColor", "0.25,0.5,1"}, {"Opacity", "0.5"}}), "EmissiveColor")).materials.at(0);
  EXPECT_EQ(material["color"].vec3(), glm::vec3(0.25, 0.5, 1));
  EXPECT_EQ(material["alpha"], 0.5);
  EXPECT_EQ(bitmap_of(material["emission"]).size().width, 2);
}

TEST_F(Fbx, BringsEmbeddedPictures) {
  const auto embedding = [](std::string_view content) {
    return mapped(painted({}), "DiffuseColor")
        .object(12, "Video", "", "Clip", {},
                fmt::format("RelativeFilename: \"maps\\MAP.ppm\"\nContent: ,\n{}", content));
  };
  for (const std::string& file :
       {embedding(R"("UDYgMiAxIA==", "MjU", "1IGFhYXh4eA==")").text(), embedding(R"("P6 2 1 255 aaaxxx")").binary()}) {
    EXPECT_EQ(bitmap_of(load_model("a.fbx", file).materials.at(0)["color"]).size().width, 2);
  }
}

TEST_F(Fbx, KeepsTheStrengthOfAMappedEmission) {
  folder.write("map.ppm", tiny_picture());
  const auto emission = [&](const char* program, const char* factor) {
    return scene_at(mapped(painted({{"EmissiveFactor", factor}}).creator(program), "EmissiveColor"))
        .materials.at(0)["emission"];
  };
  EXPECT_EQ(emission("Blender", "7")["factor"].vec3(), glm::vec3(7));
  EXPECT_EQ(emission("Blender", "0").vec3(), glm::vec3(0));
  EXPECT_EQ(emission("FBX SDK", "7")["factor"].vec3(), glm::vec3(7));
  EXPECT_EQ(emission("FBX SDK", "0")["factor"].vec3(), glm::vec3(1));
}

TEST_F(Fbx, TakesShininessAsAPhongExponentUnlessBlenderWroteIt) {
  const auto roughness = [&](const FbxWriter& model) { return scene_at(model).materials.at(0)["roughness"].number(); };
  EXPECT_NEAR(roughness(painted({{"ShininessExponent", "100"}})), 0.3742, 1e-4);
  EXPECT_NEAR(roughness(painted({}).defaults("Material", {{"ShininessExponent", "100"}})), 0.3742, 1e-4);
  EXPECT_NEAR(roughness(painted({{"ShininessExponent", "64"}}).creator("Blender")), 0.2, 1e-6);
  EXPECT_EQ(scene_at(painted({}, R"(ShadingModel: "lambert")")).materials.at(0)["specular"].number(), 0);
}

TEST_F(Fbx, ReadsThePhysicalMaterialsOfMayaAndMax) {
  const Value maya = scene_at(painted({{"Maya|baseColor", "1,0.5,0"},
                                       {"Maya|base", "0.5"},
                                       {"Maya|metalness", "1"},
                                       {"Maya|specularRoughness", "0.25"},
                                       {"Maya|transmission", "0.5"}}))
                         .materials.at(0);
  EXPECT_EQ(maya["color"].vec3(), glm::vec3(0.5, 0.25, 0));
  EXPECT_EQ(maya["metallic"].number(), 1);
  EXPECT_EQ(maya["roughness"].number(), 0.25);
  EXPECT_EQ(maya["transmission"].number(), 0.5);
  const FbxWriter max = painted({{"3dsMax|Parameters|roughness", "0.25"}, {"3dsMax|Parameters|roughness_inv", "1"}});
  EXPECT_EQ(scene_at(max).materials.at(0)["roughness"].number(), 0.75);
}

TEST_F(Fbx, HasACameraThatIsUsedOnlyWhenNamed) {
  FbxWriter model;
  model.node(3, "Shot", 0, {{"Lcl Translation", "0,0,9"}, {"Lcl Rotation", "0,90,0"}});
  model.add("NodeAttribute", "Camera", 3, "", {{"ApertureMode", "3"}, {"FocalLength", "25.4"}, {"FilmHeight", "0.5"}});
  const Camera named = scene_at(model, 1, {"camera.name=Shot"}).camera;
  EXPECT_TRUE(near(named.transform[3], {0, 0, 9}));
  EXPECT_TRUE(near(named.transform[2], {0, 0, 1}));
  EXPECT_FLOAT_EQ(named.half_height, 0.25);
  EXPECT_EQ(scene_at(model).camera.transform, scene_at(FbxWriter()).camera.transform);
}

}  // namespace
}  // namespace kiln
