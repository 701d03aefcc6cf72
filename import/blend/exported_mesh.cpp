#include "import/blend/exported_mesh.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "import/model/repair.h"
#include "scene/finite.h"
#include "scene/stored.h"

namespace kiln {
namespace {

constexpr std::string_view kPointiness = ".pointiness";
constexpr std::string_view kRandomPerIsland = ".random_per_island";
// Such a layer holds the uvs that the tangents follow.
constexpr std::string_view kTangentPrefix = ".tangent:";

constexpr uint32_t kNone = ~0U;
// How many of a vertex's copies a corner is compared with. It bounds the work at the pole of a fan.
constexpr int kMostCopiesTried = 12;

// A wedge is one of a triangle's three corners. Wedge 3t + k is corner k of triangle t.
enum class Domain : uint8_t { kPoint, kCorner, kFace, kWedge };
constexpr auto stored_names(Domain) { return std::to_array<std::string_view>({"point", "corner", "face"}); }

using StoredLayer = ExportedLayer<Domain>;

struct StoredMesh {
  ArrayPlace positions, corner_vertices;
  // Three corners for each triangle, and the face that it is from.
  ArrayPlace triangles, triangle_faces;
  uint32_t faces = 0;
  // The attributes that each material slot reads, and each face's slot if it is not the first.
  std::vector<std::vector<std::string>> slots;
  std::optional<ArrayPlace> face_slots;
  // Without normals, all faces are flat.
  std::optional<StoredLayer> normals;
  std::optional<ArrayPlace> flat_faces;
  ArrayPlace edges, vertex_normals;
  std::vector<StoredLayer> layers;

  static void fields(auto& self, auto& io) {
    io.required("positions", self.positions);
    io.required("corner_vertices", self.corner_vertices);
    io.required("triangles", self.triangles);
    io.required("triangle_faces", self.triangle_faces);
    io.required("faces", self.faces);
    io.required("slots", self.slots);
    io.optional("face_slots", self.face_slots);
    io.optional("normals", self.normals);
    io.optional("flat_faces", self.flat_faces);
    io.optional("edges", self.edges);
    io.optional("vertex_normals", self.vertex_normals);
    io.optional("layers", self.layers);
  }
};

struct Layer {
  Domain domain = Domain::kPoint;
  size_t width = 0;
  const float* values = nullptr;
};
using NamedLayers = std::vector<std::pair<std::string, Layer>>;

void expect(bool holds, std::string_view fault) {
  if (!holds) throw InputError("{}", fault);
}

void expect_below(std::span<const uint32_t> indices, size_t count) {
  expect(indices.empty() || std::ranges::max(indices) < count, "an index is out of range");
}

glm::vec2 image_uv(const glm::vec4& uv) { return {uv.x, 1 - uv.y}; }

class MeshReader {
 public:
  MeshReader(const Value& description, std::string_view bytes)
      : stored_(from_stored<StoredMesh>(description)),
        bytes_(bytes),
        positions_(stored_.positions.array_in<glm::vec3>(bytes)),
        corner_vertices_(stored_.corner_vertices.array_in<uint32_t>(bytes)),
        wedge_corners_(stored_.triangles.array_in<uint32_t>(bytes)),
        triangle_faces_(stored_.triangle_faces.array_in<uint32_t>(bytes)),
        edges_(stored_.edges.array_in<glm::uvec2>(bytes)) {
    expect(wedge_corners_.size() == 3 * triangle_faces_.size() && wedge_corners_.size() < kNone,
           "its triangles and their faces differ in number");
    expect(!stored_.slots.empty(), "it has no material slot");
    expect_below(corner_vertices_, positions_.size());
    expect_below(wedge_corners_, corner_vertices_.size());
    expect_below(triangle_faces_, stored_.faces);
    expect_below(stored_.edges.array_in<uint32_t>(bytes), positions_.size());
  }

  ExportedMesh read() {
    if (stored_.normals) normals_ = checked(*stored_.normals);
    if (stored_.flat_faces) normals_ = flattened(of_faces(*stored_.flat_faces));
    add_layers();
    const std::vector<std::vector<uint32_t>> triangles = triangles_by_slot();
    ExportedMesh mesh{std::vector<MeshPart>(triangles.size())};
    std::vector<size_t> dropped(triangles.size());
    tbb::parallel_for(size_t{0}, triangles.size(), [&](size_t slot) {
      if (triangles[slot].empty()) return;
      NamedLayers wanted;
      for (const std::string& name : stored_.slots[slot]) {
        if (layers_.contains(name)) wanted.emplace_back(name, layers_.at(name));
      }
      mesh.parts[slot].mesh = welded(triangles[slot], normals_, wanted);
      dropped[slot] = repair_in_place(mesh.parts[slot]);
    });
    mesh.dropped = std::reduce(dropped.begin(), dropped.end());
    return mesh;
  }

