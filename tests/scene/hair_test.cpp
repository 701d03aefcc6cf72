#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <glm/geometric.hpp>

#include "core/error.h"
#include "scene/scene_blob.h"
#include "tests/scene/job_fixture.h"

namespace kiln {
namespace {

using glm::vec3;
using HairFiles = JobFixture;

template <class Number>
std::string bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

// Strands of one and two segments, and between them one of none.
std::string hair_file(uint32_t points = 6) {
  std::string file = "HAIR" + bytes_of<uint32_t>({3, points, 3, 0}) + bytes_of<float>({0.5, 0, 1, 0.5, 0});
  file.resize(128);
  return file + bytes_of<uint16_t>({1, 0, 2}) + bytes_of<float>({0, 0, 0, 0, 1, 0, 9, 9, 9, 1, 0, 0, 1, 1, 0, 1, 2, 0});
}

std::string job_of(std::string_view object) {
  return fmt::format(R"({{"kind": "render", "floor": false, "objects": [{}]}})", object);
}

TEST_F(HairFiles, ACyHairFileGivesItsStrands) {
  const Mesh mesh = mesh_of(load_model("a.hair", hair_file()));
  EXPECT_EQ(mesh.strand_ends, (std::vector<uint32_t>{2, 5}));
  EXPECT_EQ(mesh.positions.back(), vec3(1, 2, 0));
  EXPECT_EQ(mesh.radii, std::vector<float>(5, 0.25F));
  EXPECT_EQ(mesh.strand_attributes.at(0).values.at(1), glm::vec4(1, 0.5, 0, 1));

  const Mesh tapered =
      mesh_of(scene_of(load(job_of(R"({"shape": "strands", "file": "a.hair", "radius": 2, "tip": 0})"))));
  EXPECT_EQ(tapered.radii, (std::vector<float>{2, 0, 2, 1, 0}));
}

TEST_F(HairFiles, ADamagedCyHairFileIsRefusedByName) {
  const std::string whole = hair_file();
  for (size_t size = 4; size < whole.size(); size += 13)
    EXPECT_TRUE(mentions(refusal_of_model("a.hair", whole.substr(0, size)), "a.hair: it has been cut short"));
  EXPECT_TRUE(mentions(refusal_of_model("a.hair", hair_file(~0U)), "cut short"));
  EXPECT_TRUE(mentions(refusal_of_model("a.hair", hair_file(5)), "do not add up"));
  EXPECT_TRUE(mentions(refusal_of_model("a.hair", "solid"), "does not start as"));
}

TEST_F(HairFiles, APlyWithoutFacesIsACloudWhoseSpheresCloseUp) {
  std::string file = "ply\nformat ascii 1.0\nelement vertex 400\n";
  for (const char* name : {"float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"})
    file += fmt::format("property {}\n", name);
  file += "end_header\n";
  for (int i = 0; i < 400; ++i) file += fmt::format("{} {} 0 255 0 0\n", i % 20, i / 20);
  const Mesh mesh = mesh_of(load_model("a.ply", file));
  EXPECT_EQ(mesh.kind, MeshKind::kSpheres);
  ASSERT_EQ(mesh.colors.size(), 400);
  for (const glm::vec4& color : mesh.colors) EXPECT_TRUE(near(vec3(color), vec3(1, 0, 0)));
  EXPECT_GT(mesh.radii.at(0), std::sqrt(0.5F));
  EXPECT_LT(mesh.radii.at(0), 1);
}

TEST_F(HairFiles, ListsThatDoNotAgreeAreRefused) {
  for (const auto& [object, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"shape": "strands"})", R"(either "strands" or "file")"},
           {R"({"shape": "strands", "strands": [{"points": [[0, 0, 0]]}]})", "fewer than two points"},
           {R"({"shape": "points", "points": [[0, 0, 0]], "radii": [1, 2]})", "2 radii for 1 points"},
           {R"({"shape": "points", "points": [[0, 0, 0]], "fur": {}})", "no surface"},
           {R"({"shape": "box", "fur": {"count": 16000000, "segments": 100}})", "may be at most"},
       }) {
    EXPECT_TRUE(mentions(refusal(job_of(object)), cause));
  }
}

TEST_F(HairFiles, FurGrowsEvenlyAndUprightOnAStretchedShape) {
  const Scene scene = scene_of(load(job_of(R"({"shape": "box", "size": [4, 1, 1], "fur": {"count": 1800,
      "length": 0.2, "radius": 0.01, "variation": 0, "comb": 0, "frizz": 0, "clump": 0}})")));
  const Mesh mesh = mesh_of(scene, 1);
  const glm::mat4x3& transform = scene.instances[1].transform;
  ASSERT_EQ(mesh.strand_ends.size(), 1800);
  EXPECT_TRUE(near(transform * glm::vec4(vec3(mesh.radii[0]), 0), vec3(0.01F)));
  int on_top = 0;
  for (const uint32_t end : mesh.strand_ends) {
    const vec3 along = transform * glm::vec4(mesh.positions[end - 1] - mesh.positions[end - 4], 0);
    EXPECT_NEAR(glm::length(along), 0.2F, 1e-5F);
    on_top += along.y > 0.199F ? 1 : 0;
  }
  // It is 4 of the 18 square metres.
  EXPECT_NEAR(on_top, 400, 2);
}

RC_GTEST_PROP(StrandBlobs, OpenAsTheyWereStoredAndAreRefusedIfCutShort, ()) {
  Mesh mesh{.kind = *rc::gen::element(MeshKind::kRibbons, MeshKind::kThick, MeshKind::kLinear)};
  for (int strands = *rc::gen::inRange(1, 5); strands > 0; --strands) {
    mesh.positions.resize(mesh.positions.size() + *rc::gen::inRange(2, 5), vec3(static_cast<float>(strands)));
    mesh.strand_ends.push_back(mesh.positions.size());
  }
  mesh.radii.assign(mesh.positions.size(), 0.5F);
  mesh.strand_attributes.push_back({"a", std::vector(mesh.strand_ends.size(), glm::vec4(2))});
  const std::string blob = encode_mesh(mesh);
  const Mesh opened = decode_mesh(blob);
  RC_ASSERT(opened.kind == mesh.kind && opened.strand_ends == mesh.strand_ends && encode_mesh(opened) == blob);
  RC_ASSERT_THROWS_AS(decode_mesh(blob.substr(0, *rc::gen::inRange<size_t>(0, blob.size()))), Error);
}

}  // namespace
}  // namespace kiln
