#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>
#include <meshoptimizer.h>

#include <glm/geometric.hpp>

#include "core/error.h"
#include "tests/scene/job_fixture.h"
#include "tests/scene_support/gltf_writer.h"

namespace kiln {
namespace {

constexpr Corners kTriangle{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};

class GltfGeometry : public JobFixture {
 public:
  Scene scene(const Overrides& overrides = {}) { return load_model("model.glb", model.glb(), overrides); }
  std::vector<Corners> triangles(const Overrides& overrides = {}) { return triangles_of(scene(overrides)); }
  std::string complaint(const GltfWriter& broken) { return refusal_of_model("model.glb", broken.glb()); }

  GltfWriter model;
};

TEST_F(GltfGeometry, TheBufferMayBeInTheFileBesideItOrInAUri) {
  EXPECT_EQ(triangles(), std::vector{kTriangle});
  folder.write("a+b ü.bin", model.buffer());
  EXPECT_EQ(triangles_of(load_model("a.GLTF", "\xEF\xBB\xBF" + model.gltf("a+b%20%C3%BC.bin"))),
            std::vector{kTriangle});
  const std::string uri = "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA";
  EXPECT_EQ(triangles_of(load_model("b.gltf", model.gltf(uri))), std::vector{kTriangle});
}

TEST_F(GltfGeometry, InterleavedAndQuantisedAttributesAreRead) {
  model
      .view(GltfWriter::bytes_of(std::vector<int16_t>{7, 0, 0, 0, 7, 32767, 0, 0, 7, 0, -32768, 0}),
            R"({"byteStride": 8})")
      .set(
          "accessors[0]",
          R"({"bufferView": 1, "byteOffset": 2, "componentType": 5122, "normalized": true, "type": "VEC3", "count": 3})")
      .accessor<uint8_t>("VEC3", {255, 0, 51, 0, 0, 0, 0, 0, 0}, R"({"normalized": true})")
      .primitive("attributes.COLOR_0", "1");
  const Mesh mesh = mesh_of(scene());
  EXPECT_EQ(mesh.positions, (std::vector<glm::vec3>{{0, 0, 0}, {1, 0, 0}, {0, -1, 0}}));
  EXPECT_EQ(mesh.colors[0], glm::vec4(1, 0, 0.2F, 1));
}

TEST_F(GltfGeometry, ASparseAccessorChangesItsBaseOrZeros) {
  model.view(GltfWriter::bytes_of(std::vector<uint8_t>{1, 2}))
      .view(GltfWriter::bytes_of(std::vector<float>{5, 0, 0, 0, 6, 0}))
      .set("accessors[0].sparse",
           R"({"count": 1, "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 2}})");
  EXPECT_EQ(triangles()[0], (Corners{{{0, 0, 0}, {5, 0, 0}, {0, 1, 0}}}));
  model.set("accessors[0].bufferView", "null").set("accessors[0].sparse.count", "2");
  EXPECT_EQ(triangles()[0], (Corners{{{0, 0, 0}, {5, 0, 0}, {0, 6, 0}}}));
}

TEST_F(GltfGeometry, StripsAndFansFaceTheSameWayThroughout) {
  model.accessor("VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0}).primitive("attributes.POSITION", "1");
  model.accessor<uint16_t>("SCALAR", {0, 1, 3, 2});
  for (const auto& [mode, indices] : {std::pair{"5", "null"}, std::pair{"6", "2"}}) {
    model.primitive("mode", mode).primitive("indices", indices);
    const std::vector<Corners> square = triangles();
    ASSERT_EQ(square.size(), 2);
    for (const Corners& corners : square)
      EXPECT_EQ(glm::cross(corners[1] - corners[0], corners[2] - corners[0]), glm::vec3(0, 0, 1));
  }
}

TEST_F(GltfGeometry, APrimitiveTakesOnlyTheVerticesThatItUses) {
  model.accessor("VEC3", {900, 900, 900, 0, 0, 0, 1, 0, 0, 0, 1, 0}).accessor<uint32_t>("SCALAR", {1, 2, 3});
  model.primitive("attributes.POSITION", "1").primitive("indices", "2");
  EXPECT_EQ(mesh_of(scene()).positions.size(), 3);
  EXPECT_EQ(triangles(), std::vector{kTriangle});
}

TEST_F(GltfGeometry, NodesScaleThenTurnThenMoveWithinTheirParents) {
  model.set("nodes",
            R"([{"mesh": 0, "scale": [-2, 1, 1], "rotation": [0, 0, 0.70710678, 0.70710678], "translation": [0, 0, 3]},
                         {"children": [0], "matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 4,0,0,1]}])");
  EXPECT_TRUE(near(triangles()[0][1], {4, -2, 3}));
  EXPECT_TRUE(near(triangles()[0][2], {3, 0, 3}));
}

TEST_F(GltfGeometry, ANodeScaledFlatIsDrawnAndOneScaledToNothingIsNot) {
  model.set("nodes", R"([{"mesh": 0, "scale": [1, 1, 0]}, {"mesh": 0, "scale": [0, 0, 0]}])");
  EXPECT_EQ(triangles(), std::vector{kTriangle});
}

TEST_F(GltfGeometry, InstancesShareOneMesh) {
  model.accessor("VEC3", {0, 0, 1, 0, 0, 2})
      .set("meshes[1]", R"({"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]})")
      .set("materials[0]", "{}")
      .set(
          "nodes[1]",
          R"({"mesh": 1, "scale": [1, 1, 3], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}})");
  EXPECT_EQ(scene().meshes.size(), 1);
  ASSERT_EQ(triangles().size(), 3);
  EXPECT_EQ(triangles()[2][0].z, 6);
}

