#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <glm/gtc/type_ptr.hpp>

#include "import/fbx/deformers.h"
#include "import/model/repair.h"

namespace kiln::fbx {
namespace {

constexpr std::string_view kPercent = "DeformPercent";

// `masks` is empty, or has a percentage for each point that the shape moves.
void add_target(const Record& shape, std::span<const double> masks, Geometry& geometry, Budget& budget) {
  const std::vector<int32_t> points = shape["Indexes"].numbers<int32_t>(budget);
  const std::vector<float> moves = shape["Vertices"].numbers<float>(budget);
  budget.spend(shape.children.size());
  budget.spend(geometry.point_count, sizeof(glm::vec3));
  std::vector offsets(geometry.point_count, glm::vec3(0));
  for (size_t i = 0; i < std::min(points.size(), moves.size() / 3); ++i) {
    if (static_cast<size_t>(points[i]) >= offsets.size()) continue;
    offsets[points[i]] +=
        glm::make_vec3(&moves[3 * i]) * (masks.size() == points.size() ? static_cast<float>(masks[i] / 100) : 1);
  }
  for (Surface& surface : geometry.surfaces) {
    const bool is_moved =
        std::ranges::any_of(surface.points, [&](uint32_t point) { return offsets[point] != glm::vec3(0); });
    budget.spend(sizeof(MorphTarget) + surface.points.size() * (is_moved ? 2 * sizeof(glm::vec3) : 1));
    MorphTarget& target = surface.part.targets.emplace_back();
    if (is_moved) target.positions = at_vertices(surface, offsets);
  }
}

// Most exporters write no normals for a shape, or zeros. So each normal turns as the faces that share it do.
void add_target_normals(Surface& surface, Budget& budget) {
  MeshPart& part = surface.part;
  // Vertices that differ only in their uvs are joined, or the seam between them would show.
  std::map<std::pair<uint32_t, std::array<uint32_t, 3>>, uint32_t> firsts;
  std::vector<uint32_t> joined(surface.points.size());
  for (uint32_t i = 0; i < joined.size(); ++i) {
    const auto normal = std::bit_cast<std::array<uint32_t, 3>>(part.mesh.normals[i]);
    joined[i] = firsts.try_emplace({surface.points[i], normal}, i).first->second;
  }
  Mesh base{.positions = part.mesh.positions, .triangles = part.mesh.triangles};
  for (glm::uvec3& corners : base.triangles) corners = {joined[corners.x], joined[corners.y], joined[corners.z]};
  const std::vector<glm::vec3> before = smooth_normals(base);
  tbb::parallel_for(size_t{0}, part.targets.size(), [&](size_t index) {
    MorphTarget& target = part.targets[index];
    if (target.positions.empty()) return;
    budget.spend(base.triangles.size());
    Mesh morphed = base;
    for (size_t i = 0; i < joined.size(); ++i) morphed.positions[i] += target.positions[i];
    const std::vector<glm::vec3> after = smooth_normals(morphed);
    target.normals.reserve(joined.size());
    for (const uint32_t vertex : joined) target.normals.push_back(after[vertex] - before[vertex]);
  });
}

void add_channel(const Document& document, const Object& channel, Geometry& geometry, BlendShapes& result) {
  const std::vector<const Object*> shapes = channel.sources("Geometry", "Shape");
  if (shapes.empty()) return;
  std::vector<double> percentages = channel.numbers<double>("FullWeights");
  // Blender has no in-between shapes, and keeps a shape's vertex group in their place.
  const std::vector<double> masks = document.is_from_blender() ? std::exchange(percentages, {}) : std::vector<double>();
  if (percentages.size() != shapes.size() ||
      !std::ranges::all_of(percentages, [](double p) { return std::isnormal(p); })) {
    percentages.resize(shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i) percentages[i] = 100.0 * (i + 1) / shapes.size();
  }
  result.sliders.push_back({&channel, kPercent, BlendChannel(percentages, result.target_count)});
  result.target_count += shapes.size();
  for (const Object* shape : shapes) add_target(*shape->record, masks, geometry, document.budget());
}

}  // namespace

BlendChannel::BlendChannel(std::span<const double> percentages, size_t first_target) : stops_(1) {
  for (const double percent : percentages) stops_.push_back({percent, first_target++});
  std::ranges::stable_sort(stops_, {}, &Stop::percent);
}

// Beyond the first or last stop, the nearest stretch goes on.
void BlendChannel::weigh(double percent, std::vector<double>& weights) const {
  const auto to = std::ranges::lower_bound(stops_.begin() + 1, stops_.end() - 1, percent, {}, &Stop::percent);
  const Stop& from = to[-1];
  const double share = to->percent > from.percent ? (percent - from.percent) / (to->percent - from.percent) : 1;
  if (from.target) weights[*from.target] = 1 - share;
  if (to->target) weights[*to->target] = share;
}

BlendShapes add_blend_shapes(const Document& document, const Object& mesh, std::span<const Take> takes,
                             Geometry& geometry) {
  const auto is_used = [&](const Object& object, std::string_view property) {
    const auto is_idle = [&](const Take& take) { return take.value(object, property).is_always_zero(); };
    return !is_idle(Take()) || !std::ranges::all_of(takes, is_idle);
  };
  BlendShapes result;
  // Up to FBX 7.1, a mesh holds its own shapes, and has a property for each.
  for (const Record& shape : mesh.record->children) {
    if (shape.name != "Shape" || !is_used(mesh, shape.text())) continue;
    result.sliders.push_back({&mesh, shape.text(), BlendChannel(std::array{100.0}, result.target_count++)});
    add_target(shape, {}, geometry, document.budget());
  }
  for (const Object* deformer : mesh.sources("Deformer", "BlendShape")) {
    for (const Object* channel : deformer->sources("Deformer", "BlendShapeChannel")) {
      if (is_used(*channel, kPercent)) add_channel(document, *channel, geometry, result);
    }
  }
  for (Surface& surface : geometry.surfaces) {
    std::vector<MorphTarget>& targets = surface.part.targets;
    if (std::ranges::all_of(targets, [](const MorphTarget& target) { return target.positions.empty(); })) targets = {};
    if (!targets.empty() && !surface.part.mesh.normals.empty()) add_target_normals(surface, document.budget());
  }
  return result;
}

}  // namespace kiln::fbx
