#include "job/staging/lights.h"

#include <algorithm>
#include <array>
#include <glm/gtx/component_wise.hpp>
#include <numbers>

#include "core/error.h"
#include "core/suggest.h"
#include "job/declarations.h"
#include "job/staging/direction.h"
#include "job/staging/light_meter.h"
#include "job/staging/section.h"
#include "job/staging/subject.h"

namespace kiln {
namespace {

// Blender writes a light's watts as lumens at this rate.
constexpr double kLumensPerWatt = 683;
// A white surface is white under an irradiance of pi.
constexpr double kWellLit = std::numbers::pi;
constexpr double kBurntOut = 8 * kWellLit;
constexpr size_t kMaxProbes = 256;
constexpr int kMoments = 32;
// Instances can bring billions.
constexpr size_t kMaxMeasuredTriangles = 16'000'000;

constexpr Range kCoordinate{-1e12, 1e12};
constexpr Range kLength{1e-9, 1e9};

constexpr auto intensity(std::string_view fallback, std::string_view help) {
  return key<&JobLight::intensity>({.name = "intensity", .fallback = fallback, .range = {-1e15, 1e15}, .help = help});
}

constexpr auto kColor = key<&JobLight::color>(
    {.name = "color", .type = Type::kColor, .fallback = "1", .range = {0, 1e9}, .help = "Multiplies the intensity"});
constexpr auto kPosition = key<&JobLight::position>({.name = "position",
                                                     .type = Type::kVector3,
                                                     .required = true,
                                                     .range = kCoordinate,
                                                     .unit = "m",
                                                     .help = "Where it is"});
constexpr auto kDirection = key<&JobLight::direction>(
    {.name = "direction", .type = Type::kVector3, .fallback = "[0, -1, 0]", .help = "The way its light travels"});
constexpr auto kLookAt = key<&JobLight::look_at>({.name = "look_at",
                                                  .type = Type::kVector3,
                                                  .range = kCoordinate,
                                                  .unit = "m",
                                                  .help = "Instead of a direction: a point to shine at"});
constexpr auto kPointIntensity = intensity("10", "The irradiance at one metre");
constexpr auto kRadiance = intensity("10", "The radiance of its front, so a larger light gives more");

constexpr auto kSphereRadius = key<&JobLight::radius>(
    {.name = "radius", .fallback = "0", .range = {0, 1e9}, .unit = "m", .help = "A larger one casts softer shadows"});
constexpr auto kSoftFalloff =
    key<&JobLight::soft_falloff>({.name = "soft_falloff",
                                  .type = Type::kBoolean,
                                  .fallback = "false",
                                  .help = "Whether it is a disc that faces what it lights, and not a sphere. It then "
                                          "leaves no rim on a wall that it touches"});
constexpr auto kSpread = key<&JobLight::spread>({.name = "spread",
                                                 .range = {0, 180},
                                                 .unit = "degrees",
                                                 .help = "Narrows its beam, as a grid does, but keeps its power"});

template <class... Keys>
constexpr auto light_keys(const Keys&... own) {
  return keys_with_light_options<JobLight>(
      own...,
      key<&JobLight::up>({.name = "up", .type = Type::kVector3, .help = "Where its top points. By default, upwards"}),
      key<&JobLight::scale>({.name = "scale",
                             .type = Type::kVector3,
                             .range = {-1e9, 1e9},
                             .help = "Stretches its shape, cone and shader: across, up, and along its direction"}),
      key<&JobLight::cast_shadows>(switched_on("cast_shadows", "If false, nothing blocks its light")),
      key<&JobLight::multiple_importance_sampling>(switched_on(
          "multiple_importance_sampling", "If false, rays never meet it by chance, so mirrors do not show it")),
      key<&JobLight::receivers>(
          {.name = "receivers", .type = Type::kText, .help = "It lights only the objects that have this tag"}),
      key<&JobLight::blockers>(
          {.name = "blockers", .type = Type::kText, .help = "Only the objects that have this tag block it"}));
}

constexpr auto kSunKeys =
    light_keys(kDirection, kColor, intensity("3", "The irradiance. Under 3.14, a white surface that faces it is white"),
               key<&JobLight::angle>({.name = "angle",
                                      .fallback = "0.53",
                                      .range = {0, 180},
                                      .unit = "degrees",
                                      .help = "The width of its disc. A wider one casts softer shadows"}),
               key<&JobLight::position>({.name = "position",
                                         .type = Type::kVector3,
                                         .fallback = "0",
                                         .range = kCoordinate,
                                         .unit = "m",
                                         .help = "Only the origin of its shader's object coordinates"}));
constexpr auto kPointKeys = light_keys(kPosition, kColor, kPointIntensity, kSphereRadius, kSoftFalloff, kDirection);
constexpr auto kSpotKeys = light_keys(
    kPosition, kDirection, kLookAt, kColor, kPointIntensity,
    key<&JobLight::angle>(
        {.name = "angle", .fallback = "45", .range = {0.01, 180}, .unit = "degrees", .help = "The width of its cone"}),
    key<&JobLight::softness>({.name = "softness",
                              .fallback = "0.2",
                              .range = {0, 1},
                              .help = "The share of the cone over which it fades out"}),
    key<&JobLight::blend>({.name = "blend", .range = {0, 1}, .help = "Instead of a softness: Blender's fade"}),
    kSphereRadius, kSoftFalloff);
constexpr auto kRectangleKeys =
    light_keys(kPosition, kDirection, kLookAt, kColor, kRadiance,
               key<&JobLight::size>({.name = "size",
                                     .type = Type::kVector2,
                                     .fallback = "1",
                                     .range = kLength,
                                     .unit = "m",
                                     .help = "Its width, which lies level, and its height"}),
               kSpread,
               key<&JobLight::solid_angle_sampling>({.name = "solid_angle_sampling",
                                                     .type = Type::kBoolean,
                                                     .fallback = "false",
                                                     .help = "Gives less noise on surfaces that are close to it"}));
constexpr auto kDiscKeys = light_keys(
    kPosition, kDirection, kLookAt, kColor, kRadiance,
    key<&JobLight::radius>(
        {.name = "radius", .fallback = "0.5", .range = kLength, .unit = "m", .help = "From its centre to its edge"}),
    key<&JobLight::aspect>(
        {.name = "aspect", .fallback = "1", .range = kLength, .help = "Its height over its width, for an ellipse"}),
    kSpread);

// In the order of LightType.
constexpr auto kLights = std::to_array<Section<JobLight>>({
    {"sun", "Light from far away", kSunKeys},
    {"point", "Light from one point, in all directions", kPointKeys},
    {"spot", "Light from one point, in a cone", kSpotKeys},
    {"rectangle", "A soft light with four corners", kRectangleKeys},
    {"disc", "A round soft light", kDiscKeys},
});

// Right, up and back.
glm::mat3 axes_of(const JobLight& given, const CheckContext& context, const std::string& place) {
  const glm::dvec3 direction = given.look_at ? *given.look_at - given.position : given.direction;
  if (!std::isnormal(glm::dot(direction, direction))) {
    refuse(context, place_of(place, given.look_at ? "look_at" : "direction"), "it gives the light no direction");
  }
  const glm::vec3 scale = given.scale.value_or(glm::vec3(1));
  if (glm::compMin(glm::abs(scale)) < kLength.min) refuse(context, place_of(place, "scale"), "it flattens the light");
  const glm::mat3 frame = facing(direction, given.up.value_or(glm::dvec3(0, 1, 0)));
  return {frame[0] * scale.x, frame[1] * scale.y, frame[2] * scale.z};
}

PlacedLight place_light(const JobLight& given, const CheckContext& context, const std::string& place,
                        MaterialTable& materials) {
  const glm::mat3 axes = axes_of(given, context, place);
  Light light{.type = given.type,
              .emission = given.color * given.intensity,
              .direction = given.scale ? glm::normalize(-axes[2]) : -axes[2],
              .angle = glm::radians(given.angle) / 2,
              .smooth_edge = given.blend.has_value(),
              .soft_falloff = given.soft_falloff,
              .sampled_by_solid_angle = given.solid_angle_sampling,
              .options = given.options(materials)};
  if (given.shader || given.scale) light.axes = axes;
  if (given.spread) light.spread = glm::radians(*given.spread) / 2;
  if (given.type == LightType::kSpot) {
    // A blend is a share of the cone's solid angle.
    light.inner_angle = given.blend ? 2 * std::asin(std::sqrt(1 - *given.blend) * std::sin(light.angle / 2))
                                    : light.angle * (1 - given.softness);
  }
  if (given.type == LightType::kRectangle || given.type == LightType::kDisc) {
    const glm::vec2 half_size =
        given.type == LightType::kDisc ? glm::vec2(1, given.aspect) * given.radius : given.size / 2.0F;
    light.half_width = axes[0] * half_size.x;
    light.half_height = axes[1] * half_size.y;
  } else {
    light.radius = given.radius;
  }
  return {light, given.position, given.light_group.value_or("")};
}

// The irradiance on a typical part, if nothing were in the way.
double typical_irradiance(const Snapshot& snapshot) {
  std::vector<double> probes;
  for (size_t i = 0; i < snapshot.parts.size(); i += 1 + snapshot.parts.size() / kMaxProbes) {
    const PlacedPart& part = snapshot.parts[i];
    const glm::dvec3 centre = part.to_world(part.part->bounds.centre());
    const double radius = glm::distance(centre, part.to_world(part.part->bounds.low));
    double& irradiance = probes.emplace_back();
    for (const auto& [light, position, group] : snapshot.lights) {
      const double distance = light.type == LightType::kSun ? 1 : std::max(glm::distance(position, centre), radius / 2);
      irradiance += glm::compMax(light.emission) / (distance * distance);
    }
  }
  std::ranges::sort(probes);
  return probes.empty() ? 0 : probes[probes.size() / 2];
}

// From every triangle if the step is 1, and otherwise an estimate.
double area_of(const PlacedPart& placed, size_t step) {
  const Mesh& mesh = placed.part->mesh;
  double area = 0;
  for (size_t i = 0; i < mesh.triangles.size(); i += step) {
    const glm::uvec3& corners = mesh.triangles[i];
    const glm::dvec3 first = placed.to_world(mesh.positions[corners.x]);
    area += glm::length(glm::cross(placed.to_world(mesh.positions[corners.y]) - first,
                                   placed.to_world(mesh.positions[corners.z]) - first)) /
            2 * static_cast<double>(std::min(step, mesh.triangles.size() - i));
  }
  return area;
}

}  // namespace

std::vector<const Declaration*> light_family() { return family_of(kLights); }

JobLight JobLight::from_stored(const Value& checked) { return read_variant(kLights, checked, "type", &JobLight::type); }

std::vector<PlacedLight> place_lights(const Staging& staging, MaterialTable& materials) {
  std::vector<PlacedLight> lights;
  lights.reserve(staging.job.lights.size());
  for (const JobLight& light : staging.job.lights) {
    lights.push_back(place_light(light, staging.context, place_of("lights", lights.size()), materials));
  }
  return lights;
}

void expect_linked_tags(const Staging& staging, std::span<const Attribute> object_attributes) {
  std::vector<std::string_view> tags(object_attributes.size());
  std::ranges::transform(object_attributes, tags.begin(), &Attribute::name);
  for (size_t index = 0; const JobLight& light : staging.job.lights) {
    for (const auto& [key, tag] : {std::pair("receivers", light.receivers), std::pair("blockers", light.blockers)}) {
      // An exported scene's own sets may be empty.
      if (!tag || tag->starts_with('.') || std::ranges::count(tags, *tag) > 0) continue;
      refuse(staging.context, place_of(place_of("lights", index), key),
             fmt::format("no object has the tag {}{}", in_quotes(*tag), suggest(*tag, tags)));
    }
    ++index;
  }
}

std::shared_ptr<const Snapshot> brightest_moment(std::span<const SceneObject> objects,
                                                 std::shared_ptr<const Snapshot> first, double duration) {
  const auto changes_light = [](const Channel* channel) {
    return channel->property == Property::kVisibility || channel->property == Property::kLightColor ||
           channel->property == Property::kLightIntensity;
  };
  const auto has_changing_light = [&](const SceneObject& scene_object) {
    return std::ranges::any_of(scene_object.channels, changes_light) &&
           std::ranges::any_of(scene_object.model->nodes, [](const Node& node) { return node.light.has_value(); });
  };
  if (duration == 0 || std::ranges::none_of(objects, has_changing_light)) return first;
  std::shared_ptr<const Snapshot> brightest = std::move(first);
  for (int moment = 1; moment <= kMoments; ++moment) {
    auto snapshot = std::make_shared<const Snapshot>(snapshot_of(objects, duration * moment / kMoments));
    if (typical_irradiance(*snapshot) > typical_irradiance(*brightest)) brightest = std::move(snapshot);
  }
  return brightest;
}

double model_light_scale(const Staging& staging, const Snapshot& snapshot) {
  if (staging.job.light_scale.chosen) return *staging.job.light_scale.chosen;
  const double irradiance = typical_irradiance(snapshot);
  if (irradiance < kBurntOut) return 1;
  // Undoing Blender's conversion gives the picture that its user saw, where that is a plausible one.
  const double in_watts = irradiance / kLumensPerWatt;
  const double scale = in_watts > kWellLit / 8 && in_watts < kBurntOut ? 1 / kLumensPerWatt : kWellLit / irradiance;
  staging.log.warn(staging.job.scene.value_or("objects"),
                   fmt::format(R"(its lights would burn the picture out, so "light_scale" is taken as {:.3g})", scale));
  return scale;
}

bool emits(const Value& material) {
  if (material["type"] == "graph") return glow_of_graph(material) > 0;
  return material.has("emission") && material["emission"] != glm::vec3(0) && material["emission_strength"] != 0;
}

bool is_lit_by_its_surfaces(const Snapshot& snapshot, std::span<const Value> materials) {
  const double radius = rough_bounds(snapshot).radius();
  std::vector<float> glows(materials.size());
  std::ranges::transform(materials, glows.begin(), [](const Value& material) {
    if (material["type"] == "graph") return static_cast<float>(glow_of_graph(material));
    if (!material["emission"].is_list() || !emits(material)) return 0.0F;
    return glm::compMax(material["emission"].vec3()) * material["emission_strength"].number();
  });
  size_t triangles = 0;
  for (const PlacedPart& placed : snapshot.parts) {
    if (glows[placed.material] > 0) triangles += placed.part->mesh.triangles.size();
  }
  double irradiance = 0;
  for (const PlacedPart& placed : snapshot.parts) {
    if (glows[placed.material] == 0) continue;
    irradiance += glows[placed.material] * area_of(placed, 1 + triangles / kMaxMeasuredTriangles) / (radius * radius);
    if (irradiance > kWellLit / 8) return true;
  }
  return false;
}

}  // namespace kiln
