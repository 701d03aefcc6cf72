#include "job/staging/interior_lights.h"

#include <algorithm>
#include <map>
#include <numbers>

#include "job/staging/direction.h"

namespace kiln {
namespace {

// Readings of the meter. In the open, the studio gives about 0.7.
constexpr double kDark = 0.15;
constexpr double kWellLit = 0.5;
// Lights are added if the first share of a view is dark, and until the second is.
constexpr double kMostlyDark = 0.5;
constexpr double kLittleDark = 0.1;

// A place for a light is judged by its mean squared error in stops. These are added to that: the first if every edge is
// lost, and the second for each halving of the light, since a small one near a wall burns it and makes the picture
// noisy.
constexpr double kLostEdgesCost = 2;
constexpr double kSmallLightCost = 0.4;

constexpr int kCandidates = 64;
constexpr int kSpokes = 16;
constexpr int kMaxLightsAtOnce = 4;
constexpr size_t kMaxLights = 48;

using Readings = std::vector<double>;

double dark_share(const Readings& readings) {
  const auto dark = std::ranges::count_if(readings, [](double reading) { return reading < kDark; });
  return static_cast<double>(dark) / static_cast<double>(std::max<size_t>(readings.size(), 1));
}

void add(const Readings& more, double radiance, Readings& readings) {
  for (size_t i = 0; i < readings.size(); ++i) readings[i] += radiance * more[i];
}

double stops_of(double reading) { return std::log2(reading / kWellLit + 0.03); }

// Whether two points are neighbours on different surfaces that nothing but the light can tell apart.
bool is_edge(const LightMeter::Point& a, const LightMeter::Point& b) {
  const glm::ivec2 step = glm::abs(a.cell - b.cell);
  if (step.x + step.y != 1 || a.material != b.material) return false;
  return glm::dot(a.normal, b.normal) < 0.7 ||
         std::abs(glm::dot(a.normal, glm::normalize(a.position - b.position))) > 0.5;
}

struct Fit {
  double radiance = 0;
  double error = std::numeric_limits<double>::infinity();
};

// The radiance at which a light brings the readings nearest to well lit, in stops. Too bright is the worse fault.
Fit fit(const Readings& readings, const Readings& light) {
  const auto error_at = [&](double radiance) {
    double error = 0;
    for (size_t i = 0; i < readings.size(); ++i) {
      const double stops = stops_of(readings[i] + radiance * light[i]);
      error += stops * stops * (stops > 0 ? 3 : 1);
    }
    return error / static_cast<double>(readings.size());
  };
  Fit best{0, error_at(0)};
  const double most = std::ranges::max(light);
  for (int step = -4; step <= 16 && most > 0; ++step) {
    const double radiance = kWellLit / most * std::exp2(step / 2.0);
    if (const double error = error_at(radiance); error < best.error) best = {radiance, error};
  }
  return best;
}

// Tries places in the space between the camera and the dark points, and above it, for the one that lights it
// evenly and still shows its shapes.
class Placer {
 public:
  Placer(const ProbeCaster& caster, LightMeter& meter, const Readings& readings)
      : caster_(caster), meter_(meter), readings_(readings) {
    std::vector<double> depths;
    for (size_t i = 0; i < readings.size(); ++i) {
      const LightMeter::Point& point = meter.points()[i];
      for (size_t j = 0; j < readings.size(); ++j) {
        const LightMeter::Point& other = meter.points()[j];
        if (is_edge(point, other) && point.depth() < other.depth()) edges_.emplace_back(i, j);
      }
      if (readings[i] >= kDark) continue;
      dark_.push_back(point);
      depths.push_back(point.depth());
    }
    std::ranges::sort(depths);
    depth_ = depths[depths.size() / 2];
  }

  std::optional<InteriorLight> best() {
    std::optional<InteriorLight> best;
    double least = std::numeric_limits<double>::infinity();
    for (int i = 0; i < kCandidates; ++i) {
      const InteriorLight light = candidate(/*near_camera=*/i % 2 == 0);
      if (!std::isnormal(static_cast<float>(light.softbox.radius))) continue;
      if (const double cost = cost_of(light.softbox); cost < least) {
        least = cost;
        best = light;
      }
    }
    return best;
  }

 private:
  double full_radius() const { return depth_ / 6; }

