#include "render/lights/clustering.h"

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <numbers>

namespace kiln {
namespace {

constexpr int kPatchClusters = 12;
constexpr int kSunClusters = 4;

// An emitter, as clustering sees it.
struct Item {
  int emitter = 0;
  int index = 0;
  glm::dvec3 centre{0};
  double variance = 0;  // of its own points about the centre
  double power = 0;
  glm::dvec3 normal{0};  // zero if it shines all round
  bool two_sided = false;
};

struct Moments {
  double power = 0;
  glm::dvec3 centre{0};
  glm::dvec3 spread{0};  // the variance of the items' centres along each axis
  double own_variance = 0;

  explicit Moments(std::span<const Item> items) {
    for (const Item& item : items) {
      power += item.power;
      centre += item.centre * item.power;
    }
    centre /= power;
    for (const Item& item : items) {
      spread += (item.centre - centre) * (item.centre - centre) * (item.power / power);
      own_variance += item.variance * (item.power / power);
    }
  }

  double variance() const { return spread.x + spread.y + spread.z; }
};

// Reorders the items about the middle of their widest axis, and returns the size of the first half.
size_t halve(std::span<Item> items) {
  const Moments moments(items);
  int axis = 0;
  for (int other = 1; other < 3; ++other) axis = moments.spread[other] > moments.spread[axis] ? other : axis;
  const auto rest =
      std::ranges::stable_partition(items, [&](const Item& item) { return item.centre[axis] < moments.centre[axis]; });
  return rest.empty() || rest.size() == items.size() ? items.size() / 2 : items.size() - rest.size();
}

// Puts neighbours next to each other, so that stratified random numbers give well-spread emitters.
void order_in_space(std::span<Item> items, int depth = 12) {
  if (items.size() < 3 || depth == 0) return;
  const size_t half = halve(items);
  order_in_space(items.first(half), depth - 1);
  order_in_space(items.subspan(half), depth - 1);
}

struct Group {
  Shape shape;
  std::span<Item> items;
  bool triangles = false;
  double urge_to_split = 0;
};

Group make_group(Shape shape, std::span<Item> items, bool triangles) {
  if (items.size() < 2) return {shape, items, triangles};
  const Moments moments(items);
  // The two halves of a square lamp gain nothing from being apart.
  const bool compact = moments.variance() < 0.6 * moments.own_variance;
  return {shape, items, triangles, compact ? 0 : std::sqrt(moments.power) * moments.variance()};
}

std::vector<Group> split(std::vector<Group> groups, size_t most) {
  std::erase_if(groups, [](const Group& group) { return group.items.empty(); });
  while (!groups.empty() && groups.size() < most) {
    const auto widest = std::ranges::max_element(groups, {}, &Group::urge_to_split);
    const Group whole = *widest;
    if (whole.urge_to_split <= 0) break;
    const size_t half = halve(whole.items);
    *widest = make_group(whole.shape, whole.items.subspan(half), whole.triangles);
    groups.insert(widest, make_group(whole.shape, whole.items.first(half), whole.triangles));
  }
  return groups;
}

LightCluster describe(const Group& group) {
  const Moments moments(group.items);
  // A two-sided light counts towards whichever end of the axis it is nearer.
  const glm::dvec3 reference = std::ranges::max(group.items, {}, &Item::power).normal;
  glm::dvec3 facing(0);
  double two_sided = 0;
  double flat = 0;
  for (const Item& item : group.items) {
    facing += item.normal * (item.two_sided && glm::dot(item.normal, reference) < 0 ? -item.power : item.power);
    two_sided += item.two_sided ? item.power : 0;
    flat += item.normal == glm::dvec3(0) ? 0 : item.power;
  }
  const double aligned = glm::length(facing);
  const double backs = flat > 0 ? two_sided / flat : 0;
  // An area light's cosine averages a quarter over all directions, for each of its sides.
  const double all_round = moments.power - flat + std::max(flat - aligned, 0.0) * (1 + backs) / 4;
  return {.centre = moments.centre,
          .radius = static_cast<float>(std::sqrt(moments.variance() + moments.own_variance)),
          .axis = aligned > 0 ? facing / aligned : facing,
          .is_near = group.shape == Shape::kPatch || group.shape == Shape::kSun ? 0.0F : 1.0F,
          .all_round = static_cast<float>(all_round),
          .forwards = static_cast<float>(aligned),
          .backwards = static_cast<float>(aligned * backs),
          .shape = group.shape};
}

// Chances are whole numbers of slots, so that one look-up picks an emitter and its chance is known exactly.
void add_cluster(const Group& group, LightTables& tables) {
  constexpr size_t kSlotsPerEmitter = 64;
  constexpr size_t kMostExtraSlots = 1 << 20;
  order_in_space(group.items);
  LightCluster cluster = describe(group);
  cluster.first_slot = static_cast<int32_t>(tables.slots.size());
  const double slots_per_power = static_cast<double>(std::min(group.items.size() * kSlotsPerEmitter, kMostExtraSlots)) /
                                 Moments(group.items).power;
  for (const Item& item : group.items) {
    const double slots = std::max(std::round(item.power * slots_per_power), 1.0);
    tables.emitters[item.emitter] = {static_cast<float>(cluster.slot_count), static_cast<float>(slots),
                                     static_cast<int32_t>(tables.clusters.size()), item.index};
    tables.slots.insert(tables.slots.end(), static_cast<size_t>(slots), item.emitter);
    cluster.slot_count += static_cast<int32_t>(slots);
  }
  for (const Item& item : group.items) {
    tables.emitters[item.emitter].start /= static_cast<float>(cluster.slot_count);
    tables.emitters[item.emitter].share /= static_cast<float>(cluster.slot_count);
  }
  tables.clusters.push_back(cluster);
  if (group.triangles) ++tables.triangle_clusters;
}

// A negative light needs as many samples as a positive one.
double brightness(const glm::vec3& color) {
  return (double{std::abs(color.x)} + std::abs(color.y) + std::abs(color.z)) / 3;
}

// Its area is a multiple of that which the edges span.
Item flat_item(const glm::dvec3& first, const glm::dvec3& second, double area_multiple, const glm::vec3& radiance) {
  const glm::dvec3 across = glm::cross(first, second);
  const double span = glm::length(across);
  return {.power = span * area_multiple * brightness(radiance), .normal = across / span};
}

Item item_for(const TriangleLight& triangle) {
  const glm::dvec3 first = triangle.first_edge;
  const glm::dvec3 second = triangle.second_edge;
  Item item = flat_item(first, second, 0.5, triangle.radiance);
  item.centre = glm::dvec3(triangle.corner) + (first + second) / 3.0;
  item.variance = (glm::dot(first, first) + glm::dot(second, second) - glm::dot(first, second)) / 18;
  item.two_sided = triangle.two_sided != 0;
  return item;
}

Item item_for(const AreaLight& light) {
  const glm::dvec3 first = light.half_width;
  const glm::dvec3 second = light.half_height;
  Item item = flat_item(first, second, light.is_round != 0 ? std::numbers::pi : 4, light.radiance);
  item.centre = light.centre;
  item.variance = (glm::dot(first, first) + glm::dot(second, second)) / 3;
  return item;
}

// A spot that is not too wide gives nothing behind it, like a flat light.
Item item_for(const SphereLight& light) {
  return {.centre = light.centre,
          .variance = double{light.radius} * light.radius,
          .power = brightness(light.intensity),
          .normal = light.cone_cosine > 0.3F ? glm::normalize(glm::dvec3(light.axis)) : glm::dvec3(0)};
}

Item item_for(const PointLight& point_light) {
  return {.centre = point_light.position, .power = brightness(point_light.intensity)};
}

Item item_for(const EmissiveInstance& instance) {
  return {.centre = instance.centre, .variance = instance.variance, .power = instance.intensity};
}

Item item_for(const Sun& sun) {
  const double solid_angle = sun.cap > 0 ? 2 * std::numbers::pi * sun.cap : 1;
  return {.centre = sun.direction, .variance = sun.cap, .power = brightness(sun.radiance) * solid_angle};
}

Item item_for(const PatchLight& patch) {
  return {.centre = patch.direction,
          .variance = std::max(1.0 - glm::dot(patch.direction, patch.direction), 1e-6),
          .power = patch.power};
}

// An emitter with no power stays out of every cluster, with a share of zero.
template <class Table>
std::vector<Item> items_for(const Table& table, int first_emitter) {
  std::vector<Item> items;
  for (int index = 0; index < std::ssize(table); ++index) {
    Item item = item_for(table[index]);
    item.index = index;
    item.emitter = first_emitter + index;
    if (item.power > 0) items.push_back(item);
  }
  return items;
}

}  // namespace

void cluster_lights(LightTables& tables, std::span<const PatchLight> patch_lights) {
  tables.emitters.resize(tables.first_instance() + tables.instances.size());
  std::vector<Item> patches = items_for(patch_lights, 0);
  std::vector<Item> triangles = items_for(tables.triangles, tables.first_triangle());
  std::vector<Item> area_lights = items_for(tables.area_lights, tables.first_area_light());
  std::vector<Item> point_lights = items_for(tables.point_lights, tables.first_point_light());
  std::vector<Item> sphere_lights = items_for(tables.sphere_lights, tables.first_sphere_light());
  std::vector<Item> suns = items_for(tables.suns, tables.first_sun());
  std::vector<Item> instances = items_for(tables.instances, tables.first_instance());

  const std::vector<Group> sky = split({make_group(Shape::kPatch, patches, false)}, kPatchClusters);
  const std::vector<Group> distant = split({make_group(Shape::kSun, suns, false)}, kSunClusters);
  const std::vector<Group> near =
      split({make_group(Shape::kTriangle, triangles, true), make_group(Shape::kInstance, instances, true),
             make_group(Shape::kAreaLight, area_lights, false), make_group(Shape::kPointLight, point_lights, false),
             make_group(Shape::kSphereLight, sphere_lights, false)},
            LightTables::kMaxClusters - sky.size() - distant.size());
  for (const std::vector<Group>* groups : {&near, &distant, &sky}) {
    for (const Group& group : *groups) add_cluster(group, tables);
  }
}

}  // namespace kiln
