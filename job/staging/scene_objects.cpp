#include "job/staging/scene_objects.h"

#include <glm/ext/matrix_transform.hpp>

#include "core/error.h"
#include "import/blend/exported_scene.h"
#include "import/files.h"
#include "import/model/pose.h"
#include "job/staging/direction.h"
#include "scene/finite.h"
#include "scene/motion.h"

namespace kiln {
namespace {

// Distances get squared in single precision.
constexpr double kMaxMagnitude = 1e15;

bool is_within_reach(const glm::dvec3& vector) { return glm::length(vector) < kMaxMagnitude; }

// Tracing needs the inverse. Something scaled flat gets a little thickness, and what has shrunk further is left out.
bool make_invertible(glm::dmat4x3& transform) {
  for (int axis = 0; axis < 3; ++axis) {
    const glm::dvec3 area = glm::cross(transform[(axis + 1) % 3], transform[(axis + 2) % 3]);
    if (transform[axis] == glm::dvec3(0) && area != glm::dvec3(0))
      transform[axis] = area * (1e-4 / std::sqrt(glm::length(area)));
  }
  return std::isnormal(static_cast<float>(glm::determinant(glm::dmat3(transform))));
}

// One, or one for each of the sampled steps.
std::vector<Pose> poses_of(const SceneObject& object, double seconds, const ShutterSeconds& shutter) {
  if (shutter.length == 0 || object.channels.empty()) return {pose_at(*object.model, object.channels, seconds)};
  std::vector<Pose> poses(kSampledSteps);
  for (size_t step = 0; step < poses.size(); ++step) {
    const double then = shutter.middle + (time_of_step(step, poses.size()) - 0.5) * shutter.length;
    poses[step] = pose_at(*object.model, object.channels, then, seconds);
  }
  return poses;
}

glm::dmat3 orientation_of(const glm::dmat4& transform) {
  const glm::dvec3 back = transform[2];
  return std::isnormal(glm::dot(back, back)) ? facing(-back, transform[1]) : glm::dmat3(1);
}

class ObjectPlacer {
 public:
  ObjectPlacer(const SceneObject& scene_object, double seconds, const ShutterSeconds& shutter, Snapshot& snapshot)
      : object_(scene_object),
        model_(*scene_object.model),
        poses_(poses_of(scene_object, seconds, shutter)),
        pose_(poses_[poses_.size() / 2]),
        snapshot_(snapshot),
        moves_(model_.nodes.size()) {
    for (const Channel* channel : object_.channels) {
      if (channel->property <= Property::kVisibility) moves_[channel->node] = true;
    }
  }

  void place() {
    for (uint32_t index = 0; index < model_.nodes.size(); ++index) {
      const Node& node = model_.nodes[index];
      const glm::dmat4 transform = object_.transform * pose_.transforms[index];
      if (node.parent && moves_[*node.parent]) moves_[index] = true;
      for (const PartUse use : node.parts) place_part(index, use, transform);
      if (node.camera || node.light) place_fixtures(index, transform);
    }
    if (object_.exported) place_exported(*object_.exported);
    if (object_.terrain_extent) {
      snapshot_.terrains.push_back(
          {{.material = object_.materials[0], .extent = *object_.terrain_extent, .contents = object_.terrain_contents},
           object_.transform});
    }
  }

 private:
  void place_part(uint32_t index, PartUse use, const glm::dmat4& node_transform) {
    const MeshPart& original = model_.parts[use.part];
    const Node& node = model_.nodes[index];
    if (!pose_.visible[index]) {
      if (!original.deforms() && original.mesh.primitives() > 0) snapshot_.hidden.push_back(&original);
      return;
    }
    const MeshPart* part = &original;
    if (original.deforms()) {
      part = snapshot_.deformed.emplace_back(std::make_unique<MeshPart>(deform(model_, poses_, index, original))).get();
    }
    if (part->mesh.primitives() == 0) return;
    const glm::dmat4& transform = is_skinned(node, original) ? object_.transform : node_transform;
    const bool moves = moves_[index] || (original.deforms() && !object_.channels.empty());
    const auto motion_of = [&](const glm::dmat4& copy) {
      std::vector<glm::dmat4x3> steps;
      if (poses_.size() == 1 || !moves_[index] || is_skinned(node, original)) return steps;
      for (const Pose& pose : poses_)
        steps.emplace_back(glm::translate(object_.transform * pose.transforms[index] * copy, part->origin));
      return steps;
    };
    if (node.copies.empty()) add(*part, index, use, transform, moves, motion_of(glm::dmat4(1)));
    for (const glm::dmat4& copy : node.copies) add(*part, index, use, transform * copy, moves, motion_of(copy));
  }

