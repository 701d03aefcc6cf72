#pragma once

#include <vector>

#include "core/parameter.h"
#include "job/staging/light_options.h"
#include "job/staging/scene_objects.h"
#include "job/staging/staging.h"

namespace kiln {

std::vector<const Declaration*> light_family();

// Each type of light declares only some of these.
struct JobLight : JobLightOptions {
  static JobLight from_stored(const Value& checked);

  LightType type = LightType::kPoint;
  glm::vec3 color{0};
  float intensity = 0;
  glm::dvec3 position{0};
  glm::dvec3 direction{0};
  std::optional<glm::dvec3> look_at;
  float angle = 0;
  float softness = 0;
  glm::vec2 size{0};
  float radius = 0;
  std::optional<glm::dvec3> up;
  std::optional<glm::vec3> scale;
  float aspect = 1;
  std::optional<float> blend;
  bool soft_falloff = false;
  std::optional<float> spread;
  bool solid_angle_sampling = false;
};

// The job's own lights. It adds their shaders to the table.
std::vector<PlacedLight> place_lights(const Staging& staging, MaterialTable& materials);

// Throws InputError if a light is linked to a tag that no object has.
void expect_linked_tags(const Staging& staging, std::span<const Attribute> object_attributes);

// The models at the moment when their lights are brightest: `first`, unless an animation dims or hides any.
std::shared_ptr<const Snapshot> brightest_moment(std::span<const SceneObject> objects,
                                                 std::shared_ptr<const Snapshot> first, double duration);

// What the lights of models are multiplied by: the job's "light_scale", worked out if it is "auto".
double model_light_scale(const Staging& staging, const Snapshot& snapshot);

// Whether surfaces that glow all over are strong enough to light the scene, and are not just its trimmings.
bool is_lit_by_its_surfaces(const Snapshot& snapshot, std::span<const Value> materials);

// Whether a checked material gives off any light.
bool emits(const Value& material);

}  // namespace kiln
