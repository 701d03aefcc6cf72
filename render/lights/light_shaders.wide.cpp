#include "render/lights/light_shaders.h"

#include <tbb/parallel_for.h>

#include <cfloat>
#include <glm/gtx/component_wise.hpp>

#include "render/lights/scene_lights.h"
#include "shaders/sky/sky_sun.h"

namespace kiln::KILN_ISA {

KILN_RECORD(LightShader, origin, material, x_axis, u_scale, y_axis, v_scale, z_axis, layout, sphere_radius, unused);

namespace {

constexpr Size kBakeSize{1024, 512};

// Answers a graph's questions about a point on a light, or in the sky.
class LightPoint final : public PointQueries {
 public:
  LightPoint(const Viewer* viewer, const Transform& to_world, const Vec2& uv)
      : viewer_(viewer), to_world_(to_world), uv_(uv) {}

  AttributeSample attribute(int32_t id, const Vec2& /*weights*/) const override {
    if (id != attribute_id(kUvAttribute)) return {};
    return {{uv_.x, uv_.y, 0.0F}, 1.0F, Mask::every(true)};
  }
  Transform object_to_world() const override { return to_world_; }
  Transform camera_to_world() const override { return camera_transform(viewer_); }
  Vec2 to_window(const Vec3& position) const override { return window_place(viewer_, position); }

  // As in Cycles, the light counts as one more bounce.
  Color emission(const Material& material, ShadingPoint point) const {
    point.face_normal = point.normal;
    point.weights = {uv_.y, 1.0F - uv_.x - uv_.y};
    point.ray.depth += 1;
    point.queries = this;
    const Vec2 from_top{uv_.x, 1.0F - uv_.y};
    return material.emission({to_y_up(point.position), from_top, from_top, Color(1.0F), 1.0F, &point});
  }

