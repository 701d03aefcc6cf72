#include "render/geometry/dicing.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/mat4x4.hpp>
#include <glm/matrix.hpp>
#include <numbers>
#include <numeric>

namespace kiln {
namespace {

constexpr uint32_t kNone = ~0U;
// Edges are halved past this measure. That leaves about as many triangles as a grid of squares of the target's size
// has.
constexpr float kLongest = 1.7F;
// Where the mean of the faces' normals is shorter than this, they meet at a crease, which stays straight.
constexpr float kLeastSmoothness = 0.8F;
constexpr int kMostTries = 64;

struct Edge {
  uint32_t from, to;
  bool on_seam;
  bool is_short = false;
};

// Side k runs from corner k to the next.
struct Face {
  glm::uvec3 corners, sides;
  glm::uvec3 middles{kNone};
};

// Dices one part. Each pass halves all the edges that are too long, and cuts their triangles from the longest side down
// (Rivara 1984, "Algorithms for refining triangular grids suitable for adaptive and multigrid techniques").
class Dicer {
 public:
  // `curvature` is empty, or has the normal that the surface should have at each vertex.
  Dicer(ObjectPart part, std::vector<glm::vec3> curvature, const DicingTarget& target)
      : part_(std::move(part)), mesh_(part_.mesh), curvature_(std::move(curvature)), target_(target) {}

  // Takes the triangles that it adds from `room`. Nothing, if there are too many.
  std::optional<ObjectPart> dice(size_t& room) && {
    find_edges();
    for (int level = 0; level < target_.subdivision().levels && choose_edges(); ++level) {
      const std::vector<uint32_t> places = place_new_triangles();
      if (places.back() > room) return std::nullopt;
      room -= places.back();
      add_vertices();
      cut_triangles(places);
    }
    return std::move(part_);
  }

 private:
  void find_edges() {
    std::vector<std::pair<uint64_t, uint32_t>> sides(3 * mesh_.triangles.size());
    tbb::parallel_for(size_t{0}, sides.size(), [&](size_t i) {
      const glm::uvec3& corners = mesh_.triangles[i / 3];
      const auto [low, high] = std::minmax(corners[i % 3], corners[(i + 1) % 3]);
      sides[i] = {uint64_t{low} << 32 | high, i};
    });
    tbb::parallel_sort(sides);
    sides_.resize(mesh_.triangles.size());
    for (size_t i = 0, uses = 0; i < sides.size(); ++i) {
      const auto [ends, side] = sides[i];
      uses = i > 0 && ends == sides[i - 1].first ? uses + 1 : 1;
      if (uses == 1) edges_.push_back({static_cast<uint32_t>(ends >> 32), static_cast<uint32_t>(ends), true});
      edges_.back().on_seam = uses != 2;
      sides_[side / 3][side % 3] = edges_.size() - 1;
    }
    part_.on_seam.assign(mesh_.positions.size(), 1);
  }

  bool choose_edges() {
    tbb::parallel_for(size_t{0}, edges_.size(), [&](size_t i) {
      Edge& edge = edges_[i];
      edge.is_short =
          edge.is_short || !(target_.measure(mesh_.positions[edge.from], mesh_.positions[edge.to]) > kLongest);
    });
    old_vertices_ = mesh_.positions.size();
    halved_.clear();
    middles_.assign(edges_.size(), kNone);
    for (uint32_t i = 0; i < edges_.size(); ++i) {
      if (edges_[i].is_short) continue;
      middles_[i] = old_vertices_ + halved_.size();
      halved_.push_back(i);
    }
    return !halved_.empty();
  }

  Face face(size_t index) const {
    const glm::uvec3& sides = sides_[index];
    return {mesh_.triangles[index], sides, {middles_[sides.x], middles_[sides.y], middles_[sides.z]}};
  }

  // Each cut adds a triangle and an edge. These are the cuts before each triangle's own, and then their total.
  std::vector<uint32_t> place_new_triangles() const {
    std::vector<uint32_t> places(sides_.size() + 1);
    tbb::parallel_for(size_t{0}, sides_.size(), [&](size_t i) {
      for (int side = 0; side < 3; ++side) places[i + 1] += middles_[sides_[i][side]] != kNone ? 1 : 0;
    });
    std::partial_sum(places.begin(), places.end(), places.begin());
    return places;
  }

  template <class Vector>
  void interpolate(std::vector<Vector>& values) const {
    if (values.empty()) return;
    values.resize(old_vertices_ + halved_.size());
    tbb::parallel_for(size_t{0}, halved_.size(), [&](size_t i) {
      values[old_vertices_ + i] = 0.5F * values[edges_[halved_[i]].from] + 0.5F * values[edges_[halved_[i]].to];
    });
  }

