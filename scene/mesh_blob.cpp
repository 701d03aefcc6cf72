#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.h"
#include "core/reserve_bytes.h"
#include "scene/finite.h"
#include "scene/scene_blob.h"

namespace kiln {
namespace {

constexpr std::array<char, 4> kMeshFormat{'K', 'M', 'S', '1'};

// The arrays follow it as they lie in memory, which is far quicker than a general format for millions of triangles.
// Then comes each attribute, if there are any: its name, a zero byte and its values.
struct MeshHeader {
  std::array<char, 4> format = kMeshFormat;
  std::array<uint32_t, 7> lengths{};
};

template <class AnyMesh, class Visit>
void for_each_array(AnyMesh& mesh, const Visit& visit) {
  visit(0, mesh.positions);
  visit(1, mesh.triangles);
  visit(2, mesh.normals);
  visit(3, mesh.tangents);
  visit(4, mesh.uvs);
  visit(5, mesh.second_uvs);
  visit(6, mesh.colors);
}

void expect(bool holds) {
  if (!holds) throw Error("a mesh is damaged, or from a newer Kiln");
}

void validate(const Mesh& mesh) {
  const auto expect_attribute = [&](const auto& array) {
    expect((array.empty() || array.size() == mesh.positions.size()) && all_finite(array));
  };
  expect_attribute(mesh.positions);
  expect_attribute(mesh.normals);
  expect_attribute(mesh.tangents);
  expect_attribute(mesh.uvs);
  expect_attribute(mesh.second_uvs);
  expect_attribute(mesh.colors);
  for (const Attribute& attribute : mesh.attributes) expect_attribute(attribute.values);
  uint32_t highest = 0;
  for (const glm::uvec3& corners : mesh.triangles) highest = std::max({highest, corners.x, corners.y, corners.z});
  expect(mesh.triangles.empty() || highest < mesh.positions.size());
}

}  // namespace

std::string encode_mesh(const Mesh& mesh) {
  MeshHeader header;
  size_t bytes = sizeof header;
  for_each_array(mesh, [&](int slot, const auto& array) {
    header.lengths[slot] = static_cast<uint32_t>(array.size());
    bytes += std::span(array).size_bytes();
  });
  for (const auto& [name, values] : mesh.attributes) bytes += name.size() + 1 + std::span(values).size_bytes();
  std::string blob = reserve_bytes(bytes);
  blob.append(reinterpret_cast<const char*>(&header), sizeof header);
  const auto append = [&](int /*slot*/, const auto& array) {
    blob.append(reinterpret_cast<const char*>(array.data()), std::span(array).size_bytes());
  };
  for_each_array(mesh, append);
  for (const auto& [name, values] : mesh.attributes) {
    blob.append(name.c_str(), name.size() + 1);
    append(0, values);
  }
  return blob;
}

Mesh decode_mesh(std::string_view blob) {
  MeshHeader header;
  expect(blob.size() >= sizeof header);
  std::memcpy(&header, blob.data(), sizeof header);
  blob.remove_prefix(sizeof header);
  expect(header.format == kMeshFormat);
  Mesh mesh;
  const auto take = [&]<class Element>(int slot, std::vector<Element>& array) {
    const size_t bytes = header.lengths[slot] * sizeof(Element);
    expect(bytes <= blob.size());
    array.resize(header.lengths[slot]);
    blob.copy(reinterpret_cast<char*>(array.data()), bytes);
    blob.remove_prefix(bytes);
  };
  for_each_array(mesh, take);
  while (!blob.empty()) {
    const size_t end = blob.find('\0');
    expect(end != std::string_view::npos && end > 0);
    mesh.attributes.push_back({std::string(blob.substr(0, end))});
    blob.remove_prefix(end + 1);
    take(0, mesh.attributes.back().values);
  }
  validate(mesh);
  return mesh;
}

}  // namespace kiln