  double cost_of(const Softbox& box) const {
    const Readings more = meter_.with_mean_bounce(box);
    const Fit found = fit(readings_, more);
    if (found.radiance == 0) return std::numeric_limits<double>::infinity();
    Readings lit = readings_;
    add(more, found.radiance, lit);
    double cost = found.error + kSmallLightCost * std::log2(full_radius() / box.radius);
    for (const auto& [near, far] : edges_) {
      // What is in front should be a stop brighter. A silhouette is worth less.
      const double contrast = stops_of(lit[near]) - stops_of(lit[far]);
      const double lost = 1 - std::min(std::max(contrast, -contrast / 4), 1.0);
      cost += kLostEdgesCost * lost * lost / static_cast<double>(edges_.size());
    }
    return cost;
  }

  InteriorLight candidate(bool near_camera) {
    const LightMeter::Point& point = dark_[static_cast<size_t>(meter_.random_fraction() * std::ssize(dark_))];
    const glm::dvec3 start =
        glm::mix(point.seen_from, point.position, near_camera ? 0.02 : 0.8 * meter_.random_fraction());
    glm::dvec3 away = meter_.random_direction();
    away = glm::normalize(glm::dvec3(away.x, std::abs(away.y) + 0.1, away.z));
    // There is no room above a view that runs along a ceiling.
    if (caster_.cast(start, {0, 1, 0}, full_radius() / 4)) away.y = -away.y;
    const std::optional<ProbeCaster::Hit> wall = caster_.cast(start, away, depth_);
    InteriorLight light;
    Softbox& box = light.softbox;
    box.position = start + away * (wall ? wall->distance : depth_) * (0.55 + 0.25 * meter_.random_fraction());
    glm::dvec3 aim(0);
    for (const LightMeter::Point& other : dark_) aim += glm::normalize(other.position - box.position);
    box.direction = glm::normalize(aim);

    // It is as large as the walls around it allow, and the largest of those is its room.
    box.radius = full_radius();
    for (int spoke = 0; spoke < kSpokes; ++spoke) {
      const double angle = 2 * std::numbers::pi * spoke / kSpokes;
      const glm::dvec3 outwards = facing(box.direction) * glm::dvec3(std::cos(angle), std::sin(angle), 0);
      if (const auto hit = caster_.cast(box.position, outwards)) box.radius = std::min(box.radius, hit->distance / 2);
    }
    double room_size = 0;
    for (int side = 0; side < 6; ++side) {
      const auto hit = caster_.cast(box.position, glm::dmat3(side < 3 ? 1 : -1)[side % 3]);
      if (!hit) continue;
      box.radius = std::min(box.radius, 0.7 * hit->distance);
      const PlacedPart& placed = *hit->placed;
      const double size =
          glm::distance(placed.to_world(placed.part->bounds.low), placed.to_world(placed.part->bounds.high));
      if (placed.source == nullptr || size <= room_size) continue;
      room_size = size;
      light.room = placed.source;
      light.room_transform = glm::dmat4(placed.transform);
    }
    return light;
  }