  // The middle of the cubic that leaves each end at right angles to its normal (Vlachos et al. 2001, "Curved PN
  // triangles"), measured from the middle of the edge.
  glm::vec3 bulge(const Edge& edge) const {
    const glm::vec3 along = mesh_.positions[edge.to] - mesh_.positions[edge.from];
    const auto rise = [&](uint32_t end) { return curvature_[end] * glm::dot(along, curvature_[end]); };
    return (rise(edge.to) - rise(edge.from)) / 8.0F;
  }

  void add_vertices() {
    for (auto* values : {&mesh_.positions, &mesh_.normals, &curvature_}) interpolate(*values);
    for (auto* values : {&mesh_.uvs, &mesh_.second_uvs}) interpolate(*values);
    for (auto* values : {&mesh_.tangents, &mesh_.colors}) interpolate(*values);
    for (Attribute& attribute : mesh_.attributes) interpolate(attribute.values);
    part_.on_seam.resize(mesh_.positions.size());
    edges_.resize(middles_.size() + halved_.size());
    tbb::parallel_for(size_t{0}, halved_.size(), [&](size_t i) {
      const uint32_t middle = old_vertices_ + i;
      Edge& edge = edges_[halved_[i]];
      if (!curvature_.empty()) mesh_.positions[middle] += bulge(edge);
      part_.on_seam[middle] = edge.on_seam ? 1 : 0;
      edges_[middles_.size() + i] = {middle, std::exchange(edge.to, middle), edge.on_seam};
    });
  }

  void cut_triangles(std::span<const uint32_t> places) {
    old_triangles_ = sides_.size();
    mesh_.triangles.resize(old_triangles_ + places.back());
    sides_.resize(mesh_.triangles.size());
    edges_.resize(edges_.size() + places.back());
    tbb::parallel_for(size_t{0}, old_triangles_, [&](size_t i) {
      if (uint32_t place = places[i]; place != places[i + 1]) cut(face(i), i, place);
    });
  }

  // Of those that are still to be cut, or -1.
  int longest_side(const Face& face) const {
    int longest = -1;
    float most = -1;
    for (int side = 0; side < 3; ++side) {
      if (face.middles[side] == kNone) continue;
      const glm::vec3 along = mesh_.positions[face.corners[(side + 1) % 3]] - mesh_.positions[face.corners[side]];
      if (const float square = glm::dot(along, along); !(square <= most))
        std::tie(longest, most) = std::pair(side, square);
    }
    return longest;
  }

  void cut(const Face& face, size_t index, uint32_t& place) {
    const int side = longest_side(face);
    if (side < 0) {
      mesh_.triangles[index] = face.corners;
      sides_[index] = face.sides;
      return;
    }
    const int next = (side + 1) % 3;
    const int last = (side + 2) % 3;
    const uint32_t middle = face.middles[side];
    uint32_t first_half = face.sides[side];
    uint32_t second_half = middles_.size() + (middle - old_vertices_);
    if (edges_[first_half].from != face.corners[side]) std::swap(first_half, second_half);
    const uint32_t own = place++;
    const uint32_t across = middles_.size() + halved_.size() + own;
    edges_[across] = {middle, face.corners[last], false};
    cut({{face.corners[side], middle, face.corners[last]},
         {first_half, across, face.sides[last]},
         {kNone, kNone, face.middles[last]}},
        index, place);
    cut({{middle, face.corners[next], face.corners[last]},
         {second_half, face.sides[next], across},
         {kNone, face.middles[next], kNone}},
        old_triangles_ + own, place);
  }

  ObjectPart part_;
  Mesh& mesh_;
  std::vector<glm::vec3> curvature_;
  const DicingTarget& target_;
  std::vector<Edge> edges_;
  std::vector<glm::uvec3> sides_;

