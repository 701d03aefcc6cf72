#include <gmock/gmock.h>

#include <glm/geometric.hpp>
#include <map>

#include "picture/terrain/tile_mesh.h"
#include "tests/terrain/bakery.h"

namespace kiln {
namespace {

TEST(TerrainMesh, TilesOfAnyLevelsJoinIntoOneSheet) {
  const MapGrid grid{{41, 30}, {40, 29}};
  const Image flat(Rect::of(grid.size).grown(1, 1), 1);
  const std::array<Rect, 4> tiles{Rect{0, 0, 24, 28}, {23, 0, 18, 28}, {0, 27, 24, 3}, {23, 27, 18, 3}};
  for (int first_level = 0; first_level < 7; ++first_level) {
    // Each edge inside the map is walked once in each direction.
    std::map<std::array<float, 4>, int> open_edges;
    float area = 0;
    int level = first_level;
    for (const Rect& tile : tiles) {
      const TileMesh mesh(flat, grid, tile, level++ % 7);
      std::vector<glm::vec3> points;
      std::vector<TileMesh::Triangle> triangles;
      for (int strip = 0; strip < mesh.strip_count(); ++strip) {
        mesh.for_each_vertex(strip, [&](const MeshVertex& vertex) { points.push_back(vertex.position); });
        mesh.for_each_triangle(strip, [&](const TileMesh::Triangle& corners) { triangles.push_back(corners); });
      }
      for (const TileMesh::Triangle& corners : triangles) {
        const float upwards =
            glm::cross(points.at(corners[1]) - points.at(corners[0]), points.at(corners[2]) - points.at(corners[0])).y;
        EXPECT_GT(upwards, 0);
        area += upwards / 2;
        for (int i = 0; i < 3; ++i) {
          const glm::vec3 from = points[corners[i]];
          const glm::vec3 to = points[corners[(i + 1) % 3]];
          if (open_edges.erase({to.x, to.z, from.x, from.z}) == 0) ++open_edges[{from.x, from.z, to.x, to.z}];
        }
      }
    }
    EXPECT_EQ(area, 40 * 29);
    EXPECT_EQ(open_edges.size(), 2 * (40 + 29)) << "only the map's outline is open";
  }
}

TEST(TerrainMesh, EachLevelHasFarFewerTriangles) {
  const MapGrid grid{{129, 129}, {128, 128}};
  const Image flat(Rect::of(grid.size).grown(1, 1), 1);
  EXPECT_EQ(TileMesh(flat, grid, Rect::of(grid.size), 0).triangle_count(), 2 * 128 * 128);
  EXPECT_LT(TileMesh(flat, grid, Rect::of(grid.size), 2).triangle_count(), 2 * 128 * 128 / 10);
}

TEST(TerrainMesh, FilesHoldTheHeightsAndTheColourMap) {
  Bakery bakery;
  bakery.bake(
      R"({"size": 3, "extent": 10, "nodes": {"north": {"type": "linear", "amplitude": 8}, "red": {"type": "color", "color": [1, 0, 0]}},
      "outputs": [{"node": "north", "file": "a.obj", "color": "red"}, {"node": "north", "file": "b.glb", "color": "red", "lods": 2}]})");
  const std::string obj = bakery.folder.read("out/a.obj");
  EXPECT_THAT(obj, testing::AllOf(testing::HasSubstr("mtllib a.mtl\n"), testing::HasSubstr("\nv -5 8 -5\n"),
                                  testing::HasSubstr("\nv 5 0 5\n")));
  EXPECT_THAT(bakery.folder.read("out/a.mtl"), testing::HasSubstr("map_Kd a_color.png"));

  const std::string glb = bakery.folder.read("out/b_lod0.glb");
  std::array<uint32_t, 5> header{};
  std::memcpy(header.data(), glb.data(), sizeof header);
  EXPECT_EQ(header[2], glb.size());
  const Value document = Value::parse(glb.substr(sizeof header, header[3]));
  EXPECT_EQ(document["accessors"].items()[0]["max"].vec3(), glm::vec3(5, 8, 5));
  const Value picture = document["bufferViews"].items()[2];
  EXPECT_EQ(
      glb.substr(sizeof header + header[3] + 8 + picture["byteOffset"].integer(), picture["byteLength"].integer()),
      bakery.folder.read("out/b_color.png"));
}

}  // namespace
}  // namespace kiln
