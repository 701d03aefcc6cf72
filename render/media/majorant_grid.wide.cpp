#include "render/media/majorant_grid.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <glm/ext/matrix_transform.hpp>
#include <glm/matrix.hpp>

namespace kiln::KILN_ISA {
namespace {

// The collisions on the way across what seems empty, across what glows, and for a camera ray across what is there.
constexpr double kEmptyCollisions = 0.25;
constexpr double kEmissionCollisions = 5;
constexpr double kCameraCollisions = 5;
constexpr int kFarthestSkip = 12;

// How strong and how wide the main part of a field is.
struct Spread {
  double level = 0, width = 0;

  Spread(const std::vector<float>& values, double cell_volume) {
    double sum = 0;
    double squares = 0;
    for (const double value : values) {
      sum += value;
      squares += value * value;
    }
    if (sum == 0) return;
    level = squares / sum;
    width = std::cbrt(cell_volume * sum / level);
  }
};

}  // namespace

MajorantGrid::MajorantGrid(const Layout& layout, const Probe& probe) {
  choose_size(layout);
  const glm::dvec3 cell = layout.bounds.size() / glm::dvec3(size_);
  const glm::dmat4 from_cells = glm::scale(glm::translate(layout.to_world, layout.bounds.low), cell);
  to_cells_ = glm::mat4x3(glm::mat4(glm::inverse(from_cells)));
  least_rate_ = static_cast<float>(kEmptyCollisions / glm::length(glm::dmat3(from_cells) * glm::dvec3(size_)));

  const int cells = size_.x * size_.y * size_.z;
  const int vectors = (cells + kLanes - 1) / kLanes;
  std::vector<float> emission(vectors * kLanes);
  shadow_rates_ = controls_ = emission;
  tbb::parallel_for(0, vectors, [&](int nth) {
    const Float index = to_float(min(Int::lane_index() + nth * kLanes, cells - 1));
    const Float row = floor((index + 0.5F) / static_cast<float>(size_.x));
    const Float layer = floor((row + 0.5F) / static_cast<float>(size_.y));
    const Vec3 place(index - row * static_cast<float>(size_.x), row - layer * static_cast<float>(size_.y), layer);
    const Extremes found =
        probe(place * glm::vec3(cell) + glm::vec3(layout.bounds.low), cell, Mask::first(cells - nth * kLanes));
    (found.most_extinction * 1.1F).store(&shadow_rates_[nth * kLanes]);
    (found.least_extinction * -0.9F).store(&controls_[nth * kLanes]);
    sqrt(found.most_emission).store(&emission[nth * kLanes]);
  });
  for (std::vector<float>* table : {&shadow_rates_, &controls_, &emission}) {
    table->resize(cells);
    if (!layout.is_exact) dilate(*table);
  }

  const double cell_volume = std::abs(glm::determinant(from_cells));
  typical_extinction_ = static_cast<float>(Spread(shadow_rates_, cell_volume).level);
  path_rates_ = shadow_rates_;
  add_emission(emission, cell_volume);
  if (const Spread rates(path_rates_, cell_volume); rates.level > 0) {
    camera_scale_ = static_cast<float>(std::clamp(kCameraCollisions / (rates.level * rates.width), 1.0, 1e3));
  }
  for (int i = 0; i < cells; ++i) {
    controls_[i] = -controls_[i];
    shadow_rates_[i] -= controls_[i];
  }
  mark_empty_space(path_rates_);
  mark_empty_space(shadow_rates_);
}

// Cells are about cubes in the world.
void MajorantGrid::choose_size(const Layout& layout) {
  constexpr double kLongestSide = 256;
  const glm::dvec3 own = layout.bounds.size();
  glm::dvec3 sides;
  for (int axis = 0; axis < 3; ++axis) sides[axis] = own[axis] * glm::length(layout.to_world[axis]);
  const glm::dvec3 most = glm::clamp(own / std::max(layout.least_cell, 1e-30), 1.0, kLongestSide);
  const auto size_for = [&](double edge) { return glm::ivec3(glm::clamp(sides / edge, glm::dvec3(1), most)); };
  double edge = std::cbrt(sides.x * sides.y * sides.z / layout.most_cells);
  for (size_ = size_for(edge); size_.x * size_.y * size_.z > layout.most_cells; size_ = size_for(edge)) edge *= 1.1;
}

void MajorantGrid::dilate(std::vector<float>& values) const {
  std::vector<float> before;
  for (int axis = 0, stride = 1; axis < 3; stride *= size_[axis++]) {
    before = values;
    const int run = stride * size_[axis];
    for (int first = 0; first < std::ssize(values); first += run) {
      for (int i = first + stride; i < first + run; ++i) values[i] = std::max(values[i], before[i - stride]);
      for (int i = first; i < first + run - stride; ++i) values[i] = std::max(values[i], before[i + stride]);
    }
  }
}

// A flame may stop no light, and must still be looked at. `emission` holds square roots, so that its dim parts are too.
void MajorantGrid::add_emission(const std::vector<float>& emission, double cell_volume) {
  const Spread glow(emission, cell_volume);
  if (glow.level == 0) return;
  const auto scale = static_cast<float>(kEmissionCollisions / (glow.level * glow.width));
  for (size_t i = 0; i < emission.size(); ++i) path_rates_[i] = std::max(path_rates_[i], emission[i] * scale);
}

void MajorantGrid::mark_empty_space(std::vector<float>& rates) const {
  std::vector<float> near = rates;
  for (int reach = 0; reach < kFarthestSkip; ++reach) {
    dilate(near);
    for (size_t i = 0; i < rates.size(); ++i) rates[i] -= near[i] > 0 ? 0 : 1;
  }
}

KILN_INLINE Int MajorantGrid::index_of(const Vec3& cell) const {
  const auto within = [&](Float x, int axis) { return clamp(to_int(x), 0, size_[axis] - 1); };
  return within(cell.x, 0) + within(cell.y, 1) * size_.x + within(cell.z, 2) * (size_.x * size_.y);
}

Mask MajorantGrid::is_empty(const Vec3& position) const {
  return gather(path_rates_.data(), index_of(transform_of(to_cells_).point(position))) <= 0.0F;
}

MajorantGrid::Collision MajorantGrid::march(const Vec3& origin, const Vec3& direction, Float start, Float end,
                                            Float random, Mask lanes, Use use) const {
  // A place on a wall counts as in the cell beyond it.
  constexpr float kNudge = 1e-3F;
  const Transform to_cells = transform_of(to_cells_);
  const Vec3 from = to_cells.point(fma(direction, start, origin));
  const Vec3 along = to_cells.direction(direction);
  const Vec3 pace = reciprocals(along);
  const Vec3 sign(copy_sign(1.0F, along.x), copy_sign(1.0F, along.y), copy_sign(1.0F, along.z));
  const Vec3 nudged = fma(sign, kNudge, from);
  // From a cell's low corner, the distances to its far walls.
  const Vec3 to_walls = (fma(sign, 0.5F, Vec3(0.5F)) - from) * pace;
  const Float least_step = kNudge / max_component(abs(along));
  // From far away, rounding can make a stretch longer than the whole grid.
  const Float length = min(end - start, least_step * (static_cast<float>(size_.x + size_.y + size_.z) / kNudge));
  const float* rates = use == Use::kShadow ? shadow_rates_.data() : path_rates_.data();
  const float scale = use == Use::kCamera ? camera_scale_ : 1;

  Collision collision{Mask::every(false), 0.0F, 1.0F, 0.0F, 0.0F};
  Float depth = -log(1.0F - random);
  Float travelled = 0.0F;
  for (lanes &= length > 0.0F; any(lanes); lanes &= (travelled < length) & !collision.found) {
    const Vec3 place = fma(along, travelled, nudged);
    const Vec3 cell(floor(place.x), floor(place.y), floor(place.z));
    const Int index = index_of(cell);
    const Float stored = gather(rates, index);
    const Float exit = min_component(fma(abs(pace), max(-stored, 0.0F), cell * pace + to_walls));
    const Float across = min(max(exit, travelled + least_step), length) - travelled;
    const Float rate = max(stored * scale, least_rate_);
    const Mask collides = lanes & (rate * across > depth);
    const Float step = select(collides, depth / rate, select(lanes, across, 0.0F));
    if (use == Use::kShadow) {
      collision.control = select(lanes, gather(controls_.data(), index), collision.control);
      collision.control_depth = fma(collision.control, step, collision.control_depth);
    }
    collision.found |= collides;
    collision.rate = select(collides, rate, collision.rate);
    depth -= rate * across;
    travelled = select(lanes & !collides & (across >= length - travelled), length, travelled + step);
  }
  collision.distance = start + travelled;
  return collision;
}

}  // namespace kiln::KILN_ISA
