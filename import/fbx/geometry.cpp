#include "import/fbx/geometry.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <glm/gtc/color_space.hpp>
#include <glm/gtc/type_ptr.hpp>

#include "core/error.h"
#include "core/suggest.h"
#include "import/model/mesh_builder.h"

namespace kiln::fbx {
namespace {

constexpr uint32_t kNone = ~0U;
// A vertex that is not found within this many is made again, which costs only memory.
constexpr int kMaxChainSearch = 12;
// Past this, single precision is too coarse, and positions are measured from the first.
constexpr double kFarCoordinate = 1e4;
constexpr size_t kMaxCornerCost = 256;

struct Corner {
  size_t polygon = 0;
  size_t index = 0;
  size_t point = 0;
};

// Values such as normals, which a file may give for each corner, control point or polygon, directly or by index.
template <class Number, int kWidth>
class LayerElement {
 public:
  using Value = glm::vec<kWidth, Number>;

  void read(const Document& document, const Record& element, std::string_view values, std::string_view indices = {}) {
    const std::string_view mapping = element["MappingInformationType"].text();
    if (mapping == "ByPolygonVertex") {
      key_ = &Corner::index;
    } else if (mapping == "ByVertice" || mapping == "ByVertex" || mapping == "ByControlPoint") {
      key_ = &Corner::point;
    } else if (mapping == "ByPolygon") {
      key_ = &Corner::polygon;
    } else if (mapping != "AllSame") {
      if (element[values] && mapping != "NoMappingInformation") {
        document.warn(
            fmt::format("a mesh's {} have the unknown mapping {}, and are not read", values, in_quotes(mapping)));
      }
      return;
    }
    values_ = element[values].numbers<Number>(document.budget());
    if (!indices.empty() && element["ReferenceInformationType"].text() != "Direct") {
      indices_ = element[indices].numbers<int32_t>(document.budget());
    }
  }

  bool empty() const { return values_.empty(); }
  // Whether a corner has asked for a value that is not there. An index of -1 says that it has none.
  bool is_short() const { return is_short_; }

  Value at(const Corner& corner, Value value = Value(0)) {
    size_t index = key_ == nullptr ? 0 : corner.*key_;
    if (!indices_.empty()) {
      if (index < indices_.size() && indices_[index] < 0) return value;
      index = index < indices_.size() ? indices_[index] : values_.size();
    }
    if (index >= values_.size() / kWidth) {
      is_short_ |= !empty();
      return value;
    }
    for (int i = 0; i < kWidth; ++i) value[i] = values_[index * kWidth + i];
    return value;
  }

 private:
  size_t Corner::* key_ = nullptr;
  std::vector<Number> values_;
  std::vector<int32_t> indices_;
  bool is_short_ = false;
};

// Kiln shows colours by their red, green and blue alone, since programs keep all manner of masks in alpha.
void decode_colors(Geometry& geometry) {
  bool is_painted = false;
  for (Surface& surface : geometry.surfaces) {
    for (glm::vec4& color : surface.part.mesh.colors) {
      color = {glm::convertSRGBToLinear(glm::clamp(glm::vec3(color), 0.0F, 1.0F)), 1};
      is_painted |= glm::vec3(color) != glm::vec3(0);
    }
  }
  // A set that was never painted is black.
  for (Surface& surface : geometry.surfaces) {
    if (!is_painted) surface.part.mesh.colors = {};
  }
}

class GeometryReader {
 public:
  GeometryReader(const Document& document, const Object& mesh) : document_(document), mesh_(mesh) {}

  Geometry read(const std::set<std::string_view>& wanted_uv_sets) && {
    const auto [first_uvs, second_uvs] = choose_uv_sets(wanted_uv_sets);
    std::vector<int32_t> corners;
    tbb::parallel_invoke([&] { points_ = mesh_.numbers<double>("Vertices"); },
                         [&] { corners = mesh_.numbers<int32_t>("PolygonVertexIndex"); },
                         [&] { normals_.read(document_, mesh_["LayerElementNormal"], "Normals", "NormalsIndex"); },
                         [&, uvs = first_uvs] { uvs_.read(document_, *uvs, "UV", "UVIndex"); },
                         [&, uvs = second_uvs] { second_uvs_.read(document_, *uvs, "UV", "UVIndex"); },
                         [&] { colors_.read(document_, mesh_["LayerElementColor"], "Colors", "ColorIndex"); });
    slots_.read(document_, mesh_["LayerElementMaterial"], "Materials");
    holes_.read(document_, mesh_["LayerElementHole"], "Hole");
    geometry_.point_count = points_.size() / 3;
    newest_vertices_.assign(geometry_.point_count, kNone);
    if (geometry_.point_count > 0 && mesh_.sources("Deformer").empty() && !mesh_["Shape"]) {
      const double distance = glm::length(point_at(0));
      if (distance > kFarCoordinate && std::isfinite(static_cast<float>(distance))) origin_ = point_at(0);
    }
    add_polygons(corners);
    decode_colors(geometry_);
    if (normals_.is_short() || uvs_.is_short() || second_uvs_.is_short() || colors_.is_short()) {
      document_.warn("a mesh has too few normals, uvs or colours for its corners");
    }
    return std::move(geometry_);
  }

 private:
  // The vertices made from one control point form a chain.
  struct Vertex {
    uint32_t surface = 0;
    uint32_t index = 0;
    uint32_t older = kNone;
  };