 private:
  uint32_t vertex_of(uint32_t wedge) const { return corner_vertices_[wedge_corners_[wedge]]; }

  const float* value_at(const Layer& layer, uint32_t wedge) const {
    size_t element = wedge;
    if (layer.domain == Domain::kPoint) element = vertex_of(wedge);
    if (layer.domain == Domain::kCorner) element = wedge_corners_[wedge];
    if (layer.domain == Domain::kFace) element = triangle_faces_[wedge / 3];
    return layer.values + element * layer.width;
  }

  glm::vec4 rgba_at(const Layer& layer, uint32_t wedge) const { return as_rgba(value_at(layer, wedge), layer.width); }

  Layer checked(const StoredLayer& layer) const {
    const std::array counts{positions_.size(), corner_vertices_.size(), size_t{stored_.faces}};
    return {layer.domain, layer.width, layer.values_in(bytes_, counts.at(static_cast<size_t>(layer.domain)))};
  }

  std::span<const uint32_t> of_faces(const ArrayPlace& range) const {
    const std::span<const uint32_t> values = range.array_in<uint32_t>(bytes_);
    expect(values.size() == stored_.faces, "an array lacks a value for each face");
    return values;
  }

  Layer kept(Domain domain, size_t width, std::vector<float> values) {
    return {domain, width, derived_.emplace_back(std::move(values)).data()};
  }

  template <class Vector>
  Layer wedge_layer(const auto& value_of) {
    std::vector<float> values(wedge_corners_.size() * Vector::length());
    tbb::parallel_for(size_t{0}, wedge_corners_.size(), [&](size_t wedge) {
      const Vector value = value_of(static_cast<uint32_t>(wedge));
      std::ranges::copy(floats_of(value), &values[wedge * Vector::length()]);
    });
    return kept(Domain::kWedge, Vector::length(), std::move(values));
  }

  // Normals that are the triangles' own on the flat faces.
  Layer flattened(std::span<const uint32_t> flat_faces) {
    return wedge_layer<glm::vec3>([&](uint32_t wedge) {
      if (normals_ && flat_faces[triangle_faces_[wedge / 3]] == 0) return glm::vec3(rgba_at(*normals_, wedge));
      const auto corner = [&](uint32_t nth) { return glm::dvec3(positions_[vertex_of(wedge / 3 * 3 + nth)]); };
      return glm::vec3(glm::normalize(glm::cross(corner(1) - corner(0), corner(2) - corner(0))));
    });
  }

  Layer tangents_along(const Layer& uvs) {
    std::vector<uint32_t> every(triangle_faces_.size());
    std::iota(every.begin(), every.end(), 0);
    MeshPart whole{welded(every, normals_ ? *normals_ : flattened({}), {{std::string(kUvAttribute), uvs}})};
    add_tangents(whole, 0);
    return wedge_layer<glm::vec4>([&mesh = whole.mesh](uint32_t wedge) {
      return mesh.tangents[mesh.triangles[wedge / 3][static_cast<int>(wedge % 3)]];
    });
  }

  void add_layers() {
    for (const StoredLayer& layer : stored_.layers) {
      layer.expect_name();
      layers_[layer.name] = layer.name.starts_with(kTangentPrefix) ? tangents_along(checked(layer)) : checked(layer);
    }
    const auto is_wanted = [&](std::string_view name) {
      return std::ranges::any_of(stored_.slots, [&](const auto& names) { return std::ranges::count(names, name) > 0; });
    };
    if (is_wanted(kPointiness)) {
      const std::span<const glm::vec3> normals = stored_.vertex_normals.array_in<glm::vec3>(bytes_);
      expect(normals.size() == positions_.size(), "pointiness needs a normal for each vertex");
      layers_.emplace(kPointiness, kept(Domain::kPoint, 1, pointiness(positions_, normals, edges_)));
    }
    if (is_wanted(kRandomPerIsland))
      layers_.emplace(kRandomPerIsland, kept(Domain::kPoint, 1, random_per_island(positions_.size(), edges_)));
  }

  std::vector<std::vector<uint32_t>> triangles_by_slot() const {
    const auto slots = stored_.face_slots ? of_faces(*stored_.face_slots) : std::span<const uint32_t>();
    expect_below(slots, stored_.slots.size());
    std::vector<std::vector<uint32_t>> triangles(stored_.slots.size());
    for (uint32_t i = 0; i < triangle_faces_.size(); ++i)
      triangles[slots.empty() ? 0 : slots[triangle_faces_[i]]].push_back(i);
    return triangles;
  }

