#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "core/ray_kind.h"
#include "scene/scene_blob.h"
#include "scene/scene_pieces.h"
#include "tests/scene/exported_fixture.h"
#include "tests/scene/job_fixture.h"

namespace kiln {
namespace {

class ExportedScenes : public JobFixture {
 public:
  Scene staged(const Overrides& overrides = {}) {
    files.write(folder);
    return scene_of(load_file("frame.json", overrides));
  }

  std::string refused() {
    files.write(folder);
    return refusal_of_file("frame.json");
  }

  ExportedFiles files;
};

TEST_F(ExportedScenes, CornersShareAVertexOnlyWhereTheirValuesAgree) {
  files.layers = {{".uv", "corner", 2, {0, 0, 1, 0, 1, 1, 0, 0, 0.5F, 0.25F, 0, 1}}};
  const Mesh mesh = mesh_of(staged());
  EXPECT_EQ(mesh.positions.size(), 5);
  EXPECT_EQ(mesh.uvs[mesh.triangles[1].y], glm::vec2(0.5F, 0.75F));
}

RC_GTEST_FIXTURE_PROP(ExportedScenes, EveryTriangleKeepsItsMaterialAndItsValuesOnEachDomain, ()) {
  const int faces = *rc::gen::inRange(1, 40);
  const auto few = [](size_t count) {
    return *rc::gen::container<std::vector<float>>(count, rc::gen::element(0.F, 1.F));
  };
  // A fan, so that one vertex has many copies.
  files = {.positions = {{0, 0, 0}, {1, 0, 0}}, .corner_vertices = {}, .face_slots = {}};
  for (uint32_t i = 1; std::cmp_less_equal(i, faces); ++i) {
    files.positions.emplace_back(1, i, 0);
    files.corner_vertices.insert(files.corner_vertices.end(), {0, i, i + 1});
    files.face_slots.push_back(*rc::gen::inRange(0, 2));
  }
  files.layers = {
      {"a", "point", 1, few(faces + 2)}, {"b", "corner", 4, few(12 * faces)}, {"c", "face", 2, few(2 * faces)}};
  const Scene scene = staged();
  int seen = 0;
  for (size_t part = 0; part < scene.instances.size(); ++part) {
    const Mesh mesh = mesh_of(scene, part);
    for (const glm::uvec3& triangle : mesh.triangles) {
      const auto face = static_cast<size_t>(mesh.positions[triangle.y].y);
      RC_ASSERT(scene.materials[scene.instances[part].material].has("nodes") == (files.face_slots[face] == 0));
      for (int k = 0; k < 3; ++k) {
        const size_t corner = 3 * face + k;
        const float a = files.layers[0].values[files.corner_vertices[corner]];
        const float* b = &files.layers[1].values[4 * corner];
        const float* c = &files.layers[2].values[2 * face];
        RC_ASSERT(mesh.attributes[0].values[triangle[k]] == glm::vec4(a, a, a, 1));
        RC_ASSERT(mesh.attributes[1].values[triangle[k]] == glm::vec4(b[0], b[1], b[2], b[3]));
        RC_ASSERT(mesh.attributes[2].values[triangle[k]] == glm::vec4(c[0], c[1], 0, 1));
      }
      ++seen;
    }
  }
  RC_ASSERT(seen == faces);
}

TEST_F(ExportedScenes, AFlatMeshIsHalfPointyAndEachIslandHasOneNumber) {
  files.positions.insert(files.positions.end(), {{5, 0, 0}, {6, 0, 0}, {6, 1, 0}});
  files.corner_vertices.insert(files.corner_vertices.end(), {4, 5, 6});
  files.face_slots.push_back(0);
  files.derived = {".pointiness", ".random_per_island"};
  const Mesh mesh = mesh_of(staged());
  std::set<float> randoms;
  for (const glm::vec4& value : mesh.attributes.at(0).values) EXPECT_FLOAT_EQ(value.x, 0.5F);
  for (const glm::vec4& value : mesh.attributes.at(1).values) randoms.insert(value.x);
  EXPECT_EQ(randoms.size(), 2);
}

TEST_F(ExportedScenes, TangentsFollowTheirUvsAndTellAMirroredTexture) {
  files.layers = {{".tangent:", "point", 2, {0, 0, 0, 1, 1, 1, 1, 0}}};
  const Mesh mesh = mesh_of(staged());
  for (const glm::vec4& tangent : mesh.attributes.at(0).values) {
    EXPECT_TRUE(near(tangent, {0, 1, 0}));
    EXPECT_EQ(tangent.w, -1);
  }
}

TEST_F(ExportedScenes, InstancesShareTheirMeshesAndTakeTheirPrototypesVisibility) {
  files.face_slots = {0, 1};
  files.places = {{0, 0, 0}, {NAN, 0, 0}, {3, 0, 0}};
  files.prototype = Value::parse(R"({"hidden_from": ["camera", "glossy"], "holdout": true})");
  const Scene scene = staged();
  ASSERT_EQ(scene.instances.size(), 4);
  EXPECT_EQ(scene.meshes.size(), 2);
  EXPECT_EQ(scene.instances[3].hidden_from, kCameraRay | kGlossyRay);
  EXPECT_TRUE(scene.instances[3].holdout);
  EXPECT_EQ(scene.instances[2].object, scene.instances[3].object);
  EXPECT_NE(scene.instances[1].object, scene.instances[2].object);
}

TEST_F(ExportedScenes, ARemoteMeshKeepsThePositionsThatShadersRead) {
  for (glm::vec3& position : files.positions) position.x += 1000;
  const Scene scene = staged();
  EXPECT_EQ(mesh_of(scene).positions[0], glm::vec3(1000, 0, 0));
  EXPECT_EQ(scene.instances[0].transform, glm::mat4x3(1));
}

TEST_F(ExportedScenes, AJobChangesItsMaterialsAndTheirNodesByName) {
  const auto material = [&](const Overrides& overrides) {
    const Scene scene = staged(overrides);
    return scene.materials[scene.instances[0].material];
  };
  EXPECT_EQ(material({"materials.Clay.nodes.n.color=0.25"})["nodes"]["n"]["color"], glm::vec3(0.25F));
  EXPECT_EQ(material({"materials.*=pbr", "materials.Spare=pbr"})["type"], "pbr");
  EXPECT_TRUE(mentions(refusal_of_file("frame.json", {"materials.Cley=pbr"}), R"(did you mean "Clay"?)"));
}

TEST_F(ExportedScenes, IndicesAndLengthsAreChecked) {
  files.corner_vertices[2] = 4;
  EXPECT_TRUE(mentions(refused(), "frame.kscene: an index is out of range"));
  files = {.face_slots = {0, 2}};
  EXPECT_TRUE(mentions(refused(), "an index is out of range"));
  files = {.layers = {{"a", "corner", 1, {1, 2}}}};
  EXPECT_TRUE(mentions(refused(), "wrong number of values"));
  files = {.prototype = Value::parse(R"({"mesh": 1})")};
  EXPECT_TRUE(mentions(refused(), "does not suit its mesh"));
  files = {.prototype = Value::parse(R"({"materials": ["Clay", "Spare"]})")};
  EXPECT_TRUE(mentions(refused(), R"(no material "Spare")"));
}

RC_GTEST_FIXTURE_PROP(ExportedScenes, DamagedArraysAreRefusedOrGiveASoundScene, ()) {
  files.layers = {{".tangent:", "point", 2, {0, 0, 0, 1, 1, 1, 1, 0}}};
  files.derived = {".pointiness", ".random_per_island"};
  files.write(folder);
  std::string data = folder.read("frame.bin");
  const size_t at = *rc::gen::inRange<size_t>(0, data.size());
  data[at] = *rc::gen::arbitrary<char>();
  const bool is_cut = *rc::gen::arbitrary<bool>();
  folder.write("frame.bin", is_cut ? data.substr(0, at) : data);
  if (!refusal_of_file("frame.json").empty()) return;
  RC_ASSERT(!is_cut);
  for (const Hash& mesh : scene_of(load_file("frame.json")).meshes) decode_mesh(*blobs.get(mesh));
}

RC_GTEST_PROP(ScenePieces, AnInsertedInstanceChangesFewPieces, ()) {
  Scene scene{.meshes = {Hash::of("")}, .instances = std::vector<Instance>(20'000), .materials = {"pbr"}};
  for (int i = 0; Instance& instance : scene.instances) instance.transform[3] = {0.37 * i++, 1, 2};
  MemoryBlobs blobs;
  std::vector<Hash> before;
  std::vector<Hash> after;
  store_in_pieces(encode_scene(scene), blobs, before);
  scene.instances.insert(scene.instances.begin() + *rc::gen::resize(100, rc::gen::inRange(0, 20'000)), Instance());
  const Scene loaded = load_scene(store_in_pieces(encode_scene(scene), blobs, after), blobs);
  RC_ASSERT(std::ranges::equal(loaded.instances, scene.instances, {}, &Instance::transform, &Instance::transform));
  RC_ASSERT(std::erase_if(after, [&](const Hash& name) { return std::ranges::count(before, name) > 0; }) > 15U);
  RC_ASSERT(after.size() <= 6U);
}

}  // namespace
}  // namespace kiln
