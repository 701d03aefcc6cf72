#include "job/staging/scene_builder.h"

#include <algorithm>
#include <bit>
#include <glm/ext/matrix_transform.hpp>

#include "job/declarations.h"
#include "job/staging/direction.h"
#include "job/staging/landscape.h"
#include "job/staging/lights.h"
#include "job/staging/outline_shells.h"
#include "job/staging/studio.h"
#include "scene/frames.h"
#include "scene/motion.h"
#include "scene/options.h"

namespace kiln {
namespace {

// A model's file leaves out the world that it was lit in, and without one its shadows and its metal are black.
constexpr float kFillStrength = 0.4F;
// Between the floor and the subject, in the subject's radii, so that a flat underside does not lie in the floor.
constexpr double kFloorGap = 0.001;
// Of the picture.
constexpr double kShadowMargin = 0.15;
// The frames of an animation at which an interior is looked at.
constexpr int kInteriorMoments = 24;
// The least for a whole turn while the shutter is open.
constexpr double kTurntableSegments = 100;

// A turntable loops, so there a model holds its first pose unless the job names an animation.
bool plays_animation(const CheckedRenderJob& job) {
  const auto names_one = [](const ModelChoices& model) { return model.animation.has_value(); };
  if (!job.turntable) return job.frames || job.shutter > 0;
  return names_one(job) || std::ranges::any_of(job.objects, names_one);
}

}  // namespace

SceneBuilder::SceneBuilder(const Staging& staging, std::span<const SceneObject> objects, MaterialTable& materials)
    : staging_(staging),
      objects_(objects),
      duration_(plays_animation(staging.job) ? duration_of(objects) : 0),
      first_(std::make_shared<Snapshot>(snapshot_of(objects, 0))),
      brightest_(brightest_moment(objects, first_, duration_)),
      camera_(staging, staging.job.camera, "camera", *first_, [this]() -> const Subject& { return subject(); }),
      lights_(place_lights(staging, materials)),
      environment_options_(staging.job.environment ? staging.job.environment->options(materials) : LightOptions()),
      model_light_scale_(static_cast<float>(model_light_scale(staging, *brightest_))),
      studio_strength_(studio_strength(materials)),
      outline_shells_(find_outline_shells(*first_, materials.materials())) {
  if (staging.job.subdivision && staging.job.subdivision->camera) {
    dicing_camera_.emplace(staging, staging.job.subdivision->camera, "subdivision.camera", *first_,
                           [this]() -> const Subject& { return subject(); });
  }
  if (staging.job.turntable) subject();
  if (wants_floor()) lay_floor(materials);
  // A .blend's shader graphs may read positions, so it stays where it is.
  if (objects.empty() || !objects[0].exported) {
    if (const Bounds bounds = rough_bounds(*first_); bounds.is_remote()) origin_ = bounds.centre();
  }
  light_interior(materials);
}

const Subject& SceneBuilder::subject() {
  if (!subject_) subject_.emplace(objects_, *first_, duration_, staging_.job.turntable.has_value());
  return *subject_;
}

float SceneBuilder::studio_strength(const MaterialTable& materials) const {
  const CheckedRenderJob& job = staging_.job;
  if (job.environment) return job.environment->has_own_light() ? 0 : 1;
  const auto glows = [](const Value::Entry& entry) { return emits(entry.second); };
  if (!lights_.empty() || std::ranges::any_of(job.materials.entries(), glows)) return 0;
  const bool has_lights = !brightest_->lights.empty() && model_light_scale_ > 0;
  if (!has_lights && !is_lit_by_its_surfaces(*first_, materials.materials())) return 1;
  return job.is_bare_model && (has_lights || camera_.is_framed()) ? kFillStrength : 0;
}

bool SceneBuilder::wants_floor() const {
  const CheckedRenderJob& job = staging_.job;
  if (job.floor) return job.floor->is_laid;
  return studio_strength_ > 0 && job.scene && job.objects.empty() && !camera_.is_placed_by_job() &&
         !job.options.transparent && (!job.environment || !job.environment->backdrop) &&
         camera_.at(1, *first_).position.y > rough_bounds(*first_).low.y;
}

void SceneBuilder::lay_floor(MaterialTable& materials) {
  const Bounds& bounds = subject().bounds();
  const glm::dvec3 centre(bounds.centre().x, bounds.low.y - kFloorGap * bounds.radius(), bounds.centre().z);
  const bool only_shadow = staging_.job.floor && staging_.job.floor->only_shadow;
  // A framed cut-out may be laid anywhere on a plate, where the edge of its frame must not show.
  const double margin = staging_.job.has_shadow_in_alpha() && camera_.is_framed() ? kShadowMargin : 0;
  const Value catcher = Value::object({{"type", "shadow_catcher"}, {"margin", margin}});
  floor_part_ = studio_floor();
  floor_ = {.part = &floor_part_,
            .transform = glm::dmat4x3(NodePose{.translation = centre, .scale = glm::dvec3(bounds.radius())}.matrix()),
            .material = materials.add(only_shadow ? check_variant(material_family, catcher) : studio_floor_material())};
}

void SceneBuilder::light_interior(const MaterialTable& materials) {
  const bool has_lights = !lights_.empty() || (!brightest_->lights.empty() && model_light_scale_ > 0);
  if (studio_strength_ < 1 || has_lights || is_outdoors()) return;
  const Size picture = size();
  InteriorLighting lighting(materials.materials(), &floor_part_, static_cast<double>(picture.width) / picture.height,
                            staging_.job.options.max_bounces);
  const int last = camera_.is_framed() && !staging_.job.turntable ? 1 : last_frame();
  const int moments = std::min(last, kInteriorMoments);
  for (int i = 0; i < moments; ++i) {
    const PosedScene posed = pose(1 + i * (last - 1) / std::max(moments - 1, 1));
    lighting.light(posed.parts, posed.camera);
  }
  interior_lights_ = lighting.lights();
  const float strength = staging_.job.environment ? staging_.job.environment->strength : 1;
  for (InteriorLight& light : interior_lights_) light.radiance *= strength;
}

Surroundings SceneBuilder::surroundings() const {
  if (studio_strength_ > 0) {
    // Up counts too, since it gives the bearing of a camera that looks straight down.
    const glm::dmat3 view = camera_.at(1, *first_).orientation;
    const double azimuth = azimuth_of(view[2] - view[1] * view[2].y);
    if (is_outdoors())
      return import_environment(outdoor_environment(staging_, azimuth), staging_).with(environment_options_);
    return studio_environment(staging_, azimuth, studio_strength_).with(environment_options_);
  }
  if (!staging_.job.environment) return {};
  return import_environment(*staging_.job.environment, staging_).with(environment_options_);
}

PosedScene SceneBuilder::pose(int frame) const {
  const double seconds = seconds_at(frame, staging_.job.options.fps);
  const ShutterInterval interval = ShutterInterval::of(staging_.job, frame);
  const double fps = staging_.job.options.fps;
  const ShutterSeconds shutter{seconds_at(interval.middle, fps), interval.length / fps};
  const auto snapshot = duration_ > 0 && (seconds > 0 || shutter.length > 0)
                            ? std::make_shared<const Snapshot>(snapshot_of(objects_, seconds, shutter))
                            : first_;
  PosedScene posed{snapshot->parts,
                   snapshot->terrains,
                   snapshot->lights,
                   camera_.during(interval, *snapshot),
                   (dicing_camera_ ? *dicing_camera_ : camera_).at(frame, *snapshot),
                   origin_,
                   snapshot,
                   duration_ > 0 ? std::max(seconds, 0.0) : 0};
  for (PlacedPart& placed : posed.parts) placed.camera_only = outline_shells_.contains(placed.source);
  for (PlacedLight& placed : posed.lights) placed.light.emission *= model_light_scale_;
  posed.lights.insert(posed.lights.end(), lights_.begin(), lights_.end());
  if (staging_.job.turntable) turn(interval, posed);
  if (floor_) posed.parts.push_back(*floor_);
  for (const InteriorLight& light : interior_lights_) posed.lights.push_back(light.among(posed.parts));
  std::erase_if(posed.lights, [](const PlacedLight& placed) { return placed.light.emission == glm::vec3(0); });
  return posed;
}

void SceneBuilder::turn(ShutterInterval interval, PosedScene& posed) const {
  const int period = *staging_.job.turntable;
  const double start = (interval.frame - 1 + period) % period;
  const glm::dvec3 centre = subject_->bounds().centre();
  const auto rotation_at = [&](double time) {
    const double turns = (start + (interval.at(time) - interval.frame)) / period;
    return glm::translate(glm::rotate(glm::translate(glm::dmat4(1), centre), glm::radians(360 * turns), {0, 1, 0}),
                          -centre);
  };
  // An origin goes straight from each step to the next, and must keep close to its circle.
  const auto segments = std::bit_ceil(static_cast<size_t>(kTurntableSegments * interval.length / period) + 1);
  const auto turned = [&](const glm::dmat4x3& transform, const std::vector<glm::dmat4x3>& own) {
    std::vector<glm::dmat4x3> steps(
        std::max(interval.length > 0 ? std::min(segments + 1, kMostMotionSteps) : 0, own.size()));
    for (size_t step = 0; step < steps.size(); ++step) {
      const double time = time_of_step(step, steps.size());
      steps[step] = glm::dmat4x3(rotation_at(time) * glm::dmat4(own.empty() ? transform : transform_at(own, time)));
    }
    return steps;
  };
  const glm::dmat4 rotation = rotation_at(0.5);
  for (PlacedPart& placed : posed.parts) {
    placed.motion = turned(placed.transform, placed.motion);
    placed.transform = glm::dmat4x3(rotation * glm::dmat4(placed.transform));
    placed.moves = true;
  }
  for (PlacedTerrain& placed : posed.terrains) {
    placed.motion = turned(glm::dmat4x3(placed.transform), {});
    placed.transform = rotation * placed.transform;
  }
}

Size SceneBuilder::size() const {
  const std::optional<double> aspect = camera_.at(1, *first_).aspect;
  const Size usual = staging_.job.options.size;
  if (staging_.job.has_chosen_size || !aspect) return usual;
  const glm::dvec2 most(usual.width, usual.height);
  // Video needs even sides.
  const glm::ivec2 half =
      glm::round(glm::clamp(glm::dvec2(most.y * *aspect, most.x / *aspect), glm::dvec2(2), most) / 2.0);
  return {2 * half.x, 2 * half.y};
}

SceneBuilder::Extent SceneBuilder::extent() const {
  const Bounds bounds = rough_bounds(*first_);
  if (bounds.empty() || bounds.radius() < options::kPassDistance.min * 4) return {1, 1};
  const double farthest = glm::distance(camera_.at(1, *first_).position, bounds.centre()) + bounds.radius();
  return {std::min(2 * bounds.radius(), options::kPassDistance.max), std::min(farthest, options::kPassDistance.max)};
}

int SceneBuilder::last_frame() const {
  if (staging_.job.turntable) return *staging_.job.turntable;
  const double frames = std::min<double>(std::round(duration_ * staging_.job.options.fps), kLastFrame);
  return std::max(1 + static_cast<int>(frames), camera_.last_frame());
}

std::vector<const MeshPart*> SceneBuilder::lasting_parts() const {
  std::vector<const MeshPart*> parts;
  for (const PlacedPart& placed : first_->parts) {
    if (duration_ == 0 || placed.part == placed.source) parts.push_back(placed.part);
  }
  if (duration_ > 0) parts.insert(parts.end(), first_->hidden.begin(), first_->hidden.end());
  if (floor_) parts.push_back(floor_->part);
  return parts;
}

}  // namespace kiln
