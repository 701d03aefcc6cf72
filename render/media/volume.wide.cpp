#include "render/media/volume.h"

#include <glm/matrix.hpp>

#include "render/geometry/motion_lanes.h"

namespace kiln::KILN_ISA {
namespace {

// An object attribute that multiplies all of a volume's coefficients.
constexpr std::string_view kDensityAttribute = ".volume_density";

std::optional<glm::vec4> object_value(const Geometry& geometry, int part, int32_t id) {
  const auto values = geometry.object_attributes.find(id);
  if (part < 0 || values == geometry.object_attributes.end() || geometry.objects[part].object < 0) return std::nullopt;
  return values->second[geometry.objects[part].object];
}

glm::vec3 first_lane(const Vec3& v) { return {v.x.lanes()[0], v.y.lanes()[0], v.z.lanes()[0]}; }

}  // namespace

// Answers a graph's questions about places in the volume. It holds the ShadingPoint that asks them.
class Volume::Queries final : public PointQueries {
 public:
  // `grid_values`, if given, stand in for the grids that the volume reads.
  Queries(const Volume& volume, const VolumePoint& at, const Vec3* grid_values)
      : volume_(volume),
        at_(at),
        grid_values_(grid_values),
        point_{.lanes = at.lanes,
               .position = to_z_up(at.position),
               .normal = -to_z_up(at.direction),
               .face_normal = -to_z_up(at.direction),
               .view = -to_z_up(at.direction),
               .ray = at.ray,
               .queries = this} {}

  const ShadingPoint& point() const { return point_; }

  AttributeSample attribute(int32_t id, const Vec2& /*weights*/) const override {
    const Mask every = Mask::every(true);
    if (id == attribute_id(kGeneratedAttribute) && volume_.placement_.part >= 0) {
      return {own_position() * volume_.generated_scale_ + volume_.generated_offset_, 1.0F, every};
    }
    const std::shared_ptr<const VolumeGrids>& grids = volume_.placement_.grids;
    if (!grids || !grids->has(id)) return {};
    if (grid_values_ == nullptr) return {grids->sample(id, own_position(), at_.lanes), 1.0F, every};
    const auto read = std::ranges::find(volume_.grids_read_, id);
    if (read == volume_.grids_read_.end()) return {};
    return {grid_values_[read - volume_.grids_read_.begin()], 1.0F, every};
  }

  AttributeSample object_attribute(int32_t id) const override {
    const std::optional<glm::vec4> value = object_value(*volume_.geometry_, volume_.placement_.part, id);
    return value ? AttributeSample{glm::vec3(*value), value->w, Mask::every(true)} : AttributeSample();
  }

  Transform object_to_world() const override {
    if (volume_.placement_.part < 0) return {};
    const auto [x, y, z, origin] = volume_.to_world_at(at_.time);
    return {to_z_up(x), to_z_up(y), to_z_up(z), to_z_up(origin)};
  }

  Transform camera_to_world() const override { return camera_transform(at_.viewer); }
  Vec2 to_window(const Vec3& position) const override { return window_place(at_.viewer, position); }

 private:
  Vec3 own_position() const { return volume_.to_own_at(at_.time).point(at_.position); }