  // A part has room for two: the mesh's first, and one that a texture asks for or else its second.
  std::pair<const Record*, const Record*> choose_uv_sets(const std::set<std::string_view>& wanted) {
    std::vector<const Record*> sets;
    for (const Record& child : mesh_.record->children) {
      if (child.name == "LayerElementUV") sets.push_back(&child);
    }
    std::ranges::stable_sort(sets, {}, [](const Record* set) { return set->integer(); });
    sets.resize(std::max<size_t>(sets.size(), 2), &Record::absent());
    const std::string_view first_name = (*sets[0])["Name"].text();
    const Record* second = sets[1];
    for (const Record* set : std::span(sets).subspan(1)) {
      const std::string_view name = (*set)["Name"].text();
      if (name.empty() || name == first_name || !wanted.contains(name)) continue;
      if (geometry_.second_uv_set.empty()) {
        geometry_.second_uv_set = name;
        second = set;
      } else if (name != geometry_.second_uv_set) {
        document_.warn(fmt::format("a mesh keeps two sets of uvs, so its first serves for {}", in_quotes(name)));
      }
    }
    return {sets[0], second};
  }

  glm::dvec3 point_at(size_t point) const { return glm::make_vec3(&points_[3 * point]); }

  uint32_t surface_for(int32_t slot) {
    const auto [entry, is_new] = surfaces_by_slot_.try_emplace(slot, geometry_.surfaces.size());
    if (is_new) {
      document_.budget().spend(2, sizeof(Surface));
      geometry_.surfaces.push_back({.part = {.origin = origin_}, .slot = slot});
    }
    return entry->second;
  }

  uint32_t vertex_for(uint32_t surface, const Corner& corner) {
    const auto flipped = [](const glm::vec2& uv) { return glm::vec2(uv.x, 1 - uv.y); };
    const glm::vec3 normal = normals_.at(corner);
    const glm::vec2 uv = flipped(uvs_.at(corner));
    const glm::vec2 second_uv = flipped(second_uvs_.at(corner));
    const glm::vec4 color = colors_.at(corner, glm::vec4(1));
    Mesh& mesh = geometry_.surfaces[surface].part.mesh;
    uint32_t& newest = newest_vertices_[corner.point];
    for (uint32_t known = newest, searched = 0; known != kNone && searched < kMaxChainSearch;
         known = vertices_[known].older, ++searched) {
      const uint32_t index = vertices_[known].index;
      const auto has = [index](const auto& values, const auto& value) {
        return values.empty() || values[index] == value;
      };
      if (vertices_[known].surface == surface && has(mesh.normals, normal) && has(mesh.uvs, uv) &&
          has(mesh.second_uvs, second_uv) && has(mesh.colors, color)) {
        return index;
      }
    }
    const auto index = static_cast<uint32_t>(mesh.positions.size());
    mesh.positions.emplace_back(point_at(corner.point) - origin_);
    if (!normals_.empty()) mesh.normals.push_back(normal);
    if (!uvs_.empty()) mesh.uvs.push_back(uv);
    if (!second_uvs_.empty()) mesh.second_uvs.push_back(second_uv);
    if (!colors_.empty()) mesh.colors.push_back(color);
    geometry_.surfaces[surface].points.push_back(corner.point);
    vertices_.push_back({surface, index, newest});
    newest = vertices_.size() - 1;
    return index;
  }

  size_t point_of(int32_t written) const {
    const size_t point = written < 0 ? ~written : written;
    if (point < geometry_.point_count) return point;
    throw InputError("a polygon's corner {} is out of range, since its mesh has {} points", point,
                     geometry_.point_count);
  }

  // The last corner of each polygon is written with its bits inverted.
  void add_polygons(const std::vector<int32_t>& corners) {
    document_.budget().spend(corners.size(), sizeof(glm::uvec3) + sizeof(Vertex));
    std::vector<uint32_t> ring;
    for (size_t polygon = 0, first = 0, end = 0; first < corners.size(); ++polygon, first = end) {
      for (end = first + 1; end < corners.size() && corners[end - 1] >= 0;) ++end;
      const Corner start{polygon, first, point_of(corners[first])};
      if (end - first < 3 || holes_.at(start).x != 0) continue;
      const uint32_t surface = surface_for(slots_.at(start).x);
      ring.clear();
      for (size_t i = first; i < end; ++i) ring.push_back(vertex_for(surface, {polygon, i, point_of(corners[i])}));
      // Each corner of a large polygon takes more memory and time to split.
      if (ring.size() > 4) document_.budget().spend(ring.size(), std::min(ring.size() / 16, kMaxCornerCost));
      Mesh& mesh = geometry_.surfaces[surface].part.mesh;
      // A bent quad folds as its author saw it: from its first corner in Blender, and along its shorter diagonal in
      // Maya.
      const auto diagonal = [&](int from) {
        return glm::distance(mesh.positions[ring[from]], mesh.positions[ring[from + 2]]);
      };
      if (ring.size() == 4 && !document_.is_from_blender() && diagonal(1) < diagonal(0)) {
        std::ranges::rotate(ring, ring.begin() + 1);
      }
      triangulate(ring, mesh.positions, mesh.triangles);
    }
  }

  const Document& document_;
  const Object& mesh_;
  std::vector<double> points_;
  glm::dvec3 origin_{0};
  LayerElement<float, 3> normals_;
  LayerElement<float, 2> uvs_;
  LayerElement<float, 2> second_uvs_;
  LayerElement<float, 4> colors_;
  LayerElement<int32_t, 1> slots_;
  LayerElement<int32_t, 1> holes_;
  std::map<int32_t, uint32_t> surfaces_by_slot_;
  std::vector<uint32_t> newest_vertices_;
  std::vector<Vertex> vertices_;
  Geometry geometry_;
};

}  // namespace

Geometry read_geometry(const Document& document, const Object& mesh, const std::set<std::string_view>& wanted_uv_sets) {
  return GeometryReader(document, mesh).read(wanted_uv_sets);
}

}  // namespace kiln::fbx
