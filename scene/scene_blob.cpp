#include "scene/scene_blob.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <glm/geometric.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <glm/mat2x3.hpp>

#include "core/check.h"
#include "core/error.h"
#include "core/ray_kind.h"
#include "proto/scene.pb.h"
#include "scene/finite.h"
#include "scene/motion.h"
#include "shaders/families.h"

namespace kiln {
namespace {

using StoredFloats = google::protobuf::RepeatedField<float>;

constexpr uint32_t kSceneVersion = 1;
constexpr size_t kTransformFloats = 12;
constexpr uint32_t kHoldoutFlag = 256;
constexpr uint32_t kShadowCatcherFlag = 512;

void expect(bool holds) {
  if (!holds) throw Error("a scene is damaged, or from a newer Kiln");
}

template <class Numbers>
void store(const Numbers& numbers, StoredFloats* stored) {
  const std::span<const float> floats = floats_of(numbers);
  stored->Add(floats.begin(), floats.end());
}

template <class Numbers>
Numbers load(std::span<const float> stored) {
  Numbers numbers{};
  expect(stored.size_bytes() == sizeof numbers);
  std::ranges::copy(stored, glm::value_ptr(numbers));
  expect(all_finite(numbers));
  return numbers;
}

std::span<const float> span_of(const StoredFloats& stored) {
  return {stored.data(), static_cast<size_t>(stored.size())};
}

glm::vec3 load_vector(const StoredFloats& stored) { return load<glm::vec3>(span_of(stored)); }

float not_negative(float number) {
  expect(all_finite(number) && number >= 0);
  return number;
}

glm::vec3 load_color(const StoredFloats& stored) {
  const glm::vec3 color = load_vector(stored);
  return {not_negative(color.r), not_negative(color.g), not_negative(color.b)};
}

void store_options(const LightOptions& options, v1::SceneLightOptions& stored) {
  if (options.material) stored.set_material(*options.material);
  if (options.visible_to_camera) stored.set_visible_to_camera(*options.visible_to_camera);
  stored.set_hidden_from(options.hidden_from);
  stored.set_casts_no_shadows(!options.casts_shadows);
  stored.set_uses_no_mis(!options.uses_mis);
  if (options.max_bounces) stored.set_max_bounces(*options.max_bounces);
  stored.set_receivers(options.receivers);
  stored.set_blockers(options.blockers);
}

LightOptions load_options(const v1::SceneLightOptions& stored, int materials) {
  expect((stored.hidden_from() & ~kVisibilityKinds) == 0 && stored.max_bounces() >= 0 &&
         (!stored.has_material() || std::cmp_less(stored.material(), materials)));
  LightOptions options{.hidden_from = static_cast<uint8_t>(stored.hidden_from()),
                       .casts_shadows = !stored.casts_no_shadows(),
                       .uses_mis = !stored.uses_no_mis(),
                       .receivers = stored.receivers(),
                       .blockers = stored.blockers()};
  if (stored.has_material()) options.material = stored.material();
  if (stored.has_visible_to_camera()) options.visible_to_camera = stored.visible_to_camera();
  if (stored.has_max_bounces()) options.max_bounces = stored.max_bounces();
  return options;
}

void store_light(const Light& light, v1::SceneLight& stored) {
  stored.set_type(static_cast<uint32_t>(light.type));
  store(light.emission, stored.mutable_emission());
  store(light.position, stored.mutable_position());
  store(light.direction, stored.mutable_direction());
  store(light.half_width, stored.mutable_half_width());
  store(light.half_height, stored.mutable_half_height());
  stored.set_angle(light.angle);
  stored.set_inner_angle(light.inner_angle);
  stored.set_of_environment(light.of_environment);
  stored.set_range(light.range);
  stored.set_smooth_edge(light.smooth_edge);
  stored.set_radius(light.radius);
  stored.set_soft_falloff(light.soft_falloff);
  if (light.spread) stored.set_spread(*light.spread);
  stored.set_sampled_by_solid_angle(light.sampled_by_solid_angle);
  if (light.axes) store(*light.axes, stored.mutable_axes());
  if (light.options != LightOptions()) store_options(light.options, *stored.mutable_options());
}

Light load_light(const v1::SceneLight& stored, int materials) {
  expect(stored.type() <= static_cast<uint32_t>(LightType::kDisc));
  Light light{.type = static_cast<LightType>(stored.type()),
              .emission = load_vector(stored.emission()),
              .position = load_vector(stored.position()),
              .direction = load_vector(stored.direction()),
              .half_width = load_vector(stored.half_width()),
              .half_height = load_vector(stored.half_height()),
              .angle = not_negative(stored.angle()),
              .inner_angle = not_negative(stored.inner_angle()),
              .of_environment = stored.of_environment(),
              .range = not_negative(stored.range()),
              .smooth_edge = stored.smooth_edge(),
              .radius = not_negative(stored.radius()),
              .soft_falloff = stored.soft_falloff(),
              .sampled_by_solid_angle = stored.sampled_by_solid_angle(),
              .options = load_options(stored.options(), materials)};
  if (stored.has_spread()) light.spread = not_negative(stored.spread());
  if (!stored.axes().empty()) light.axes = load<glm::mat3>(span_of(stored.axes()));
  expect(!light.axes || std::isnormal(glm::determinant(*light.axes)));
  expect(std::abs(glm::length(light.direction) - 1) < 1e-3F);
  return light;
}

// The steps of one thing's motion.
template <class Step>
std::vector<Step> load_steps(std::span<const float> stored) {
  std::vector<Step> steps(stored.size() / scalars_in<Step>());
  expect(stored.size() % scalars_in<Step>() == 0 && steps.size() != 1 && steps.size() <= kMostMotionSteps);
  std::ranges::copy(stored, reinterpret_cast<float*>(steps.data()));
  expect(all_finite(steps));
  return steps;
}

void store_camera(const Camera& camera, v1::SceneCamera& stored) {
  store(camera.transform, stored.mutable_transform());
  stored.set_orthographic(camera.orthographic);
  stored.set_half_height(camera.half_height);
  stored.set_aperture_radius(camera.aperture_radius);
  stored.set_focus_distance(camera.focus_distance);
  stored.set_blades(camera.blades);
  stored.set_blade_rotation(camera.blade_rotation);
  if (camera.aperture_ratio != 1) stored.set_aperture_ratio(camera.aperture_ratio);
  if (camera.stretch != glm::vec2(1)) store(camera.stretch, stored.mutable_stretch());
  if (camera.shift != glm::vec2(0)) store(camera.shift, stored.mutable_shift());
  stored.set_near(camera.near);
  if (camera.far) stored.set_far(*camera.far);
  stored.set_projection(static_cast<uint32_t>(camera.projection));
  stored.set_widest_angle(camera.widest_angle);
  if (camera.projection == Projection::kPolynomial) store(camera.polynomial, stored.mutable_polynomial());
  store(camera.motion, stored.mutable_motion());
  store(camera.shutter.quantiles, stored.mutable_shutter_quantiles());
  if (camera.shutter.row_exposure != 1) stored.set_row_exposure(camera.shutter.row_exposure);
}

Camera load_camera(const v1::SceneCamera& stored) {
  expect(stored.half_height() > 0 && stored.focus_distance() > 0 && stored.blades() <= kMostBlades &&
         all_finite(stored.blade_rotation()) && stored.projection() <= static_cast<uint32_t>(Projection::kPolynomial));
  Camera camera{.transform = load<glm::mat4x3>(span_of(stored.transform())),
                .orthographic = stored.orthographic(),
                .half_height = not_negative(stored.half_height()),
                .aperture_radius = not_negative(stored.aperture_radius()),
                .focus_distance = not_negative(stored.focus_distance()),
                .blades = static_cast<int>(stored.blades()),
                .blade_rotation = stored.blade_rotation(),
                .near = not_negative(stored.near()),
                .projection = static_cast<Projection>(stored.projection()),
                .widest_angle = not_negative(stored.widest_angle())};
  if (stored.has_aperture_ratio()) camera.aperture_ratio = not_negative(stored.aperture_ratio());
  if (!stored.stretch().empty()) camera.stretch = load<glm::vec2>(span_of(stored.stretch()));
  if (!stored.shift().empty()) camera.shift = load<glm::vec2>(span_of(stored.shift()));
  if (stored.has_far()) camera.far = not_negative(stored.far());
  expect(std::cmp_less_equal(stored.polynomial_size(), camera.polynomial.size()));
  std::ranges::copy(stored.polynomial(), camera.polynomial.begin());
  expect(all_finite(camera.polynomial) && camera.aperture_ratio > 0);
  camera.motion = load_steps<CameraStep>(span_of(stored.motion()));
  camera.shutter = {{stored.shutter_quantiles().begin(), stored.shutter_quantiles().end()},
                    stored.has_row_exposure() ? not_negative(stored.row_exposure()) : 1};
  expect(all_finite(camera.shutter.quantiles) && camera.shutter.row_exposure <= 1);
  return camera;
}

void store_dicing(const Scene& scene, v1::StoredScene& stored) {
  for (const Subdivision& subdivision : scene.subdivisions) {
    v1::SceneSubdivision& added = *stored.add_subdivisions();
    added.set_edge_length(subdivision.edge_length);
    added.set_in_pixels(subdivision.in_pixels);
    added.set_levels(subdivision.levels);
    added.set_smooth(subdivision.smooth);
  }
  if (!scene.subdivisions.empty()) {
    for (const Instance& instance : scene.instances) stored.add_instance_subdivisions(instance.subdivision);
  }
  if (!scene.dicing) return;
  v1::SceneDicing& dicing = *stored.mutable_dicing();
  store_camera(scene.dicing->camera, *dicing.mutable_camera());
  dicing.set_width(scene.dicing->frame.width);
  dicing.set_height(scene.dicing->frame.height);
  dicing.set_rate(scene.dicing->rate);
  dicing.set_offscreen_scale(scene.dicing->offscreen_scale);
  dicing.set_max_triangles(scene.dicing->max_triangles);
}

void load_dicing(const v1::StoredScene& stored, Scene& scene) {
  for (const v1::SceneSubdivision& one : stored.subdivisions()) {
    expect(one.levels() <= kMostSubdivisionLevels);
    scene.subdivisions.push_back(
        {not_negative(one.edge_length()), one.in_pixels(), static_cast<int>(one.levels()), one.smooth()});
  }
  expect(stored.instance_subdivisions_size() == (scene.subdivisions.empty() ? 0 : stored.instance_meshes_size()));
  for (int i = 0; const int32_t subdivision : stored.instance_subdivisions()) {
    expect(subdivision >= -1 && subdivision < stored.subdivisions_size());
    scene.instances[i++].subdivision = subdivision;
  }
  if (!stored.has_dicing()) return;
  const v1::SceneDicing& dicing = stored.dicing();
  expect(dicing.width() > 0 && dicing.height() > 0 && dicing.rate() > 0 && dicing.offscreen_scale() >= 1 &&
         dicing.max_triangles() <= kMostDicedTriangles);
  scene.dicing = {load_camera(dicing.camera()),
                  {dicing.width(), dicing.height()},
                  not_negative(dicing.rate()),
                  not_negative(dicing.offscreen_scale()),
                  dicing.max_triangles()};
}

void store_grids(const Scene& scene, v1::StoredScene& stored) {
  if (scene.grids.empty()) return;
  for (const GridSet& set : scene.grids) {
    v1::SceneGridSet& added = *stored.add_grids();
    for (const auto& [name, blob] : set.grids) {
      added.add_names(name);
      added.add_blobs(std::string(blob.bytes()));
    }
    added.set_interpolation(static_cast<uint32_t>(set.interpolation));
  }
  for (const Instance& instance : scene.instances) stored.add_instance_grids(instance.grids);
}

void load_grids(const v1::StoredScene& stored, Scene& scene) {
  for (const v1::SceneGridSet& one : stored.grids()) {
    expect(one.names_size() == one.blobs_size() &&
           one.interpolation() <= static_cast<uint32_t>(GridSet::Interpolation::kNearest));
    GridSet& set = scene.grids.emplace_back();
    for (int i = 0; i < one.names_size(); ++i) set.grids.push_back({one.names(i), Hash::from_bytes(one.blobs(i))});
    set.interpolation = static_cast<GridSet::Interpolation>(one.interpolation());
  }
  expect(stored.instance_grids_size() == (scene.grids.empty() ? 0 : stored.instance_meshes_size()));
  for (int i = 0; const int32_t grids : stored.instance_grids()) {
    expect(grids >= -1 && grids < stored.grids_size());
    scene.instances[i++].grids = grids;
  }
}

using AirNumbers = std::array<float, sizeof(AerialPerspective) / sizeof(float)>;

AerialPerspective load_air(const StoredFloats& stored) {
  AirNumbers numbers{};
  expect(std::cmp_equal(stored.size(), numbers.size()));
  std::ranges::copy(stored, numbers.begin());
  const auto air = std::bit_cast<AerialPerspective>(numbers);
  expect(all_finite(numbers) && air.molecules.scale_height > 0 && air.aerosols.scale_height > 0 &&
         std::abs(air.aerosol_asymmetry) < 1 && std::abs(glm::length(air.to_sun) - 1) < 1e-3F);
  return air;
}

void store_environment(const Environment& environment, v1::SceneEnvironment& stored) {
  if (environment.map) stored.set_map(std::string(environment.map->bytes()));
  store(environment.color, stored.mutable_color());
  stored.set_rotation(environment.rotation);
  if (environment.air) store(std::bit_cast<AirNumbers>(*environment.air), stored.mutable_air());
  if (environment.backdrop) store(*environment.backdrop, stored.mutable_backdrop());
  if (environment.options != LightOptions()) store_options(environment.options, *stored.mutable_options());
  for (const WorldVolume& volume : environment.volumes) {
    v1::SceneWorldVolume& added = *stored.add_volumes();
    added.set_material(volume.material);
    added.set_scale_height(volume.scale_height);
    added.set_base_height(volume.base_height);
  }
}

Environment load_environment(const v1::SceneEnvironment& stored, int materials) {
  expect(all_finite(stored.rotation()));
  Environment environment{.color = load_color(stored.color()),
                          .rotation = stored.rotation(),
                          .options = load_options(stored.options(), materials)};
  if (!stored.map().empty()) environment.map = Hash::from_bytes(stored.map());
  if (!stored.air().empty()) environment.air = load_air(stored.air());
  if (!stored.backdrop().empty()) environment.backdrop = load_color(stored.backdrop());
  for (const v1::SceneWorldVolume& volume : stored.volumes()) {
    expect(std::cmp_less(volume.material(), materials) && all_finite(volume.base_height()));
    environment.volumes.push_back({volume.material(), not_negative(volume.scale_height()), volume.base_height()});
  }
  return environment;
}

std::vector<Instance> load_instances(const v1::StoredScene& stored) {
  const int count = stored.instance_meshes_size();
  const std::span<const float> transforms = span_of(stored.instance_transforms());
  expect(stored.instance_materials_size() == count && transforms.size() == count * kTransformFloats);
  std::vector<Instance> instances(count);
  for (int i = 0; i < count; ++i) {
    instances[i] = {.mesh = stored.instance_meshes(i),
                    .material = stored.instance_materials(i),
                    .transform = load<glm::mat4x3>(transforms.subspan(i * kTransformFloats, kTransformFloats))};
    expect(std::cmp_less(instances[i].mesh, stored.meshes_size()) &&
           std::cmp_less(instances[i].material, stored.materials_size()));
  }
  for (const uint32_t index : stored.camera_only_instances()) {
    expect(index < instances.size());
    instances[index].camera_only = true;
  }
  expect(stored.instance_flags().empty() || stored.instance_flags_size() == count);
  for (int i = 0; const uint32_t flags : stored.instance_flags()) {
    expect((flags & ~(kVisibilityKinds | kHoldoutFlag | kShadowCatcherFlag)) == 0);
    Instance& instance = instances[i++];
    instance.hidden_from = flags & kVisibilityKinds;
    instance.holdout = (flags & kHoldoutFlag) != 0;
    instance.shadow_catcher = (flags & kShadowCatcherFlag) != 0;
  }
  expect(stored.instance_objects().empty() || stored.instance_objects_size() == count);
  for (int i = 0; const int32_t object : stored.instance_objects()) {
    expect(object >= -1);
    instances[i++].object = object;
  }
  expect(stored.instance_motion_steps().empty() || stored.instance_motion_steps_size() == count);
  std::span<const float> steps = span_of(stored.motion_transforms());
  for (int i = 0; const size_t length : stored.instance_motion_steps()) {
    expect(length * kTransformFloats <= steps.size());
    instances[i++].motion = load_steps<glm::mat4x3>(steps.first(length * kTransformFloats));
    steps = steps.subspan(length * kTransformFloats);
  }
  return instances;
}

void store_instances(std::span<const Instance> instances, v1::StoredScene& stored) {
  const auto flags_of = [](const Instance& instance) {
    return instance.hidden_from | (instance.holdout ? kHoldoutFlag : 0) |
           (instance.shadow_catcher ? kShadowCatcherFlag : 0);
  };
  const bool has_flags = std::ranges::any_of(instances, [&](const Instance& one) { return flags_of(one) != 0; });
  const bool has_objects = std::ranges::any_of(instances, [](const Instance& one) { return one.object >= 0; });
  const bool has_motion = std::ranges::any_of(instances, [](const Instance& one) { return !one.motion.empty(); });
  for (const Instance& instance : instances) {
    if (instance.camera_only) stored.add_camera_only_instances(stored.instance_meshes_size());
    stored.add_instance_meshes(instance.mesh);
    stored.add_instance_materials(instance.material);
    store(instance.transform, stored.mutable_instance_transforms());
    if (has_flags) stored.add_instance_flags(flags_of(instance));
    if (has_objects) stored.add_instance_objects(instance.object);
    if (!has_motion) continue;
    stored.add_instance_motion_steps(instance.motion.size());
    store(instance.motion, stored.mutable_motion_transforms());
  }
}

Attribute load_object_attribute(const v1::SceneAttribute& stored, std::span<const Instance> instances) {
  Attribute attribute{stored.name(), std::vector<glm::vec4>(stored.values_size() / 4)};
  expect(!attribute.values.empty() && stored.values_size() % 4 == 0);
  std::ranges::copy(stored.values(), glm::value_ptr(attribute.values[0]));
  expect(all_finite(attribute.values) && std::ranges::all_of(instances, [&](const Instance& instance) {
           return instance.object < std::ssize(attribute.values);
         }));
  return attribute;
}

void store_terrain(const TerrainObject& terrain, v1::SceneTerrain& stored) {
  stored.set_material(terrain.material);
  store(terrain.transform, stored.mutable_transform());
  store(terrain.extent, stored.mutable_extent());
  store(terrain.motion, stored.mutable_motion());
  if (!terrain.contents.is_null()) stored.set_contents(terrain.contents.dump());
}

TerrainObject load_terrain(const v1::SceneTerrain& stored, size_t materials) {
  const TerrainObject terrain{.material = stored.material(),
                              .transform = load<glm::mat4x3>(span_of(stored.transform())),
                              .extent = load<glm::vec2>(span_of(stored.extent())),
                              .motion = load_steps<glm::mat4x3>(span_of(stored.motion())),
                              .contents = stored.contents().empty() ? Value() : Value::parse(stored.contents())};
  expect(terrain.material < materials && terrain.extent.x > 0 && terrain.extent.y > 0);
  return terrain;
}

// Protobuf passes over a field that it does not know, and the scene would be rendered wrongly without it.
void refuse_unknown_fields(v1::StoredScene& stored) {
  const size_t bytes = stored.ByteSizeLong();
  stored.DiscardUnknownFields();
  if (stored.ByteSizeLong() != bytes) {
    throw InputError("the scene uses a feature of a newer Kiln; upgrade the coordinator and its workers");
  }
}

}  // namespace

std::string encode_scene(const Scene& scene) {
  v1::StoredScene stored;
  stored.set_version(kSceneVersion);
  for (const Hash& mesh : scene.meshes) stored.add_meshes(std::string(mesh.bytes()));
  store_instances(scene.instances, stored);
  for (const Attribute& attribute : scene.object_attributes) {
    v1::SceneAttribute& column = *stored.add_object_attributes();
    column.set_name(attribute.name);
    store(attribute.values, column.mutable_values());
  }
  for (const TerrainObject& terrain : scene.terrains) store_terrain(terrain, *stored.add_terrains());
  if (const auto& view = scene.grounded_view)
    store(glm::mat2x3(view->look_at, view->up), stored.mutable_grounded_view());
  for (const Value& material : scene.materials) stored.add_materials(material.dump());
  for (const Light& light : scene.lights) store_light(light, *stored.add_lights());
  store_dicing(scene, stored);
  store_grids(scene, stored);
  stored.set_still_instances(scene.still_instances);
  stored.set_shares_trees(scene.shares_trees);
  store_camera(scene.camera, *stored.mutable_camera());
  store_environment(scene.environment, *stored.mutable_environment());
  return stored.SerializeAsString();
}

Scene decode_scene(std::string_view blob) {
  v1::StoredScene stored;
  expect(blob.size() <= INT_MAX && stored.ParseFromArray(blob.data(), static_cast<int>(blob.size())) &&
         stored.version() == kSceneVersion);
  refuse_unknown_fields(stored);
  Scene scene{.instances = load_instances(stored),
              .camera = load_camera(stored.camera()),
              .environment = load_environment(stored.environment(), stored.materials_size())};
  load_dicing(stored, scene);
  load_grids(stored, scene);
  expect(stored.still_instances() <= scene.instances.size());
  scene.still_instances = stored.still_instances();
  scene.shares_trees = stored.shares_trees();
  for (const std::string& mesh : stored.meshes()) scene.meshes.push_back(Hash::from_bytes(mesh));
  for (const v1::SceneAttribute& attribute : stored.object_attributes()) {
    scene.object_attributes.push_back(load_object_attribute(attribute, scene.instances));
  }
  for (const std::string& material : stored.materials()) {
    scene.materials.push_back(check_variant(material_family, Value::parse(material)));
  }
  for (const v1::SceneTerrain& terrain : stored.terrains()) {
    scene.terrains.push_back(load_terrain(terrain, scene.materials.size()));
  }
  if (!stored.grounded_view().empty()) {
    const auto view = load<glm::mat2x3>(span_of(stored.grounded_view()));
    scene.grounded_view = {view[0], view[1]};
  }
  for (const v1::SceneLight& light : stored.lights()) {
    scene.lights.push_back(load_light(light, stored.materials_size()));
  }
  return scene;
}

}  // namespace kiln