  const ProbeCaster& caster_;
  LightMeter& meter_;
  const Readings& readings_;
  std::vector<LightMeter::Point> dark_;
  std::vector<std::pair<size_t, size_t>> edges_;
  double depth_ = 0;
};

// Which of the instances of its room's part a new light is in.
size_t instance_of(const InteriorLight& light, std::span<const PlacedPart> parts) {
  const auto room = std::ranges::find_if(parts, [&](const PlacedPart& placed) {
    return placed.source == light.room && glm::dmat4(placed.transform) == light.room_transform;
  });
  return std::ranges::count(parts.begin(), room, light.room, &PlacedPart::source);
}

// The light where it has gone with its room.
Softbox moved(const InteriorLight& light, std::span<const PlacedPart> parts) {
  size_t instance = 0;
  for (const PlacedPart& placed : parts) {
    if (light.room == nullptr || placed.source != light.room || instance++ != light.instance) continue;
    if (glm::dmat4(placed.transform) == light.room_transform) break;
    const glm::dmat4 motion = glm::dmat4(placed.transform) * glm::inverse(light.room_transform);
    const glm::dvec3 direction = glm::dmat3(motion) * light.softbox.direction;
    return {motion * glm::dvec4(light.softbox.position, 1), glm::normalize(direction),
            light.softbox.radius * glm::length(direction)};
  }
  return light.softbox;
}

// The volume that the single-sided parts enclose, which is negative if their fronts face inwards.
double single_sided_volume(std::span<const PlacedPart> parts, const LightMeter::Settings& settings,
                           const glm::dvec3& centre) {
  // For each part, the sum of its area vectors, and in w of their products with their corners.
  std::map<const MeshPart*, glm::dvec4> sums;
  double volume = 0;
  for (const PlacedPart& placed : parts) {
    if (placed.camera_only || placed.part == settings.floor || settings.materials[placed.material].double_sided)
      continue;
    const Mesh& mesh = placed.part->mesh;
    const auto [sum, is_new] = sums.try_emplace(placed.part, 0);
    for (size_t i = 0; is_new && i < mesh.triangles.size(); ++i) {
      const glm::dvec3 area = area_vector(mesh, mesh.triangles[i]);
      sum->second += glm::dvec4(area, glm::dot(area, glm::dvec3(mesh.positions[mesh.triangles[i].x])));
    }
    const glm::dmat3 linear(placed.transform);
    const glm::dvec3 local_centre = glm::inverse(linear) * (centre - placed.transform[3]);
    volume += std::abs(glm::determinant(linear)) * glm::dot(sum->second, glm::dvec4(-local_centre, 1)) / 6;
  }
  return volume;
}

}  // namespace

PlacedLight InteriorLight::among(std::span<const PlacedPart> parts) const {
  const Softbox box = moved(*this, parts);
  const glm::dmat3 frame = facing(box.direction);
  return {.light = {.type = LightType::kDisc,
                    .emission = glm::vec3(static_cast<float>(radiance)),
                    .direction = -frame[2],
                    .half_width = frame[0] * box.radius,
                    .half_height = frame[1] * box.radius},
          .position = box.position};
}

InteriorLighting::InteriorLighting(std::span<const Value> materials, const MeshPart* floor, double aspect, int bounces)
    : settings_{std::vector<MeteredMaterial>(materials.begin(), materials.end()), floor, aspect, bounces} {}

// This spares most pictures the building of a tree. From afar, an interior fills the view only if the view is
// narrow, or passes through the backs of walls.
bool InteriorLighting::may_see_inside(std::span<const PlacedPart> parts, const PlacedCamera& camera) {
  Bounds bounds;
  for (const PlacedPart& placed : parts) {
    if (placed.part == settings_.floor) continue;
    for (const glm::vec3& corner : placed.part->bounds.corners()) bounds.include(placed.to_world(corner));
  }
  if (bounds.empty()) return false;
  const double distance = glm::distance(camera.position, glm::clamp(camera.position, bounds.low, bounds.high));
  const double half_view = camera.camera.half_height * (camera.camera.orthographic ? 1 : distance);
  if (distance < bounds.radius() / 2 || half_view < bounds.radius() / 8) return true;
  const glm::dvec3 size = bounds.size();
  if (!is_inside_out_)
    is_inside_out_ = single_sided_volume(parts, settings_, bounds.centre()) < -0.1 * size.x * size.y * size.z;
  return *is_inside_out_;
}

void InteriorLighting::light(std::span<const PlacedPart> parts, const PlacedCamera& camera) {
  if (lights_.size() >= kMaxLights || !may_see_inside(parts, camera)) return;
  std::vector<PlacedPart> solid;
  std::ranges::copy_if(parts, std::back_inserter(solid), [&](const PlacedPart& placed) {
    return !placed.camera_only && !settings_.materials[placed.material].is_clear;
  });
  if (!caster_) caster_.emplace();
  caster_->place(std::move(solid), camera.position);
  LightMeter meter(*caster_, camera, settings_);
  Readings readings = meter.ambient();
  if (dark_share(readings) < kMostlyDark) return;
  for (const InteriorLight& light : lights_) add(meter.with_bounces(moved(light, parts)), light.radiance, readings);

  for (int added = 0; added < kMaxLightsAtOnce && dark_share(readings) > kLittleDark; ++added) {
    std::optional<InteriorLight> light = Placer(*caster_, meter, readings).best();
    if (!light) return;
    const Readings more = meter.with_bounces(light->softbox);
    light->radiance = fit(readings, more).radiance;
    if (light->radiance == 0) return;
    light->instance = instance_of(*light, parts);
    add(more, light->radiance, readings);
    lights_.push_back(*light);
  }
}

}  // namespace kiln
