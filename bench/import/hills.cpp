#include "bench/import/hills.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <glm/vec3.hpp>
#include <span>

namespace kiln {
namespace {

template <class Items>
std::string bytes_of(const Items& items) {
  return {reinterpret_cast<const char*>(std::data(items)), std::span(items).size_bytes()};
}

struct Hills {
  std::vector<glm::vec3> positions;
  std::vector<glm::uvec3> triangles;

  explicit Hills(uint32_t cells) {
    for (uint32_t row = 0; row <= cells; ++row) {
      for (uint32_t column = 0; column <= cells; ++column) {
        const auto here = static_cast<uint32_t>(positions.size());
        positions.emplace_back(column, 30 * std::sin(column / 35.0) * std::cos(row / 42.0), row);
        if (row == cells || column == cells) continue;
        triangles.emplace_back(here, here + cells + 1, here + 1);
        triangles.emplace_back(here + 1, here + cells + 1, here + cells + 2);
      }
    }
  }

  std::string gltf() const {
    const size_t split = std::span(positions).size_bytes();
    return fmt::format(R"({{"asset": {{"version": "2.0"}}, "nodes": [{{"mesh": 0}}],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}, "indices": 1}}]}}],
        "buffers": [{{"uri": "hills.bin", "byteLength": {0}}}], "bufferViews": [{{"buffer": 0, "byteLength": {0}}}],
        "accessors": [{{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": {1}}},
                      {{"bufferView": 0, "byteOffset": {2}, "componentType": 5125, "type": "SCALAR", "count": {3}}}]}})",
                       split + std::span(triangles).size_bytes(), positions.size(), split, 3 * triangles.size());
  }

  std::string obj() const {
    std::string text;
    for (const glm::vec3& point : positions) text += fmt::format("v {:f} {:f} {:f}\n", point.x, point.y, point.z);
    for (const glm::uvec3& face : triangles) text += fmt::format("f {} {} {}\n", face.x + 1, face.y + 1, face.z + 1);
    return text;
  }

  std::string ply() const {
    std::string content = fmt::format(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\n"
        "property float z\nelement face {}\nproperty list uchar uint vertex_indices\nend_header\n",
        positions.size(), triangles.size());
    content += bytes_of(positions);
    for (const glm::uvec3& face : triangles) content += '\3' + bytes_of(std::array{face});
    return content;
  }

  std::string stl() const {
    std::string content = std::string(80, ' ') + bytes_of(std::array{static_cast<uint32_t>(triangles.size())});
    for (const glm::uvec3& face : triangles) {
      content += bytes_of(std::array{glm::vec3(0), positions[face.x], positions[face.y], positions[face.z]});
      content.append(2, '\0');
    }
    return content;
  }

  std::string fbx() const {
    std::string text = fmt::format(
        "Objects: {{\nModel: 1, \"Model::Hills\", \"Mesh\"\nGeometry: 2, \"\", \"Mesh\" {{\nVertices: *{} {{\na: ",
        3 * positions.size());
    for (const glm::vec3& point : positions) text += fmt::format("{:f},{:f},{:f},", point.x, point.y, point.z);
    text += fmt::format("\n}}\nPolygonVertexIndex: *{} {{\na: ", 3 * triangles.size());
    for (const glm::uvec3& face : triangles) text += fmt::format("{},{},-{},", face.x, face.y, face.z + 1);
    return text + "\n}\n}\n}\nConnections: {\nC: \"OO\", 1, 0\nC: \"OO\", 2, 1\n}\n";
  }
};

}  // namespace

std::vector<std::filesystem::path> write_hills(const ScratchFolder& folder, uint32_t cells) {
  const Hills hills(cells);
  folder.write("hills.bin", bytes_of(hills.positions) + bytes_of(hills.triangles));
  return {folder.write("hills.gltf", hills.gltf()), folder.write("hills.obj", hills.obj()),
          folder.write("hills.ply", hills.ply()), folder.write("hills.stl", hills.stl()),
          folder.write("hills.fbx", hills.fbx())};
}

}  // namespace kiln
