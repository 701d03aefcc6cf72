#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/reserve_bytes.h"
#include "scene/finite.h"
#include "scene/scene_blob.h"

namespace kiln {
namespace {

constexpr std::array<char, 4> kMeshFormat{'K', 'M', 'S', '1'};
// Of strands and spheres. A RoundHeader follows the first one, and their own arrays and attributes come before the
// rest.
constexpr std::array<char, 4> kRoundMeshFormat{'K', 'M', 'R', '1'};

// The arrays follow it as they lie in memory, which is far quicker than a general format for millions of triangles.
// Then comes each attribute, if there are any: its name, a zero byte and its values.
struct MeshHeader {
  std::array<char, 4> format = kMeshFormat;
  std::array<uint32_t, 7> lengths{};
};

struct RoundHeader {
  uint32_t kind = 0, ribbon_steps = 0, strands = 0, strand_attributes = 0;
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

void validate_round(const Mesh& mesh) {
  expect(mesh.triangles.empty() && mesh.normals.empty() && mesh.tangents.empty() && mesh.second_uvs.empty());
  expect(all_finite(mesh.radii) && std::ranges::none_of(mesh.radii, [](float radius) { return radius < 0; }));
  for (const Attribute& attribute : mesh.strand_attributes) expect(all_finite(attribute.values));
  size_t start = 0;
  for (const uint32_t end : mesh.strand_ends) expect(end >= std::exchange(start, end) + 2);
  expect(start == (mesh.has_strands() ? mesh.positions.size() : 0));
}

// Calls `write` with each run of bytes in turn.
template <class Write>
void for_each_piece(const Mesh& mesh, const Write& write) {
  const auto write_array = [&](const auto& array) { write(std::as_bytes(std::span(array))); };
  const auto write_attributes = [&](const std::vector<Attribute>& attributes) {
    for (const auto& [name, values] : attributes) {
      write_array(std::span(name.c_str(), name.size() + 1));
      write_array(values);
    }
  };
  const bool is_round = mesh.kind != MeshKind::kTriangles;
  MeshHeader header{is_round ? kRoundMeshFormat : kMeshFormat};
  for_each_array(mesh, [&](int slot, const auto& array) { header.lengths[slot] = array.size(); });
  write_array(std::array{header});
  if (is_round) {
    write_array(std::array{RoundHeader{static_cast<uint32_t>(mesh.kind), mesh.ribbon_steps,
                                       static_cast<uint32_t>(mesh.strand_ends.size()),
                                       static_cast<uint32_t>(mesh.strand_attributes.size())}});
    write_array(mesh.radii);
    write_array(mesh.strand_ends);
    write_attributes(mesh.strand_attributes);
  }
  for_each_array(mesh, [&](int /*slot*/, const auto& array) { write_array(array); });
  write_attributes(mesh.attributes);
}

// These remove what they read from the front of the blob.
template <class Element>
std::vector<Element> take(std::string_view& blob, size_t count) {
  const size_t bytes = count * sizeof(Element);
  expect(bytes <= blob.size());
  std::vector<Element> array(count);
  blob.copy(reinterpret_cast<char*>(array.data()), bytes);
  blob.remove_prefix(bytes);
  return array;
}

Attribute take_attribute(std::string_view& blob, size_t count) {
  const size_t end = blob.find('\0');
  expect(end != std::string_view::npos && end > 0);
  std::string name(blob.substr(0, end));
  blob.remove_prefix(end + 1);
  return {std::move(name), take<glm::vec4>(blob, count)};
}

Mesh take_round(std::string_view& blob, size_t vertices) {
  const RoundHeader header = take<RoundHeader>(blob, 1)[0];
  expect(header.kind > 0 && header.kind <= static_cast<uint32_t>(MeshKind::kSpheres) && header.ribbon_steps > 0 &&
         header.ribbon_steps <= kMostRibbonSteps && header.strands <= kMostStrands);
  Mesh mesh{.kind = static_cast<MeshKind>(header.kind), .ribbon_steps = static_cast<uint8_t>(header.ribbon_steps)};
  expect(mesh.has_strands() || header.strand_attributes == 0);
  mesh.radii = take<float>(blob, vertices);
  mesh.strand_ends = take<uint32_t>(blob, header.strands);
  for (uint32_t i = 0; i < header.strand_attributes; ++i)
    mesh.strand_attributes.push_back(take_attribute(blob, header.strands));
  return mesh;
}

}  // namespace

std::string encode_mesh(const Mesh& mesh) {
  size_t bytes = 0;
  for_each_piece(mesh, [&](std::span<const std::byte> piece) { bytes += piece.size(); });
  std::string blob = reserve_bytes(bytes);
  for_each_piece(mesh, [&](std::span<const std::byte> piece) {
    blob.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  });
  return blob;
}

Mesh decode_mesh(std::string_view blob) {
  const MeshHeader header = take<MeshHeader>(blob, 1)[0];
  const bool is_round = header.format == kRoundMeshFormat;
  expect(is_round || header.format == kMeshFormat);
  Mesh mesh = is_round ? take_round(blob, header.lengths[0]) : Mesh();
  for_each_array(mesh, [&]<class Element>(int slot, std::vector<Element>& array) {
    array = take<Element>(blob, header.lengths[slot]);
  });
  while (!blob.empty()) mesh.attributes.push_back(take_attribute(blob, header.lengths[0]));
  validate(mesh);
  if (is_round) validate_round(mesh);
  return mesh;
}

}  // namespace kiln