  // Wedges at one vertex share a vertex of the mesh if they agree in these layers. Returns a wedge for each vertex.
  std::vector<uint32_t> weld(std::span<const uint32_t> triangles, std::vector<Layer> layers, Mesh& mesh) const {
    std::erase_if(layers, [](const Layer& layer) { return layer.domain == Domain::kPoint; });
    const auto agree = [&](uint32_t wedge, uint32_t other) {
      return std::ranges::all_of(layers, [&](const Layer& layer) {
        const float* value = value_at(layer, wedge);
        return std::equal(value, value + layer.width, value_at(layer, other));
      });
    };
    // Each vertex's copies form a list, from the latest back.
    std::vector<uint32_t> latest(positions_.size(), kNone);
    std::vector<uint32_t> earlier;
    std::vector<uint32_t> wedges;
    const auto copy_for = [&](uint32_t wedge) {
      uint32_t& head = latest[vertex_of(wedge)];
      uint32_t copy = head;
      for (int tried = 0; copy != kNone && tried < kMostCopiesTried; ++tried, copy = earlier[copy]) {
        if (agree(wedge, wedges[copy])) return copy;
      }
      earlier.push_back(std::exchange(head, static_cast<uint32_t>(wedges.size())));
      wedges.push_back(wedge);
      return head;
    };
    mesh.triangles.reserve(triangles.size());
    for (const uint32_t triangle : triangles) {
      glm::uvec3& corners = mesh.triangles.emplace_back();
      for (int k = 0; k < 3; ++k) corners[k] = copy_for(3 * triangle + k);
    }
    return wedges;
  }

  Mesh welded(std::span<const uint32_t> triangles, const std::optional<Layer>& normals,
              const NamedLayers& attributes) const {
    std::vector<Layer> layers;
    if (normals) layers.push_back(*normals);
    for (const auto& [name, layer] : attributes) layers.push_back(layer);
    Mesh mesh;
    const std::vector<uint32_t> wedges = weld(triangles, layers, mesh);
    const auto fill = [&](auto& values, const auto& value_of) {
      values.resize(wedges.size());
      tbb::parallel_for(size_t{0}, wedges.size(), [&](size_t i) { values[i] = value_of(wedges[i]); });
    };
    fill(mesh.positions, [&](uint32_t wedge) { return positions_[vertex_of(wedge)]; });
    if (normals) fill(mesh.normals, [&](uint32_t wedge) { return glm::vec3(rgba_at(*normals, wedge)); });
    for (const auto& attribute : attributes) {
      const auto rgba = [&](uint32_t wedge) { return rgba_at(attribute.second, wedge); };
      if (attribute.first == kUvAttribute) {
        fill(mesh.uvs, [&](uint32_t wedge) { return image_uv(rgba(wedge)); });
      } else if (attribute.first == kColorAttribute) {
        fill(mesh.colors, rgba);
      } else {
        fill(mesh.attributes.emplace_back(Attribute{attribute.first}).values, rgba);
      }
    }
    return mesh;
  }

  StoredMesh stored_;
  std::string_view bytes_;
  std::span<const glm::vec3> positions_;
  std::span<const uint32_t> corner_vertices_, wedge_corners_, triangle_faces_;
  std::span<const glm::uvec2> edges_;
  std::optional<Layer> normals_;
  std::map<std::string, Layer> layers_;
  // The values of the layers that are worked out here.
  std::deque<std::vector<float>> derived_;
};

}  // namespace

ArrayPlace ArrayPlace::from_stored(const Value& stored) {
  const auto range = kiln::from_stored<glm::vec<2, size_t>>(stored);
  return {range.x, range.y};
}

std::string_view ArrayPlace::within(std::string_view bytes) const {
  expect(start % sizeof(float) == 0 && start <= bytes.size() && size <= bytes.size() - start,
         "an array lies outside its data, which may have been cut short");
  return bytes.substr(start, size);
}

ExportedMesh read_exported_mesh(const Value& description, std::string_view bytes) {
  ExportedMesh mesh;
  if (!description.has("strands") || description.has("positions"))
    mesh = MeshReader(description.with("strands", {}), bytes).read();
  std::vector<Value> strands;
  FieldReader(description).optional("strands", strands);
  for (const Value& set : strands) mesh.dropped += read_exported_strands(set, bytes, mesh.parts.emplace_back());
  return mesh;
}

}  // namespace kiln
