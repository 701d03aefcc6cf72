#pragma once

#include <map>
#include <vector>

#include "core/check.h"
#include "job/staging/materials.h"
#include "job/staging/round_objects.h"
#include "job/staging/scene_objects.h"
#include "job/staging/section.h"

namespace kiln {

enum class UpAxis : uint8_t { kY, kZ };
constexpr auto stored_names(UpAxis) { return std::to_array<std::string_view>({"y", "z"}); }

// A job has these for its "scene", and so has each "model" object.
struct ModelChoices {
  UpAxis up = UpAxis::kY;
  std::optional<std::string> subscene;
  std::optional<std::string> variant;
  std::optional<std::string> animation;
};

inline constexpr auto kSubscene =
    key<&ModelChoices::subscene>({.name = "subscene",
                                  .type = Type::kText,
                                  .choices = kOrNumber,
                                  .help = "The name or number of one of the scenes of a glTF or .blend file"});
inline constexpr auto kVariant =
    key<&ModelChoices::variant>({.name = "variant",
                                 .type = Type::kText,
                                 .choices = kOrNumber,
                                 .help = "The name or number of one of a glTF file's material variants"});
inline constexpr auto kAnimation = key<&ModelChoices::animation>(
    {.name = "animation",
     .type = Type::kText,
     .choices = kOrNumber,
     .help = "The name or number of the model's animation. By default the first, with all that move other things"});

inline constexpr auto kUp =
    key<&ModelChoices::up>({.name = "up",
                            .type = Type::kChoice,
                            .fallback = R"("y")",
                            .choices = "y z",
                            .help = "The model's upward axis. Files from CAD and 3D printing often have z"});

std::vector<const Declaration*> object_family();

class VolumeFiles;  // in job/staging/volume_files.h

struct JobVolume {
  double density = 0;
  std::optional<glm::vec3> color;
  double anisotropy = 0;
  double fire = 0;
  double temperature = 0;
  std::optional<std::string> grid;
  GridSet::Interpolation interpolation{};
  int frame_offset = 0;
};

enum class ObjectShape : uint8_t {
  kSphere,
  kPlane,
  kBox,
  kModel,
  kTerrain,
  kVolume,
  kStrands,
  kPoints,
  kConifer,
  kBroadleaf,
  kBush,
  kGrass,
  kRock,
  kHouse
};

// Each shape declares only some of these.
struct JobObject : ModelChoices, JobVolume, RoundChoices {
  static JobObject from_stored(const Value& checked);

  ObjectShape shape = ObjectShape::kModel;
  glm::dvec3 position{0};
  glm::dvec3 rotation{0};
  glm::dvec3 scale{1};
  std::optional<std::string> material;
  std::optional<std::string> name, light_group;
  std::vector<std::string> tags;
  std::optional<JobFur> fur;
  double radius = 0;
  glm::vec2 plane_size{0};
  glm::dvec3 box_size{0};
  // Of a built-in model.
  int shape_variant = 0;
  // Of a model, a terrain job or a volume.
  std::string file;
  std::optional<Size> terrain_size;
};

struct ImportedObjects {
  std::vector<SceneObject> objects;
  // The settings of a terrain job for each terrain among the objects.
  std::vector<Value> terrains;
  // What each brings, and the meshes and pictures of their scattered models.
  std::vector<Value> terrain_contents;
  std::set<Hash> model_blobs;
  // The job's scene, if that is a frame of a .blend.
  std::shared_ptr<const ExportedScene> exported;
  // Its attributes, and the objects' tags.
  std::vector<Attribute> object_attributes;
  // By the part that stands in for each.
  std::map<const MeshPart*, std::shared_ptr<const VolumeFiles>> volumes;
};

// Imports a job's "scene" and "objects", and adds their materials to the table.
ImportedObjects import_objects(const Staging& staging, MaterialTable& materials);

}  // namespace kiln