 private:
  const Viewer* viewer_;
  Transform to_world_;
  Vec2 uv_;
};

glm::vec3 sum_of_lanes(const Color& color) { return {lane_sum(color.x), lane_sum(color.y), lane_sum(color.z)}; }

glm::vec3 first_lane(const Vec3& v) { return {v.x.lanes()[0], v.y.lanes()[0], v.z.lanes()[0]}; }

bool has_panorama(const Value& graph) {
  return graph["type"] == "environment_texture" || std::ranges::any_of(graph.entries(), [](const Value::Entry& entry) {
           return entry.second.is_object() && has_panorama(entry.second);
         });
}

// The sky just beside the disc stands for what is behind it.
Vec3 clear_of_sun(const Vec3& direction, const Vec3& towards_sun, float radius) {
  const Vec3 beside = Frame::around(towards_sun).to_world({std::sin(radius), 0.0F, std::cos(radius)});
  return select(length(direction - towards_sun) < 2 * std::sin(radius / 2), beside, direction);
}

bool differs_by_ray(const Material& material) {
  const auto seen_by = [&](int32_t kinds) {
    return first_lane(shade_sky(material, {0.0F, 1.0F, 0.0F}, Mask::every(true), {.ray = {.kinds = kinds}}));
  };
  const std::array<int32_t, 3> kinds{kDiffuseRay | kReflectionRay, kGlossyRay | kReflectionRay, kTransmissionRay};
  return std::ranges::any_of(kinds, [&](int32_t kind) { return seen_by(kind) != seen_by(0); });
}

}  // namespace

Color shade_lights(const Materials& materials, const LightShader* shaders, Int index, const Ray& ray, Float distance,
                   Mask lanes, const LightPath& path) {
  const Lanes<LightShader> light = gather_records(shaders, index);
  const Transform to_world{to_z_up(light.x_axis), to_z_up(light.y_axis), to_z_up(light.z_axis), to_z_up(light.origin)};
  const Mask flat = light.layout == LightShader::kFlat;
  const Mask distant = light.layout == LightShader::kDistant;
  const Mask all_round = light.layout == LightShader::kAllRound;

  ShadingPoint point{.lanes = lanes, .view = to_z_up(-ray.direction), .ray = path.ray};
  point.position = select(distant, point.view, to_z_up(fma(ray.direction, distance, ray.origin)));
  const Vec3 offset = point.position - to_world.origin;
  point.normal =
      select(flat, normalize(-to_world.z), select(light.sphere_radius > 0.0F, normalize(offset), point.view));
  point.ray.kinds = 0;
  point.ray.length = select(distant, FLT_MAX, distance);

  const Vec3 local = to_world.inverse().direction(select(flat, offset, select(all_round, point.normal, point.view)));
  const Float depth = select(flat, 1.0F, select(distant, -length(local), max(-local.z, 1e-15F)));
  Vec2 uv{fma(local.x / depth, light.u_scale, 0.5F), fma(local.y / depth, light.v_scale, 0.5F)};
  if (any(lanes & all_round)) {
    const Vec2 place = map_place({local.y, -local.z, -local.x});
    uv = {select(all_round, place.x, uv.x), select(all_round, place.y, uv.y)};
  }

  const LightPoint queries(path.viewer, to_world, uv);
  Color radiance(0.0F);
  for_each_distinct(light.material, lanes, [&](int material, Mask own) {
    point.lanes = own;
    radiance = select(own, queries.emission(*materials[material], point), radiance);
  });
  return radiance;
}

Color shade_sky(const Material& material, const Vec3& direction, Mask lanes, const LightPath& path) {
  const Vec3 away = to_z_up(direction);
  ShadingPoint point{.lanes = lanes, .position = away, .normal = -away, .view = -away, .ray = path.ray};
  point.ray.length = FLT_MAX;
  return LightPoint(path.viewer, {}, {0.0F, 0.0F}).emission(material, point);
}

std::optional<glm::vec3> constant_emission(const Material& material) {
  if (!material.emits()) return glm::vec3(0);
  if (material.emission_varies()) return std::nullopt;
  return first_lane(shade_sky(material, {0.0F, 1.0F, 0.0F}, Mask::every(true), {}));
}

LightShader shader_for(const Light& light) {
  const glm::mat3 axes = axes_of(light);
  LightShader shader{.origin = light.position,
                     .material = static_cast<int32_t>(*light.options.material),
                     .x_axis = axes[0],
                     .y_axis = axes[1],
                     .z_axis = axes[2],
                     .layout = LightShader::kAllRound,
                     .sphere_radius = light.soft_falloff ? 0 : light.radius};
  // A picture just covers the cone, the disc or the rectangle.
  if (light.type == LightType::kSpot || light.type == LightType::kSun) {
    const bool is_spot = light.type == LightType::kSpot;
    shader.layout = is_spot ? LightShader::kCone : LightShader::kDistant;
    const float reach = is_spot ? std::tan(light.angle) : 2 * std::sin(light.angle / 2);
    shader.u_scale = shader.v_scale = reach > 1e-6F ? 0.5F / reach : 0;
  } else if (light.type != LightType::kPoint) {
    shader.layout = LightShader::kFlat;
    shader.u_scale = 0.5F * glm::length(axes[0]) / glm::length(light.half_width);
    shader.v_scale = 0.5F * glm::length(axes[1]) / glm::length(light.half_height);
  }
  return shader;
}

glm::vec3 mean_emission(const Materials& materials, const Light& light, const EnvironmentMap& environment) {
  constexpr int kProbes = 128;
  constexpr float kDistance = 3;
  const LightShader shader = shader_for(light);
  float angle = shader.layout == LightShader::kFlat ? kPi / 2 : light.angle;
  if (shader.layout == LightShader::kAllRound) angle = kPi;
  const float cap = 2 * std::sin(angle / 2) * std::sin(angle / 2);
  const Mask every = Mask::every(true);
  const LightPath path{.ray = {}};
  Color sum(0.0F);
  for (int first = 0; first < kProbes; first += kLanes) {
    const Float step = Float::lane_index() + (static_cast<float>(first) + 0.5F);
    const Vec2 disc = sample_disc({step / kProbes, fract(step * std::numbers::phi_v<float>)});
    const Vec3 away = Frame::around(light.direction).to_world(cap_direction(disc, cap));
    const Vec2 at =
        sample_disc({fract(step * std::numbers::sqrt2_v<float>), fract(step * std::numbers::sqrt3_v<float>)});
    const Vec3 start = fma(Vec3(light.half_width), at.x, fma(Vec3(light.half_height), at.y, light.position));
    sum += light.of_environment
               ? shade_sky(*materials[shader.material], environment.turned(-away), every, path)
               : shade_lights(materials, &shader, 0, {fma(away, kDistance + shader.sphere_radius, start), -away},
                              kDistance, every, path);
  }
  const glm::vec3 mean = sum_of_lanes(sum) / float{kProbes};
  const float most = glm::compMax(mean);
  return most > 1e-12F && std::isfinite(mean.x + mean.y + mean.z) ? glm::max(mean, most * 1e-3F) : glm::vec3(1);
}

std::optional<Light> find_sky_sun(const Scene& scene) {
  const Environment& environment = scene.environment;
  const std::optional<SkySun> sun = find_sun(scene.materials[*environment.options.material]);
  if (!sun) return std::nullopt;
  const EnvironmentMap turned_back({.rotation = -environment.rotation}, std::nullopt);
  // A little wider, so that rounding leaves none of the disc outside it.
  const float angle = std::min(sun->radius * 1.005F, kPi / 2);
  return Light{.type = LightType::kSun,
               .emission = environment.color * (kPi * std::sin(angle) * std::sin(angle)),
               .direction = -first_lane(turned_back.turned(to_y_up(sun->direction))),
               .angle = angle,
               .of_environment = true,
               .options = environment.options};
}

std::optional<Bitmap> bake_sky(const Material& material, const Value& graph, const EnvironmentMap& environment,
                               const std::optional<Light>& sun) {
  // A photograph's sun may be a single texel of a map that is four to eight times as wide.
  const int taps = has_panorama(graph) ? 4 : 1;
  const float step = 1 / static_cast<float>(taps);
  std::string blob = Bitmap::allocate(kBakeSize, TexelFormat::kRgbaFloat);
  const std::span texels(static_cast<glm::vec4*>(Bitmap::texels_of(blob)), kBakeSize.area());
  tbb::parallel_for(0, kBakeSize.height, [&](int y) {
    for (int x = 0; x < kBakeSize.width; x += kLanes) {
      Color sum(0.0F);
      for (int row = y * taps; row < (y + 1) * taps; ++row) {
        const float level = std::cos((static_cast<float>(row) + 0.5F) * step * (kPi / kBakeSize.height));
        for (int column = x * taps; column < (x + 1) * taps; ++column) {
          const Float across = Float::lane_index() + (static_cast<float>(column) + 0.5F) * step;
          Vec3 direction = map_direction(across / kBakeSize.width, level);
          if (sun) direction = clear_of_sun(direction, environment.turned(-Vec3(sun->direction)), sun->angle);
          const Color radiance = shade_sky(material, direction, Mask::every(true), {.ray = {}});
          sum += select(is_finite(average(radiance)), radiance, Color(0.0F));
        }
      }
      store_records(&texels[y * kBakeSize.width + x], {sum * (step * step), 1.0F});
    }
  });
  if (std::ranges::count(texels, texels[0]) == kBakeSize.area() && differs_by_ray(material)) return std::nullopt;
  return Bitmap(std::make_shared<const std::string>(std::move(blob)));
}

}  // namespace kiln::KILN_ISA