TEST_F(GltfGeometry, TheFileOrTheJobChoosesTheScene) {
  model.set("nodes[1]", R"({"mesh": 0, "translation": [0, 0, 1]})")
      .set("scenes", R"([{"name": "near", "nodes": [0]}, {"nodes": [1]}])")
      .set("scene", "1");
  EXPECT_EQ(triangles()[0][0].z, 1);
  EXPECT_EQ(triangles({"subscene=near"}), std::vector{kTriangle});
  EXPECT_EQ(triangles({"subscene=0"}), std::vector{kTriangle});
  EXPECT_TRUE(mentions(refusal_of_file("model.glb", {"subscene=nera"}), R"(no scene "nera"; did you mean "near"?)"));
}

TEST_F(GltfGeometry, BadNumbersAndTrianglesWithoutAreaAreLeftOut) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  model.accessor("VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0, nan, 0, 0})
      .accessor("VEC3", {0, 0, 0, nan, 0, 0, 0, 0, 5, 0, 0, 1});
  model.accessor<uint8_t>("SCALAR", {0, 1, 2, 0, 1, 1, 0, 1, 3});
  model.primitive("attributes", R"({"POSITION": 1, "NORMAL": 2})").primitive("indices", "3");
  EXPECT_EQ(triangles(), std::vector{kTriangle});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(mesh_of(scene()).normals[i], glm::vec3(0, 0, 1));
  EXPECT_TRUE(mentions(load_file("model.glb").warnings.at(0), "not finite"));
}

TEST_F(GltfGeometry, MeshoptCompressionIsDecoded) {
  std::string packed(meshopt_encodeVertexBufferBound(3, 12), '\0');
  packed.resize(
      meshopt_encodeVertexBuffer(reinterpret_cast<uint8_t*>(packed.data()), packed.size(), kTriangle.data(), 3, 12));
  model.view(packed)
      .set("buffers", R"([{}, {"byteLength": 36}])")
      .set("extensionsRequired", R"(["EXT_meshopt_compression"])");
  model.set("bufferViews[0]", fmt::format(R"({{"buffer": 1, "byteLength": 36, "extensions": {{"EXT_meshopt_compression":
      {{"buffer": 0, "byteOffset": 36, "byteLength": {}, "byteStride": 12, "count": 3, "mode": "ATTRIBUTES"}}}}}})",
                                          packed.size()));
  EXPECT_EQ(triangles(), std::vector{kTriangle});
  EXPECT_TRUE(mentions(complaint(model.set("bufferViews[0].extensions.EXT_meshopt_compression.count", "1e9")),
                       "more than its data can hold"));
}