  const Volume& volume_;
  const VolumePoint& at_;
  const Vec3* grid_values_;
  ShadingPoint point_;
};

Volume::Volume(const VolumeShader& shader, const Geometry& geometry, Placement placement)
    : shader_(&shader),
      geometry_(&geometry),
      placement_(std::move(placement)),
      to_world_(placement_.to_world),
      to_own_(glm::inverse(placement_.to_world)),
      density_(std::max(
          object_value(geometry, placement_.part, attribute_id(kDensityAttribute)).value_or(glm::vec4(1)).x, 0.0F)),
      moves_(placement_.part >= 0 && (geometry.parts[placement_.part].flags & Part::kMoves) != 0) {
  for (const int32_t id : shader.program().attributes) {
    if (placement_.grids && placement_.grids->has(id)) grids_read_.push_back(id);
  }
  varies_ = shader.program().reads_position || !grids_read_.empty();
  if (varies_ && placement_.part >= 0) find_generated_space();
  if (varies_ || shader.program().reads_ray) return;
  const VolumeCoefficients all = shade({Mask::every(true), Vec3(0.0F), Vec3(0.0F, 1.0F, 0.0F)}, false);
  constant_ = {first_lane(all.extinction), first_lane(all.scattering), first_lane(all.emission)};
}

Transform Volume::to_world_at(Float time) const {
  if (!moves_) return transform_of(to_world_);
  Lanes<TransformRows> rows{};
  move_rows(*geometry_, placement_.part, time, Mask::every(true), rows);
  const auto& [x, y, z] = rows;
  return {{x.xyz.x, y.xyz.x, z.xyz.x}, {x.xyz.y, y.xyz.y, z.xyz.y}, {x.xyz.z, y.xyz.z, z.xyz.z}, {x.w, y.w, z.w}};
}

KILN_INLINE Transform Volume::to_own_at(Float time) const {
  return moves_ ? to_world_at(time).inverse() : transform_of(to_own_);
}

KILN_INLINE Ray Volume::at_rest(const Ray& ray) const {
  if (!moves_) return ray;
  const Transform to_own = to_own_at(ray.time);
  const Transform to_world = transform_of(to_world_);
  return {to_world.point(to_own.point(ray.origin)), to_world.direction(to_own.direction(ray.direction))};
}

MajorantGrid::Collision Volume::march(const Ray& ray, Float start, Float end, Float random, Mask lanes,
                                      MajorantGrid::Use use) const {
  const Ray still = at_rest(ray);
  return majorants_.march(still.origin, still.direction, start, end, random, lanes, use);
}

Mask Volume::is_empty(const Ray& ray, Float distance) const {
  const Ray still = at_rest(ray);
  return majorants_.is_empty(fma(still.direction, distance, still.origin));
}

// They run from 0 to 1 over the bounds, unless the mesh's own say otherwise.
void Volume::find_generated_space() {
  const PartObject& object = geometry_->objects[placement_.part];
  Bounds generated{glm::dvec3(0), glm::dvec3(1)};
  for (const AttributeSlot& slot :
       std::span(geometry_->attribute_slots).subspan(object.first_attribute, object.attributes)) {
    if (slot.id != attribute_id(kGeneratedAttribute)) continue;
    generated = {};
    const uint32_t vertices = geometry_->ranges[placement_.part].vertex_count;
    for (const glm::vec4& value : std::span(geometry_->attribute_values).subspan(slot.first_value, vertices)) {
      generated.include(glm::vec3(value));
    }
  }
  const glm::dvec3 scale = generated.size() / glm::max(placement_.bounds.size(), 1e-20);
  generated_scale_ = scale;
  generated_offset_ = generated.low - placement_.bounds.low * scale;
}

void Volume::clip_to_bounds(const Ray& ray, Float& start, Float& end) const {
  const Transform to_own = to_own_at(ray.time);
  const Vec3 from = to_own.point(ray.origin);
  const Vec3 pace = reciprocals(to_own.direction(ray.direction));
  const Vec3 one = (Vec3(glm::vec3(placement_.bounds.low)) - from) * pace;
  const Vec3 other = (Vec3(glm::vec3(placement_.bounds.high)) - from) * pace;
  start = max(start, -min_component(max(-one, -other)));
  end = min(end, min_component(max(one, other)));
}

VolumeCoefficients Volume::shade(const VolumePoint& at, bool only_extinction, const Vec3* grid_values) const {
  return shader_->coefficients(Queries(*this, at, grid_values).point(), only_extinction);
}

VolumeCoefficients Volume::coefficients(const VolumePoint& at, bool only_extinction) const {
  const VolumeCoefficients own =
      constant_ ? VolumeCoefficients{(*constant_)[0], (*constant_)[1], (*constant_)[2]} : shade(at, only_extinction);
  Float scale = density_;
  if (placement_.scale_height > 0) {
    scale *= exp(min((placement_.base_height - at.position.y) / placement_.scale_height, 40.0F));
  }
  return {own.extinction * scale, own.scattering * scale, own.emission * scale};
}

void Volume::read_phase(const VolumePoint& at, Phase& phase) const {
  shader_->read_phase(Queries(*this, at, nullptr).point(), phase);
}

// The graph is run in the middle of each eighth of a cell, with its grids at several values between their extremes.
MajorantGrid::Extremes Volume::probe_cells(const Vec3& corner, const glm::vec3& size, Mask lanes) const {
  constexpr std::array kGridLevels{1.0F, 0.0F, 0.5F, 1.0F, 0.25F, 1.0F, 1.0F, 0.75F};
  constexpr std::array kKinds{kCameraRay, kShadowRay, kDiffuseRay, kGlossyRay, kVolumeRay};

  std::vector<Vec3> least;
  std::vector<Vec3> most;
  const auto xs = corner.x.lanes();
  const auto ys = corner.y.lanes();
  const auto zs = corner.z.lanes();
  for (const int32_t id : grids_read_) {
    std::array<glm::vec4, kLanes> lows{};
    std::array<glm::vec4, kLanes> highs{};
    for_each_lane(Int::lane_index(), lanes, [&](int lane) {
      const glm::vec3 low(xs[lane], ys[lane], zs[lane]);
      const VolumeGrids::Extremes own = placement_.grids->extremes(id, {low, low + size});
      lows[lane] = {own.least, 0};
      highs[lane] = {own.most, 0};
    });
    least.push_back(load_records(lows.data()).xyz);
    most.push_back(load_records(highs.data()).xyz);
  }

  MajorantGrid::Extremes found;
  std::vector<Vec3> values(least.size());
  for (unsigned eighth = 0; eighth < 8; ++eighth) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = mix(least[i], most[i], kGridLevels[eighth]);
    const glm::vec3 within = glm::vec3(glm::bvec3(eighth & 1U, eighth & 2U, eighth & 4U)) * 0.5F + 0.25F;
    VolumePoint at{.lanes = lanes, .direction = Vec3(0.0F, 1.0F, 0.0F)};
    at.position = to_world_at(at.time).point(corner + within * size);
    for (const RayKind kind : std::span(kKinds).first(shader_->program().reads_ray ? kKinds.size() : 1)) {
      at.ray = {.kinds = kind, .depth = kind == kCameraRay ? 0 : 1};
      const VolumeCoefficients own = shade(at, false, values.data());
      found.least_extinction = min(found.least_extinction, min_component(own.extinction) * density_);
      found.most_extinction = max(found.most_extinction, max_component(own.extinction) * density_);
      found.most_emission = max(found.most_emission, max_component(own.emission) * density_);
    }
  }
  return found;
}

void Volume::fit_majorants(int most_cells) {
  // Grids bound themselves, but a formula may do anything between the places where it was tried.
  const bool is_exact = !shader_->program().reads_position;
  const double least_cell = is_exact ? 2.0 * placement_.grids->voxel_size() : 0.0;
  // Finer cells would cost rays more in steps than they save in collisions.
  if (!is_exact) most_cells = std::min(most_cells, 1 << 15);
  majorants_ = MajorantGrid({placement_.to_world, placement_.bounds, most_cells, least_cell, is_exact},
                            std::bind_front(&Volume::probe_cells, this));
  if (placement_.part < 0 || placement_.grids) return;
  Bounds in_world;
  for (const glm::vec3& corner : placement_.bounds.corners()) in_world.include(to_world_ * glm::vec4(corner, 1));
  const auto step = static_cast<float>(shader_->step_rate() * 0.1 * glm::dot(in_world.size(), glm::dvec3(1.0 / 3)));
  // Thinner steps look much the same as tracking, which is exact and quicker.
  constexpr float kLeastStepDepth = 2.5F;
  if (step * majorants_.typical_extinction() > kLeastStepDepth) step_ = step;
}

}  // namespace kiln::KILN_ISA
