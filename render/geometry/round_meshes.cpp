#include "render/geometry/round_meshes.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>

namespace kiln {
namespace {

uint32_t strand_start(const Mesh& mesh, size_t strand) { return strand == 0 ? 0 : mesh.strand_ends[strand - 1]; }

float length_of(std::span<const glm::vec3> points) {
  double length = 0;
  for (size_t i = 1; i < points.size(); ++i) length += glm::distance(glm::dvec3(points[i - 1]), glm::dvec3(points[i]));
  return static_cast<float>(std::min(length, 1e30));
}

template <class Value>
void repeat_ends(const Mesh& mesh, std::vector<Value>& values) {
  if (values.empty()) return;
  std::vector<Value> padded(values.size() + 2 * mesh.strand_ends.size());
  tbb::parallel_for(size_t{0}, mesh.strand_ends.size(), [&](size_t strand) {
    const auto first = values.begin() + strand_start(mesh, strand);
    const auto end = values.begin() + mesh.strand_ends[strand];
    const auto to = padded.begin() + strand_start(mesh, strand) + 2 * strand;
    *to = *first;
    *std::copy(first, end, to + 1) = end[-1];
  });
  values = std::move(padded);
}

// Embree is slow, and finds false hits, where a ray is exactly at right angles to a tube. This takes tubes off the
// axes.
glm::vec3 slight_shear(const glm::vec3& offset) {
  return 1e-5F * glm::vec3(offset.y, offset.z, offset.x) + 2e-5F * glm::vec3(offset.z, offset.x, offset.y);
}

RTCGeometryType embree_type(MeshKind kind) {
  if (kind == MeshKind::kRibbons) return RTC_GEOMETRY_TYPE_FLAT_CATMULL_ROM_CURVE;
  if (kind == MeshKind::kThick) return RTC_GEOMETRY_TYPE_ROUND_CATMULL_ROM_CURVE;
  return kind == MeshKind::kLinear ? RTC_GEOMETRY_TYPE_ROUND_LINEAR_CURVE : RTC_GEOMETRY_TYPE_SPHERE_POINT;
}

// Embree keeps a Bezier curve's points in its tree, but must look a spline's up, which is slower. Past this many
// primitives in the scene, the memory matters more.
constexpr size_t kMostForBezierCopies = 2'000'000;

// The same curves, in Bezier form.
embree::Owned<RTCGeometry> new_bezier_geometry(RTCDevice device, const Geometry& tables, const MeshRange& range) {
  embree::Owned<RTCGeometry> curves(rtcNewGeometry(device, range.kind == MeshKind::kRibbons
                                                               ? RTC_GEOMETRY_TYPE_FLAT_BEZIER_CURVE
                                                               : RTC_GEOMETRY_TYPE_ROUND_BEZIER_CURVE));
  const size_t count = range.triangle_count;
  auto* points = static_cast<std::array<glm::vec4, 4>*>(rtcSetNewGeometryBuffer(
      curves.get(), RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT4, sizeof(glm::vec4), 4 * count));
  auto* firsts = static_cast<uint32_t*>(
      rtcSetNewGeometryBuffer(curves.get(), RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT, sizeof(uint32_t), count));
  if (points == nullptr || firsts == nullptr) throw std::bad_alloc();
  tbb::parallel_for(size_t{0}, count, [&](size_t i) {
    const Vertex* spline = &tables.vertices[tables.triangles[range.first_triangle + i].vertices.z];
    const auto at = [&](int nth) { return glm::vec4(spline[nth].position, spline[nth].u); };
    points[i] = {at(1), at(1) + (at(2) - at(0)) / 6.0F, at(2) - (at(3) - at(1)) / 6.0F, at(2)};
    firsts[i] = 4 * i;
  });
  return curves;
}

embree::Owned<RTCGeometry> new_shared_geometry(RTCDevice device, const Geometry& tables, const MeshRange& range,
                                               unsigned steps) {
  embree::Owned<RTCGeometry> round(rtcNewGeometry(device, embree_type(range.kind)));
  // Spheres have no indices, so theirs are counted from the part's first vertex.
  const bool is_indexed = range.kind != MeshKind::kSpheres;
  const size_t first = is_indexed ? 0 : range.first_vertex;
  rtcSetGeometryTimeStepCount(round.get(), steps);
  for (size_t step = 0; step < steps; ++step) {
    rtcSetSharedGeometryBuffer(round.get(), RTC_BUFFER_TYPE_VERTEX, step, RTC_FORMAT_FLOAT4,
                               &tables.vertices[first + step * range.vertex_count], 0, sizeof(Vertex),
                               range.first_vertex + range.vertex_count - first);
  }
  if (is_indexed) {
    rtcSetSharedGeometryBuffer(round.get(), RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT,
                               &tables.triangles[range.first_triangle].vertices.z, 0, sizeof(Triangle),
                               range.triangle_count);
  }
  return round;
}

}  // namespace

void add_round_primitives(Mesh& mesh) {
  mesh.triangles.reserve(mesh.primitives());
  if (!mesh.has_strands()) {
    for (uint32_t i = 0; i < mesh.positions.size(); ++i) mesh.triangles.emplace_back(i);
    return;
  }
  repeat_ends(mesh, mesh.positions);
  repeat_ends(mesh, mesh.radii);
  repeat_ends(mesh, mesh.uvs);
  repeat_ends(mesh, mesh.colors);
  for (Attribute& attribute : mesh.attributes) repeat_ends(mesh, attribute.values);
  Attribute& lengths = mesh.strand_attributes.emplace_back(Attribute{std::string(kLengthAttribute)});
  lengths.values.reserve(mesh.strand_ends.size());
  for (uint32_t strand = 0; strand < mesh.strand_ends.size(); ++strand) {
    const uint32_t start = strand_start(mesh, strand);
    const uint32_t end = mesh.strand_ends[strand] += 2 * (strand + 1);
    for (uint32_t i = start + 1; i + 2 < end; ++i)
      mesh.triangles.emplace_back(i, i + 1, mesh.kind == MeshKind::kLinear ? i : i - 1);
    lengths.values.emplace_back(glm::vec3(length_of(std::span(mesh.positions).subspan(start, end - start))), 1);
  }
}

bool scales_evenly(const glm::mat4x3& transform) {
  const glm::dmat3 axes{glm::mat3(transform)};
  const glm::dmat3 products = glm::transpose(axes) * axes;
  const glm::dmat3 error = products - glm::dmat3(products[0][0]);
  return glm::length(error[0]) + glm::length(error[1]) + glm::length(error[2]) <= 1e-4 * products[0][0];
}

void fill_round_vertices(const Mesh& mesh, const glm::mat4x3& transform, std::span<Vertex> vertices) {
  const auto scale = static_cast<float>(std::cbrt(std::abs(glm::determinant(glm::dmat3(glm::mat3(transform))))));
  const auto strand_uvs = std::ranges::find(mesh.strand_attributes, kUvAttribute, &Attribute::name);
  const auto fill = [&](uint32_t vertex, size_t owner, float intercept) {
    glm::vec2 uv(0, 1);
    if (strand_uvs != mesh.strand_attributes.end()) uv = {strand_uvs->values[owner].x, 1 - strand_uvs->values[owner].y};
    if (!mesh.uvs.empty()) uv = mesh.uvs[vertex];
    vertices[vertex] = {transform * glm::vec4(mesh.positions[vertex], 1), mesh.radii[vertex] * scale,
                        glm::vec3(uv, intercept), static_cast<float>(owner)};
  };
  if (!mesh.has_strands()) {
    tbb::parallel_for(size_t{0}, vertices.size(), [&](size_t i) { fill(i, i, 0); });
    return;
  }
  tbb::parallel_for(size_t{0}, mesh.strand_ends.size(), [&](size_t strand) {
    const uint32_t start = strand_start(mesh, strand);
    const float whole = std::max(mesh.strand_attributes.back().values[strand].x, 1e-30F);
    const glm::vec3 root = transform * glm::vec4(mesh.positions[start], 1);
    float along = 0;
    for (uint32_t i = start; i < mesh.strand_ends[strand]; ++i) {
      if (i > start) along += length_of(std::span(mesh.positions).subspan(i - 1, 2));
      fill(i, strand, std::min(along / whole, 1.0F));
      if (mesh.kind == MeshKind::kThick) vertices[i].position += slight_shear(vertices[i].position - root);
    }
  });
}

void describe_round_part(const Mesh& mesh, Part& part, MeshRange& range) {
  // As in Cycles, they hold no volume.
  part.flags = (part.flags | Part::kRound) & ~(Part::kSingleSided | Part::kHasVolume);
  // A ray that enters glass must find a way out, which a ribbon lacks.
  const bool needs_inside = mesh.kind == MeshKind::kRibbons && (part.flags & Part::kGlass) != 0;
  range.kind = needs_inside ? MeshKind::kThick : mesh.kind;
  range.ribbon_steps = mesh.ribbon_steps;
  if ((part.flags & (Part::kSolid | Part::kSeeThrough)) == Part::kSolid)
    part.flags |= range.kind == MeshKind::kThick ? Part::kOpen : Part::kHoldsMedium;
}

embree::Owned<RTCGeometry> new_round_geometry(RTCDevice device, const Geometry& tables, const MeshRange& range,
                                              unsigned steps) {
  const bool is_spline = range.kind == MeshKind::kRibbons || range.kind == MeshKind::kThick;
  const bool is_copied = is_spline && steps == 1 && tables.triangles.size() <= kMostForBezierCopies;
  embree::Owned<RTCGeometry> round =
      is_copied ? new_bezier_geometry(device, tables, range) : new_shared_geometry(device, tables, range, steps);
  if (range.kind == MeshKind::kRibbons) rtcSetGeometryTessellationRate(round.get(), range.ribbon_steps);
  return round;
}

}  // namespace kiln
