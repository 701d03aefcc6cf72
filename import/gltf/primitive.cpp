#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "import/gltf/compression.h"
#include "import/gltf/node.h"

namespace kiln::gltf {
namespace {

constexpr size_t kTriangles = 4;
constexpr size_t kTriangleStrip = 5;
constexpr size_t kTriangleFan = 6;
// Indices that lie this far apart are quicker to sort than to mark in a table.
constexpr size_t kScattered = 32;

std::vector<glm::uvec3> assemble(const std::vector<uint32_t>& indices, size_t mode) {
  std::vector<glm::uvec3> triangles(mode == kTriangles ? indices.size() / 3 : std::max<size_t>(indices.size(), 2) - 2);
  for (size_t i = 0; i < triangles.size(); ++i) {
    if (mode == kTriangles) {
      triangles[i] = {indices[3 * i], indices[(3 * i) + 1], indices[(3 * i) + 2]};
    } else if (mode == kTriangleStrip) {
      triangles[i] = {indices[i], indices[i + 1 + (i % 2)], indices[i + 2 - (i % 2)]};
    } else {
      triangles[i] = {indices[i + 1], indices[i + 2], indices[0]};
    }
  }
  return triangles;
}

std::vector<uint32_t> choose_scattered_vertices(std::vector<uint32_t>& indices) {
  std::vector<uint32_t> chosen = indices;
  std::ranges::sort(chosen);
  chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
  for (uint32_t& index : indices) index = std::ranges::lower_bound(chosen, index) - chosen.begin();
  return chosen;
}

// Primitives often share one large set of vertices. Returns those that the indices use, and renumbers the indices to
// suit, or returns none if all are used.
std::vector<uint32_t> choose_vertices(std::vector<uint32_t>& indices, size_t vertex_count) {
  const auto [lowest, highest] = std::ranges::minmax(indices);
  if ((highest - lowest) / kScattered > indices.size()) return choose_scattered_vertices(indices);
  std::vector<uint32_t> renumbered(highest - lowest + 1);
  for (const uint32_t index : indices) renumbered[index - lowest] = 1;
  if (std::cmp_equal(std::ranges::count(renumbered, 1), vertex_count)) return {};
  std::vector<uint32_t> chosen;
  for (uint32_t i = 0; i < renumbered.size(); ++i) {
    if (renumbered[i] == 0) continue;
    renumbered[i] = static_cast<uint32_t>(chosen.size());
    chosen.push_back(lowest + i);
  }
  for (uint32_t& index : indices) index = renumbered[index - lowest];
  return chosen;
}

class PrimitiveReader {
 public:
  PrimitiveReader(const Document& document, const Field& primitive) : document_(document), primitive_(primitive) {}

  MeshPart read(size_t second_uv_set) {
    MeshPart part;
    part.mesh.triangles = read_triangles();
    if (part.mesh.triangles.empty()) return part;
    part.mesh.positions = read_attribute<glm::vec3>("POSITION");
    part.mesh.normals = read_attribute<glm::vec3>("NORMAL");
    part.mesh.tangents = read_attribute<glm::vec4>("TANGENT");
    part.mesh.uvs = read_attribute<glm::vec2>("TEXCOORD_0");
    if (second_uv_set > 0) part.mesh.second_uvs = read_attribute<glm::vec2>(fmt::format("TEXCOORD_{}", second_uv_set));
    if (const std::optional<Accessor> colors = attribute("COLOR_0")) {
      part.mesh.colors =
          colors->of_width(std::max<size_t>(colors->width(), 3)).normalized().read(chosen_, glm::vec4(1));
    }
    for (const Field& target : primitive_["targets"].items())
      part.targets.push_back(read_target(target, second_uv_set));
    part.influences = read_influences();
    return part;
  }

