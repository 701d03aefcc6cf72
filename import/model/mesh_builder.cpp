#include "import/model/mesh_builder.h"

#include <algorithm>
#include <glm/gtc/color_space.hpp>

#include "core/check.h"
#include "scene/finite.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// A vertex that is not found within this many is made again, which costs only memory.
constexpr int kMaxChainSearch = 12;
// Surveys are in map coordinates, which single precision cannot hold. Past this, positions are measured from the first.
constexpr double kFarCoordinate = 1e4;

constexpr float kByteWhite = 255;
// Colours that run up to 1 may overshoot it a little.
constexpr double kBrightestFraction = 1.5;

constexpr glm::vec3 kClay{0.62, 0.42, 0.30};

template <class Value>
uint32_t append(std::vector<Value>& values, const std::type_identity_t<Value>& value) {
  values.push_back(value);
  return static_cast<uint32_t>(values.size() - 1);
}

// An attribute starts at the first vertex that has it, and earlier ones get the fallback.
template <class Value>
void copy_attribute(const std::vector<Value>& from, uint32_t index, const Value& fallback, size_t vertex,
                    std::vector<Value>& to) {
  if (index == MeshBuilder::kNone && to.empty()) return;
  to.resize(vertex, fallback);
  to.push_back(index == MeshBuilder::kNone ? fallback : from[index]);
}

}  // namespace

uint32_t MeshBuilder::add_position(const glm::dvec3& position) {
  if (positions_.empty() && all_finite(glm::vec3(position)) && glm::length(position) > kFarCoordinate)
    origin_ = position;
  newest_vertices_.push_back(kNone);
  return append(positions_, position - origin_);
}

uint32_t MeshBuilder::add_normal(const glm::dvec3& normal) { return append(normals_, normal); }

uint32_t MeshBuilder::add_uv(const glm::dvec2& uv) { return append(uvs_, {uv.x, 1 - uv.y}); }

uint32_t MeshBuilder::add_color(const glm::dvec3& encoded) {
  brightest_ = std::max({brightest_, encoded.r, encoded.g, encoded.b});
  return append(colors_, {encoded, 1});
}

uint32_t MeshBuilder::vertex_for(uint32_t part, const Corner& corner) {
  uint32_t& newest = newest_vertices_[corner.position];
  for (uint32_t known = newest, searched = 0; known != kNone && searched < kMaxChainSearch;
       known = vertices_[known].older, ++searched) {
    if (vertices_[known].part == part && vertices_[known].corner == corner) return vertices_[known].index;
  }
  Mesh& mesh = parts_[part].mesh;
  const uint32_t index = append(mesh.positions, positions_[corner.position]);
  copy_attribute(normals_, corner.normal, glm::vec3(0), index, mesh.normals);
  copy_attribute(uvs_, corner.uv, glm::vec2(0), index, mesh.uvs);
  copy_attribute(colors_, corner.color, glm::vec4(kByteWhite), index, mesh.colors);
  newest = append(vertices_, {corner, part, index, newest});
  return index;
}

void MeshBuilder::add_polygon(uint32_t part, std::span<const Corner> corners) {
  if (part >= parts_.size()) parts_.resize(part + 1, {.origin = origin_});
  polygon_.clear();
  for (const Corner& corner : corners) polygon_.push_back(vertex_for(part, corner));
  triangulate(polygon_, parts_[part].mesh.positions, parts_[part].mesh.triangles);
}

std::vector<MeshPart> MeshBuilder::take_parts() && {
  const float white = brightest_ > kBrightestFraction ? kByteWhite : 1;
  for (MeshPart& part : parts_) {
    for (glm::vec4& color : part.mesh.colors) {
      color = {glm::convertSRGBToLinear(glm::clamp(glm::vec3(color) / white, 0.0F, 1.0F)), 1};
    }
  }
  return std::move(parts_);
}

MeshPart MeshBuilder::take_points() && {
  parts_.assign(1, {.origin = origin_});
  parts_[0].mesh = {.positions = std::move(positions_), .colors = std::move(colors_), .kind = MeshKind::kSpheres};
  return std::move(std::move(*this).take_parts()[0]);
}

ModelMaterial plain_material(std::string name, const MeshPart& part) {
  const glm::vec3 color = part.mesh.colors.empty() ? kClay : glm::vec3(0.8F);
  return {.name = std::move(name),
          .settings = check_variant(material_family, Value::object({{"type", "pbr"}, {"color", color}}))};
}

}  // namespace kiln