  void add(const MeshPart& part, uint32_t node, PartUse use, const glm::dmat4& transform, bool moves,
           std::vector<glm::dmat4x3> motion) {
    add({.part = &part,
         .source = &model_.parts[use.part],
         .transform = glm::dmat4x3(glm::translate(transform, part.origin)),
         .material = object_.materials[use.material],
         .is_scenery = object_.is_scenery,
         .moves = moves,
         .object = object_.object,
         .motion = std::move(motion),
         .origin = {&object_, node, use.material}});
  }

  void place_exported(const ExportedScene& scene) {
    snapshot_.parts.reserve(scene.instance_prototypes.size());
    for (int32_t i = 0; i < std::ssize(scene.instance_prototypes); ++i) {
      if (!all_finite(scene.instance_transforms[i])) continue;
      const Prototype& prototype = scene.prototypes[scene.instance_prototypes[i]];
      const bool is_object = prototype.parts.size() > 1 || !scene.object_attributes.empty();
      std::vector<glm::dmat4x3> motion;
      for (const glm::mat4x3& step : scene.motion_of(i))
        motion.emplace_back(object_.transform * glm::dmat4(all_finite(step) ? step : scene.instance_transforms[i]));
      for (const auto& [part, material] : prototype.parts) {
        add({.part = part,
             .source = part,
             .transform = glm::dmat4x3(object_.transform * glm::dmat4(scene.instance_transforms[i])),
             .material = object_.materials[material],
             .moves = prototype.moves || !motion.empty(),
             .object = is_object ? i : -1,
             .traits = &prototype.traits,
             .motion = motion,
             .origin = {&object_, scene.instance_objects[i], material}});
      }
    }
  }

  void add(PlacedPart placed) {
    for (const glm::vec3& corner : placed.part->bounds.corners()) expect_within_reach(placed.to_world(corner));
    if (!placed.motion.empty()) drop_needless_steps(placed.motion, placed.transform, placed.part->bounds);
    for (glm::dmat4x3& step : placed.motion) {
      for (const glm::vec3& corner : placed.part->bounds.corners()) expect_within_reach(step * glm::dvec4(corner, 1));
      make_invertible(step);
    }
    if (!make_invertible(placed.transform)) return;
    (object_.terrain_extent ? snapshot_.stand_ins : snapshot_.parts).push_back(std::move(placed));
  }

  void place_fixtures(uint32_t index, const glm::dmat4& transform) {
    const Node& node = model_.nodes[index];
    for (int column = 0; column < 4; ++column) expect_within_reach(transform[column]);
    if (node.camera) {
      snapshot_.cameras.push_back(camera_in(pose_, index));
      for (size_t step = 0; step < snapshot_.camera_steps.size(); ++step)
        snapshot_.camera_steps[step].push_back(camera_in(poses_[std::min(step, poses_.size() - 1)], index));
    }
    if (node.light && pose_.visible[index]) {
      PlacedLight& placed =
          snapshot_.lights.emplace_back(PlacedLight{pose_.lights.at(index), transform[3], object_.light_group});
      placed.light.direction = -orientation_of(transform)[2];
    }
  }

  PlacedCamera camera_in(const Pose& pose, uint32_t index) const {
    const Node& node = model_.nodes[index];
    const glm::dmat4 transform = object_.transform * pose.transforms[index];
    return {pose.cameras.at(index), orientation_of(transform), transform[3],
            node.camera_name,       node.camera_aspect,        node.camera_is_default};
  }

  void expect_within_reach(const glm::dvec3& point) const {
    if (is_within_reach(point)) return;
    throw InputError("{}: a part lies more than {:g} m from the origin",
                     model_.file.empty() ? "objects" : shown(model_.file), kMaxMagnitude);
  }

  const SceneObject& object_;
  const Model& model_;
  std::vector<Pose> poses_;
  const Pose& pose_;  // the middle one
  Snapshot& snapshot_;
  std::vector<bool> moves_;  // for each node
};

}  // namespace

Snapshot snapshot_of(std::span<const SceneObject> objects, double seconds, const ShutterSeconds& shutter) {
  Snapshot snapshot;
  if (shutter.length > 0) snapshot.camera_steps.resize(kSampledSteps);
  for (const SceneObject& scene_object : objects) ObjectPlacer(scene_object, seconds, shutter, snapshot).place();
  return snapshot;
}

double duration_of(std::span<const SceneObject> objects) {
  float duration = 0;
  for (const SceneObject& scene_object : objects) {
    for (const Channel* channel : scene_object.channels) duration = std::max(duration, channel->curve.times.back());
  }
  return duration;
}

}  // namespace kiln