TEST_F(GltfGeometry, DracoCompressionIsDecoded) {
  draco::TriangleSoupMeshBuilder builder;
  builder.Start(1);
  const int positions = builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
  builder.SetAttributeValuesForFace(positions, draco::FaceIndex(0), kTriangle.data(), &kTriangle[1], &kTriangle[2]);
  draco::EncoderBuffer packed;
  draco::Encoder encoder;
  encoder.SetEncodingMethod(draco::MESH_SEQUENTIAL_ENCODING);
  ASSERT_TRUE(encoder.EncodeMeshToBuffer(*builder.Finalize(), &packed).ok());
  model.view({packed.data(), packed.size()}).set("accessors[0].bufferView", "null");
  model.primitive("extensions.KHR_draco_mesh_compression", R"({"bufferView": 1, "attributes": {"POSITION": 0}})");
  EXPECT_EQ(triangles(), std::vector{kTriangle});
  GltfWriter patched = model;
  patched.view(GltfWriter::bytes_of(std::vector<uint8_t>{1}))
      .view(GltfWriter::bytes_of(std::vector<float>{5, 0, 0}))
      .set("accessors[0].sparse",
           R"({"count": 1, "indices": {"bufferView": 2, "componentType": 5121}, "values": {"bufferView": 3}})");
  EXPECT_EQ(triangles_of(load_model("sparse.glb", patched.glb())).at(0), (Corners{{{0, 0, 0}, {5, 0, 0}, {0, 1, 0}}}));
  EXPECT_TRUE(mentions(complaint(GltfWriter(model).set("accessors[0].componentType", "5125")), "does not match"));
  EXPECT_TRUE(mentions(complaint(model.set("bufferViews[1].byteLength", "14")), "the compressed data is damaged"));
}

TEST_F(GltfGeometry, OfARepeatedKeyTheLastCounts) {
  folder.write("a.bin", model.buffer());
  EXPECT_EQ(triangles_of(load_model("a.gltf", R"({"nodes": [],)" + model.gltf("a.bin").substr(1))),
            std::vector{kTriangle});
}

TEST_F(GltfGeometry, Base64MayLackItsPadding) {
  // The triangle's 36 bytes and one more.
  const std::string uri = "data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAA";
  for (const char* padding : {"", "=="}) {
    EXPECT_EQ(triangles_of(load_model("a.gltf", model.gltf(uri + padding))), std::vector{kTriangle});
  }
  EXPECT_TRUE(mentions(refusal_of_model("a.gltf", model.gltf(uri + "?")), "the base64 data is damaged"));
}

TEST_F(GltfGeometry, ADataUriMayHaveEscapesCapitalsOrNoBase64) {
  std::string escaped = "data:application/octet-stream,";
  for (const char byte : model.buffer()) escaped += fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  EXPECT_EQ(triangles_of(load_model("a.gltf", model.gltf(escaped))), std::vector{kTriangle});
  const std::string uri =
      "DATA:application/gltf-buffer;BASE64,AAAAAAAAAAAAAAAAAACA%50wAAAAAAAAAAAAAAAAAAgD8AAAAAAA%3D%3d";
  EXPECT_EQ(triangles_of(load_model("a.gltf", model.gltf(uri))), std::vector{kTriangle});
  EXPECT_TRUE(mentions(refusal_of_model("a.gltf", model.gltf("data:;base64")), "expected a comma"));
}

TEST_F(GltfGeometry, AHiddenNodeLosesItsMeshAndLightButKeepsItsCamera) {
  model.set("cameras", R"([{"type": "orthographic", "orthographic": {"xmag": 7, "ymag": 7, "znear": 0, "zfar": 9}}])")
      .set("extensions.KHR_lights_punctual.lights", R"([{"type": "point"}])")
      .set("nodes[1]", R"({"children": [2], "extensions": {"KHR_node_visibility": {"visible": false}}})")
      .set("nodes[2]", R"({"mesh": 0, "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}})")
      .set("scenes", R"([{"nodes": [0, 1]}])");
  const Scene shown = scene({"environment.color=1"});
  EXPECT_EQ(shown.instances.size(), 1);
  EXPECT_TRUE(shown.lights.empty());
  EXPECT_TRUE(shown.camera.orthographic);
  EXPECT_EQ(shown.camera.half_height, 7);
}

TEST_F(GltfGeometry, ACamerasMagnificationMayBeNegativeButNotZero) {
  model.set("cameras", R"([{"type": "orthographic", "orthographic": {"xmag": 3, "ymag": -3, "znear": 0, "zfar": 9}}])")
      .set("nodes[0].camera", "0");
  EXPECT_EQ(scene().camera.half_height, 3);
  EXPECT_TRUE(mentions(complaint(model.set("cameras[0].orthographic.ymag", "0")), "the view has no height"));
}

TEST_F(GltfGeometry, WholeNumberColoursAreFractionsEvenIfNotMarked) {
  model.accessor<uint8_t>("VEC4", std::vector<uint8_t>(12, 51)).primitive("attributes.COLOR_0", "1");
  EXPECT_TRUE(near(mesh_of(scene()).colors.at(0), glm::vec3(0.2)));
}

