#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "import/model/model.h"

namespace kiln {

struct ExportedScene;  // in import/blend/exported_scene.h

// A model or shape in its place.
struct SceneObject {
  std::shared_ptr<Model> model;
  glm::dmat4 transform{1};
  // For each of the model's materials, its index in the job's table.
  std::vector<uint32_t> materials;
  // Those that play.
  std::vector<const Channel*> channels;
  // Ground or a wall, which a picture need not show the whole of.
  bool is_scenery = false;
  // A terrain's heights are not known yet, and its model is a box that stands in for it.
  std::optional<glm::vec2> terrain_extent;
  Value terrain_contents;
  // A frame of a .blend has its parts here, and only its materials in its model.
  std::shared_ptr<const ExportedScene> exported;
  // Its Instance::object, if it has tags.
  int32_t object = -1;
  // For passes. Its model's nodes keep their own names, after this one if the job chose it.
  std::string name;
  bool has_chosen_name = false;
  // The job's material, if one takes the place of all its own.
  std::optional<std::string> material_name;
  std::string light_group;
};

// Where a part comes from.
struct PartOrigin {
  auto operator<=>(const PartOrigin&) const = default;

  // Null for the floor.
  const SceneObject* owner = nullptr;
  // Its place among the owner's nodes, or among an exported scene's objects.
  uint32_t node = 0;
  // Its place among the owner's materials.
  uint32_t material = 0;
};

// Places are in double precision until a scene is written, since a model may be far from the origin.
struct PlacedPart {
  const MeshPart* part = nullptr;
  // The model's own part, which is the same unless it has been deformed.
  const MeshPart* source = nullptr;
  glm::dmat4x3 transform{1};
  uint32_t material = 0;
  bool is_scenery = false;
  bool camera_only = false;
  // Whether it may differ from frame to frame. A wrong guess costs only time.
  bool moves = false;
  // Of an exported scene: how rays treat it, and its Instance::object.
  int32_t object = -1;
  const Instance* traits = nullptr;
  std::vector<glm::dmat4x3> motion;  // as an Instance's
  PartOrigin origin;

  glm::dvec3 to_world(const glm::vec3& position) const { return transform * glm::dvec4(position, 1); }
};

struct PlacedTerrain {
  TerrainObject terrain;
  glm::dmat4 transform{1};
  std::vector<glm::dmat4x3> motion;
};

struct PlacedLight {
  Light light;
  glm::dvec3 position{0};
  std::string group;
};

struct PlacedCamera {
  Camera camera;
  glm::dmat3 orientation{1};
  glm::dvec3 position{0};
  std::string name;
  // The shape of its view, width over height, if its model gives one.
  std::optional<double> aspect;
  bool is_default = true;
  // If its height is measured from the ground: the point that it looks at, and its upward direction.
  std::optional<std::pair<glm::dvec3, glm::dvec3>> above_ground;
  // The transform and half height of each step of its Camera::motion.
  std::vector<std::pair<glm::dmat4x3, float>> motion;
};

// How often an animation is looked at while the shutter is open. Most of those steps prove needless.
inline constexpr size_t kSampledSteps = 33;

struct ShutterSeconds {
  double middle = 0;
  double length = 0;
};

// All the objects at one moment.
struct Snapshot {
  std::vector<PlacedPart> parts;
  std::vector<PlacedTerrain> terrains;
  // The boxes that stand in for the terrains, which are measured but not drawn.
  std::vector<PlacedPart> stand_ins;
  // The models' own parts that are hidden for now, and need no deforming.
  std::vector<const MeshPart*> hidden;
  std::vector<PlacedLight> lights;
  std::vector<PlacedCamera> cameras;
  // With a shutter: the same at each of the sampled steps.
  std::vector<std::vector<PlacedCamera>> camera_steps;
  // The parts that are not the models' own, because they were morphed or skinned.
  std::vector<std::unique_ptr<const MeshPart>> deformed;
};

// If the shutter has a length, they are posed as at its middle, and have their motion.
Snapshot snapshot_of(std::span<const SceneObject> objects, double seconds, const ShutterSeconds& shutter = {});

// When the last animation ends.
double duration_of(std::span<const SceneObject> objects);

}  // namespace kiln
