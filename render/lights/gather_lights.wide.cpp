#include "render/lights/gather_lights.h"

#include "render/lights/emissive_triangles.h"
#include "render/lights/environment_patches.h"
#include "render/lights/light_links.h"
#include "render/lights/light_shaders.h"
#include "render/lights/patch_distributions.h"

namespace kiln::KILN_ISA {
namespace {

// What a light's material multiplies it by, unless that varies.
std::optional<glm::vec3> constant_factor(const LightOptions& options, const Materials& materials) {
  return options.material ? constant_emission(*materials[*options.material]) : glm::vec3(1);
}

class Gatherer {
 public:
  Gatherer(const Scene& scene, const EnvironmentMap& environment, const Materials& materials)
      : scene_(scene), environment_(environment), materials_(materials), linker_(scene, lights_.tables) {}

  SceneLights gather(Geometry& geometry) && {
    LightTables& tables = lights_.tables;
    const std::vector<PatchLight> patches = add_sky();
    linker_.add_emissive_parts(geometry);
    add_emissive_triangles(geometry, materials_, tables);
    for (const Light& light : scene_.lights) add_light(light);
    linker_.finish(geometry);
    tables.has_controls |= tables.sky_controls != LightControls::kFree || !tables.controls_of_part.empty();
    cluster_lights(tables, patches);

    if (std::ranges::all_of(scene_.lights, &Light::of_environment)) {
      std::ranges::copy(derive_key_lights(patches, !lights_.keys.empty()), std::back_inserter(lights_.keys));
    }
    return std::move(lights_);
  }

 private:
  std::vector<PatchLight> add_patches(const std::optional<Bitmap>& map) {
    const Environment sky{.color = environment_.color(), .rotation = scene_.environment.rotation};
    std::vector<PatchLight> patches = add_environment_patches(sky, map, lights_.tables);
    lights_.tables.patch_distributions = fit_patch_distributions({sky, map}, lights_.tables.patches);
    return patches;
  }

  std::vector<PatchLight> add_sky() {
    LightTables& tables = lights_.tables;
    const LightOptions& options = scene_.environment.options;
    LightControls controls = linker_.controls_for(options, true);
    if (constant_factor(options, materials_)) {
      // Cycles does not sample an even sky, and so never stops.
      if (!environment_.map()) controls.max_bounces = INT32_MAX;
      tables.sky_controls = linker_.add(controls);
      return add_patches(environment_.map());
    }
    controls.shader = LightControls::kSkyShader;
    tables.sky_controls = linker_.add(controls);
    tables.sky_material = static_cast<int>(*options.material);
    const std::optional<Light> sun = find_sky_sun(scene_);
    if (sun) {
      tables.sky_sun = static_cast<int>(tables.suns.size());
      add_light(*sun);
    }
    const std::optional<Bitmap> baked =
        bake_sky(*materials_[tables.sky_material], scene_.materials[tables.sky_material], environment_, sun);
    if (!baked) return {};
    const std::vector<PatchLight> patches = add_patches(baked);
    glm::vec3 total(0);
    for (const PatchLight& patch : patches) total += patch.irradiance;
    lights_.sky_mean = total / (4 * kPi * glm::max(environment_.color(), 1e-20F));
    return patches;
  }

  void add_light(Light light) {
    LightTables& tables = lights_.tables;
    const bool is_sun = light.type == LightType::kSun;
    LightControls controls = linker_.controls_for(light.options, is_sun);
    if (const std::optional<glm::vec3> factor = constant_factor(light.options, materials_)) {
      light.emission *= *factor;
    } else {
      const glm::vec3 mean = mean_emission(materials_, light, environment_);
      light.emission *= mean;
      controls.shader_scale = 1.0F / mean;
      const bool is_of_sky = light.of_environment && tables.sky_material >= 0;
      controls.shader = is_of_sky ? LightControls::kSkyShader : static_cast<int32_t>(tables.shaders.size());
      if (!is_of_sky) tables.shaders.push_back(shader_for(light));
    }
    const int32_t index = linker_.add(controls);
    tables.has_controls |= index != (is_sun ? LightControls::kFree : LightControls::kUnseen);
    lights_.keys.push_back(add_scene_light(light, index, tables));
    if (light.of_environment) lights_.sky_suns.push_back(light);
  }

  const Scene& scene_;
  const EnvironmentMap& environment_;
  const Materials& materials_;
  SceneLights lights_;
  LightLinker linker_;
};

}  // namespace

EnvironmentMap load_environment(const Environment& environment, const Materials& materials, BlobSource& blobs) {
  Environment tinted = environment;
  tinted.color *= constant_factor(environment.options, materials).value_or(glm::vec3(1));
  if (!environment.map) return {tinted, std::nullopt};
  return {tinted, float_bitmap(blobs.get(*environment.map))};
}

SceneLights gather_lights(const Scene& scene, const EnvironmentMap& environment, const Materials& materials,
                          Geometry& geometry) {
  return Gatherer(scene, environment, materials).gather(geometry);
}

}  // namespace kiln::KILN_ISA