TEST_F(GltfGeometry, VerticesMayLieFarApartInASharedSet) {
  std::vector<float> positions(3000);
  positions[3 * 999] = positions[3 * 500 + 1] = 1;
  model.accessor("VEC3", positions).accessor<uint16_t>("SCALAR", {7, 999, 500});
  model.primitive("attributes.POSITION", "1").primitive("indices", "2");
  EXPECT_EQ(triangles(), std::vector{kTriangle});
  EXPECT_EQ(mesh_of(scene()).positions.size(), 3);
}

TEST_F(GltfGeometry, WhatSinglePrecisionCannotHoldIsRefusedBeforeAnyWorkerGetsIt) {
  EXPECT_TRUE(
      mentions(complaint(GltfWriter().set("nodes[0].scale", "[1e-10, 1e-10, 1e45]")), "too large or too small"));
  model.accessor("VEC3", {0, 0, 0, 1e-45, 0, 0, 0, 1e-45, 0}).primitive("attributes.POSITION", "1");
  EXPECT_TRUE(mentions(refusal_of_model("a.glb", model.glb(), {"camera.orthographic=true", "camera.zoom=1000"}),
                       "a.glb: a scale"));
}

TEST_F(GltfGeometry, AnotherVersionIsNamedAsTheCause) {
  EXPECT_TRUE(mentions(refusal_of_model("a.gltf", R"({"asset": {"version": "1.0"}, "buffers": {"a": {}}})"),
                       R"(Kiln reads glTF 2, not "1.0")"));
  EXPECT_TRUE(mentions(complaint(model.set("asset.minVersion", R"("2.1")")), R"(the model needs "2.1")"));
}

TEST_F(GltfGeometry, AnUnknownExtensionIsAnErrorOnlyIfItIsRequired) {
  folder.write("model.glb", model.set("extensionsUsed", R"(["VENDOR_magic"])").glb());
  EXPECT_TRUE(mentions(load_file("model.glb").warnings.at(0), "VENDOR_magic"));
  EXPECT_TRUE(mentions(complaint(model.set("extensionsRequired", R"(["VENDOR_magic"])")),
                       R"(requires the extension "VENDOR_magic")"));
}

TEST_F(GltfGeometry, DamageIsRefusedWithItsPlace) {
  EXPECT_TRUE(mentions(complaint(GltfWriter().accessor<uint8_t>("SCALAR", {0, 1, 3}).primitive("indices", "1")),
                       "meshes[0].primitives[0].indices: index 3 is out of range: there are 3 vertices"));
  EXPECT_TRUE(mentions(complaint(GltfWriter().set("nodes[0].mesh", "1")), "nodes[0].mesh: index 1 is out of range"));
  EXPECT_TRUE(mentions(complaint(GltfWriter().set("nodes[0].children", "[0]")), "nodes[0]: its parents form a cycle"));
  EXPECT_TRUE(
      mentions(complaint(GltfWriter().set("nodes", R"([{"children": [1, 1]}, {}])")), "node 1 has two parents"));
  EXPECT_TRUE(
      mentions(complaint(GltfWriter().set("nodes[0].scale", "[1, 2]")), "nodes[0].scale: expected a list of 3"));
  EXPECT_TRUE(mentions(complaint(GltfWriter().set("nodes[0].translation", "[1e300, 0, 0]")), "from the origin"));
  EXPECT_TRUE(mentions(complaint(GltfWriter().set("accessors[0].count", "6")), "accessors[0]: it ends at byte 72"));
  EXPECT_TRUE(mentions(complaint(GltfWriter().set("accessors[0].bufferView", "null").set("accessors[0].count", "2e9")),
                       "too many"));
  EXPECT_TRUE(mentions(complaint(GltfWriter().set("asset.version", R"("1.0")")), "Kiln reads glTF 2"));
  EXPECT_TRUE(mentions(complaint(GltfWriter().primitive("mode", "0")), "no triangles"));
  EXPECT_TRUE(mentions(refusal_of_model("cut.glb", model.glb().substr(0, 100)), "cut.glb: the file is cut short"));
  EXPECT_TRUE(mentions(refusal_of_model("a.gltf", model.gltf("gone.bin")),
                       R"(buffers[0].uri: the file "gone.bin" is missing)"));
  EXPECT_TRUE(mentions(refusal_of_model("a.gltf", model.gltf("https://host.invalid/a.bin")), "does not download"));
}

}  // namespace
}  // namespace kiln
