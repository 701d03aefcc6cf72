#pragma once

#include <vector>

#include "core/check.h"
#include "job/staging/materials.h"
#include "job/staging/scene_objects.h"

namespace kiln {

// A job has these for its "scene", and so has each "model" object.
inline constexpr Parameter kSubscene{.name = "subscene",
                                     .type = Type::kText,
                                     .choices = kOrNumber,
                                     .help = "The name or number of one of a glTF file's scenes"};
inline constexpr Parameter kVariant{.name = "variant",
                                    .type = Type::kText,
                                    .choices = kOrNumber,
                                    .help = "The name or number of one of a glTF file's material variants"};
inline constexpr Parameter kAnimation{
    .name = "animation",
    .type = Type::kText,
    .choices = kOrNumber,
    .help = "The name or number of the model's animation. By default the first, with all that move other things"};

inline constexpr Parameter kUp{.name = "up",
                               .type = Type::kChoice,
                               .fallback = R"("y")",
                               .choices = "y z",
                               .help = "The model's upward axis. Files from CAD and 3D printing often have z"};

std::vector<const Declaration*> object_family();

struct ImportedObjects {
  std::vector<SceneObject> objects;
  // The settings of a terrain job for each terrain among the objects.
  std::vector<Value> terrains;
};

// Imports a job's "scene" and "objects", and adds their materials to the table.
ImportedObjects import_objects(const Staging& staging, MaterialTable& materials);

}  // namespace kiln
