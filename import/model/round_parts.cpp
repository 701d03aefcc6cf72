#include "import/model/round_parts.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <numeric>

#include "core/check.h"
#include "core/error.h"
#include "scene/finite.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// Distances get squared in single precision.
constexpr float kLargestRadius = 1e15F;

template <class Value>
void keep_only(std::vector<Value>& values, const std::vector<bool>& kept) {
  size_t count = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (kept[i]) values[count++] = values[i];
  }
  values.resize(count);
}

// So that those which are left keep their random numbers.
void add_indices(std::vector<Attribute>& attributes, size_t count) {
  if (std::ranges::count(attributes, kRandomAttribute, &Attribute::name) > 0) return;
  Attribute& indices = attributes.emplace_back(Attribute{std::string(kRandomAttribute)});
  for (size_t i = 0; i < count; ++i) indices.values.emplace_back(static_cast<float>(i));
}

}  // namespace

size_t repair_round(Mesh& mesh) {
  if (mesh.strand_ends.size() > kMostStrands) throw InputError("one object may have at most {} strands", kMostStrands);
  for (float& radius : mesh.radii) radius = radius > 0 && radius < kLargestRadius ? radius : 0;

  const size_t count = mesh.has_strands() ? mesh.strand_ends.size() : mesh.positions.size();
  std::vector<bool> kept(count);
  std::vector<bool> kept_vertices(mesh.positions.size());
  std::vector<uint32_t> ends;
  size_t not_finite = 0;
  for (size_t i = 0, start = 0; i < count; ++i) {
    const size_t end = mesh.has_strands() ? mesh.strand_ends[i] : i + 1;
    const bool is_finite = std::all_of(mesh.positions.begin() + start, mesh.positions.begin() + end,
                                       [](const glm::vec3& position) { return all_finite(position); });
    not_finite += is_finite ? 0 : 1;
    kept[i] = is_finite && (!mesh.has_strands() || end > start + 1);
    std::fill(kept_vertices.begin() + start, kept_vertices.begin() + end, kept[i]);
    if (kept[i] && mesh.has_strands()) ends.push_back((ends.empty() ? 0 : ends.back()) + end - start);
    start = end;
  }
  if (std::ranges::count(kept, false) == 0) return 0;

  add_indices(mesh.has_strands() ? mesh.strand_attributes : mesh.attributes, count);
  mesh.strand_ends = std::move(ends);
  for (Attribute& attribute : mesh.strand_attributes) keep_only(attribute.values, kept);
  for (Attribute& attribute : mesh.attributes) keep_only(attribute.values, kept_vertices);
  keep_only(mesh.positions, kept_vertices);
  keep_only(mesh.radii, kept_vertices);
  keep_only(mesh.uvs, kept_vertices);
  keep_only(mesh.colors, kept_vertices);
  return not_finite;
}

Bounds bounds_of(const Mesh& mesh) {
  if (mesh.radii.empty()) return Bounds::of(mesh.positions);
  Bounds bounds;
  for (size_t i = 0; i < mesh.radii.size(); ++i) {
    bounds.include(mesh.positions[i] - mesh.radii[i]);
    bounds.include(mesh.positions[i] + mesh.radii[i]);
  }
  return bounds;
}

// It is the median distance of a few of them to their fourth neighbours, which unlike the first is much the same in a
// grid and in a random scatter.
float radius_to_close(std::span<const glm::vec3> points) {
  constexpr size_t kMostProbes = 63;
  constexpr float kLoneRadius = 0.01F;
  std::vector<float> gaps(std::min(points.size(), kMostProbes));
  tbb::parallel_for(size_t{0}, gaps.size(), [&](size_t probe) {
    const glm::vec3 from = points[(2 * probe + 1) * points.size() / (2 * gaps.size())];
    std::array<float, 4> nearest{INFINITY, INFINITY, INFINITY, INFINITY};
    for (const glm::vec3& point : points) {
      const float squared = glm::dot(point - from, point - from);
      const bool is_nearer = squared > 0 && squared < nearest.back();
      if (!is_nearer) continue;
      nearest.back() = squared;
      std::ranges::sort(nearest);
    }
    // So few points make no surface, and should stay apart.
    gaps[probe] = points.size() < kMostProbes ? 0.25F * std::sqrt(nearest.front()) : 0.75F * std::sqrt(nearest.back());
  });
  std::erase(gaps, INFINITY);
  std::ranges::sort(gaps);
  return gaps.empty() ? kLoneRadius : gaps[gaps.size() / 2];
}

void taper(Mesh& mesh, float root_radius, float tip_radius) {
  mesh.radii.resize(mesh.positions.size());
  for (uint32_t start = 0; const uint32_t end : mesh.strand_ends) {
    for (uint32_t i = start; i < end; ++i) {
      const float along = static_cast<float>(i - start) / static_cast<float>(std::max(end - start - 1, 1U));
      mesh.radii[i] = std::lerp(root_radius, tip_radius, along);
    }
    start = end;
  }
}

Value hair_material(bool has_colors) {
  const Value color = !has_colors ? Value(glm::vec3(0.3, 0.14, 0.05)) : Value::object({{"type", "color_attribute"}});
  return check_variant(
      material_family,
      Value::object({{"type", "graph"}, {"surface", Value::object({{"type", "principled_hair"}, {"color", color}})}}));
}

}  // namespace kiln
