#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "import/import_log.h"
#include "import/model/model.h"
#include "import/pictures.h"

namespace kiln {

// More would not fit in a scene's stored form.
inline constexpr size_t kMaxInstances = 10'000'000;

// All that an importer is given.
struct ModelSource {
  std::filesystem::path file;
  // Of glTF: the material variant, and the name or number of the scene.
  std::optional<std::string> variant;
  std::optional<std::string> scene;
  ImportLog& log;
  Pictures& pictures;
};

// Whether the name ends as that of a model format does.
bool is_model_file(const std::filesystem::path& file);
// For messages: ".gltf, .glb or ...".
std::string model_extensions();

// Reads a model in any format, and repairs its parts. Throws InputError.
Model import_model(const ModelSource& source);

// One for each format, in the folder of that name.
Model import_fbx(const ModelSource& source);
Model import_gltf(const ModelSource& source);
Model import_hair(const ModelSource& source);
Model import_obj(const ModelSource& source);
Model import_ply(const ModelSource& source);
Model import_stl(const ModelSource& source);

}  // namespace kiln