  // Of one pass. A halved edge keeps its index for its first half.
  std::vector<uint32_t> halved_;
  std::vector<uint32_t> middles_;
  size_t old_vertices_ = 0, old_triangles_ = 0;
};

std::vector<std::vector<glm::vec3>> curvature_of(std::span<const ObjectPart> parts) {
  const WeldedPoints points(parts);
  const std::vector<glm::vec3> means = points.mean_normals(parts, WeldedPoints::Mean::kOfFacesByAngle);
  std::vector<std::vector<glm::vec3>> normals(parts.size());
  for (size_t part = 0; part < parts.size(); ++part) {
    for (const uint32_t point : points.of(part))
      normals[part].push_back(glm::length(means[point]) > kLeastSmoothness ? glm::normalize(means[point])
                                                                           : glm::vec3(0));
  }
  return normals;
}

// It coarsens the target by `growth` until the triangles fit, and leaves the parts alone if they never do.
void dice_within(std::vector<ObjectPart>& parts, DicingTarget target, size_t room, float growth) {
  const auto curvature =
      target.subdivision().smooth ? curvature_of(parts) : std::vector<std::vector<glm::vec3>>(parts.size());
  for (int tries = 0; tries < kMostTries; ++tries, target.coarsen(growth)) {
    std::vector<ObjectPart> diced;
    for (size_t left = room; diced.size() < parts.size();) {
      std::optional<ObjectPart> part = Dicer(parts[diced.size()], curvature[diced.size()], target).dice(left);
      if (!part) break;
      diced.push_back(std::move(*part));
    }
    if (diced.size() < parts.size()) continue;
    parts = std::move(diced);
    return;
  }
}

}  // namespace

DicingTarget::DicingTarget(const Dicing& dicing, const Subdivision& subdivision, const glm::mat4x3& transform)
    : dicing_(&dicing),
      subdivision_(subdivision),
      to_camera_(glm::inverse(glm::dmat4(glm::mat4(dicing.camera.transform))) * glm::dmat4(glm::mat4(transform))),
      length_(subdivision.edge_length * dicing.rate) {}

// Outside the view, a pixel grows with the distance from it.
float DicingTarget::pixel_at(const glm::vec3& point) const {
  const Camera& camera = dicing_->camera;
  const glm::vec2 frame(dicing_->frame.width, dicing_->frame.height);
  const glm::vec2 pixel = glm::abs(camera.stretch) * (2 * camera.half_height / frame.y);
  const float side = std::min(pixel.x, pixel.y);
  if (camera.projection != Projection::kPlanar) return side * glm::length(point);
  const glm::vec2 half = pixel * frame / 2.0F;
  const float growth = dicing_->offscreen_scale - 1;
  if (camera.orthographic) {
    const glm::vec3 outside = glm::max(glm::vec3(glm::abs(glm::vec2(point) - camera.shift) - half, point.z), 0.0F);
    return side * (1 + growth * glm::length(outside) * std::numbers::sqrt2_v<float> / glm::length(half));
  }
  const glm::vec2 outside =
      (glm::abs(glm::vec2(point) + camera.shift * point.z) + half * point.z) / glm::sqrt(half * half + 1.0F);
  return side * (glm::length(point) + growth * std::max({outside.x, outside.y, 0.0F}));
}

float DicingTarget::measure(const glm::vec3& from, const glm::vec3& to) const {
  if (!subdivision_.in_pixels) return glm::distance(from, to) / length_;
  const float pixel = pixel_at(to_camera_ * glm::vec4(0.5F * from + 0.5F * to, 1));
  return glm::length(glm::mat3(to_camera_) * (to - from)) / (pixel * length_);
}

// It dices the bare shape coarsely, until the target hardly changes over any triangle, and then measures those.
double estimate_dicing(std::span<const ObjectPart> parts, DicingTarget target) {
  constexpr size_t kRoom = 20'000;
  constexpr float kCoarseness = 16;
  std::vector<ObjectPart> coarse;
  double triangles = 0;
  for (const ObjectPart& part : parts) {
    coarse.push_back({{.positions = part.mesh.positions, .triangles = part.mesh.triangles}});
    triangles += static_cast<double>(part.mesh.triangles.size());
  }
  const DicingTarget wanted = target;
  target.coarsen(kCoarseness);
  dice_within(coarse, target, kRoom, 4);
  double total = 0;
  for (const ObjectPart& part : coarse) {
    for (const glm::uvec3& corners : part.mesh.triangles) {
      const auto side = [&](int nth) -> double {
        return std::fmin(wanted.measure(part.mesh.positions[corners[nth]], part.mesh.positions[corners[(nth + 1) % 3]]),
                         1e9F);
      };
      const double a = side(0);
      const double b = side(1);
      const double c = side(2);
      // Heron's formula, for twice the area.
      const double squares = std::sqrt(std::max((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c), 0.0)) / 2;
      total += std::max({squares, std::max({a, b, c}) / kLongest, 1.0});
    }
  }
  return std::max(std::min(total, triangles * std::pow(4.0, target.subdivision().levels)) - triangles, 0.0);
}

void dice(std::vector<ObjectPart>& parts, DicingTarget target, size_t room) { dice_within(parts, target, room, 1.3F); }

}  // namespace kiln