 private:
  std::vector<glm::uvec3> read_triangles() {
    size_t mode = primitive_["mode"].whole_number(kTriangles);
    if (mode > kTriangleFan) primitive_["mode"].fail(fmt::format("{} is not a primitive mode", mode));
    if (mode < kTriangles) document_.warn("points and lines have no area, and are not drawn");
    if (mode < kTriangles || !primitive_["attributes"]["POSITION"]) return {};

    std::vector<uint32_t> indices;
    if (const Field compression = primitive_.extension("KHR_draco_mesh_compression")) {
      DracoPrimitive decoded = decode_draco(document_, primitive_, compression);
      indices = std::move(decoded.indices);
      decompressed_ = std::move(decoded.attributes);
      vertex_count_ = accessor_of("POSITION").count();
      mode = kTriangles;
    } else {
      vertex_count_ = accessor_of("POSITION").count();
      indices = read_indices();
    }
    if (indices.empty()) return {};
    const Field culprit = primitive_["indices"] ? primitive_["indices"] : primitive_;
    if (mode == kTriangles && indices.size() % 3 != 0) {
      culprit.fail(fmt::format("{} corners do not make whole triangles", indices.size()));
    }
    if (const uint32_t highest = std::ranges::max(indices); highest >= vertex_count_) {
      culprit.fail(fmt::format("index {} is out of range: there are {} vertices", highest, vertex_count_));
    }
    chosen_ = choose_vertices(indices, vertex_count_);
    return assemble(indices, mode);
  }

  std::vector<uint32_t> read_indices() const {
    if (primitive_["indices"]) return Accessor(document_, primitive_["indices"]).read<uint32_t, uint32_t>();
    document_.charge(primitive_, vertex_count_ * sizeof(uint32_t));
    std::vector<uint32_t> indices(vertex_count_);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }

  Accessor accessor_of(std::string_view name) const {
    const auto found = decompressed_.find(name);
    return found != decompressed_.end() ? found->second : Accessor(document_, primitive_["attributes"][name]);
  }

  Accessor per_vertex(Accessor accessor) const {
    if (accessor.count() != vertex_count_) {
      accessor.field().fail(fmt::format("it has {} elements for {} vertices", accessor.count(), vertex_count_));
    }
    return accessor;
  }

  std::optional<Accessor> attribute(std::string_view name) const {
    if (!primitive_["attributes"][name]) return std::nullopt;
    return per_vertex(accessor_of(name));
  }

  template <class Vector>
  std::vector<Vector> read_attribute(std::string_view name) const {
    const std::optional<Accessor> accessor = attribute(name);
    if (!accessor) return {};
    return accessor->of_width(Vector::length()).template read<Vector, typename Vector::value_type>(chosen_);
  }

  template <class Vector>
  std::vector<Vector> read_displacements(const Field& reference) const {
    if (!reference) return {};
    const Accessor accessor = per_vertex(Accessor(document_, reference));
    // A colour may lack its alpha.
    if (Vector::length() == 4)
      return accessor.of_width(std::max<size_t>(accessor.width(), 3)).normalized().read<Vector>(chosen_);
    return accessor.of_width(Vector::length()).template read<Vector>(chosen_);
  }

  MorphTarget read_target(const Field& target, size_t second_uv_set) const {
    MorphTarget result{.positions = read_displacements<glm::vec3>(target["POSITION"]),
                       .normals = read_displacements<glm::vec3>(target["NORMAL"]),
                       .tangents = read_displacements<glm::vec3>(target["TANGENT"]),
                       .uvs = read_displacements<glm::vec2>(target["TEXCOORD_0"]),
                       .colors = read_displacements<glm::vec4>(target["COLOR_0"])};
    if (second_uv_set > 0)
      result.second_uvs = read_displacements<glm::vec2>(target[fmt::format("TEXCOORD_{}", second_uv_set)]);
    return result;
  }

  std::vector<Influences> read_influences() const {
    std::vector<Influences> sets;
    while (true) {
      Influences set{read_attribute<glm::uvec4>(fmt::format("JOINTS_{}", sets.size())),
                     read_attribute<glm::vec4>(fmt::format("WEIGHTS_{}", sets.size()))};
      if (set.joints.size() != set.weights.size()) primitive_["attributes"].fail("JOINTS and WEIGHTS go in pairs");
      if (set.joints.empty()) return sets;
      sets.push_back(std::move(set));
    }
  }

  const Document& document_;
  Field primitive_;
  std::map<std::string_view, Accessor> decompressed_;
  size_t vertex_count_ = 0;
  std::vector<uint32_t> chosen_;
};

}  // namespace

MeshPart read_primitive(const Document& document, const Field& primitive, size_t second_uv_set) {
  return PrimitiveReader(document, primitive).read(second_uv_set);
}

}  // namespace kiln::gltf
