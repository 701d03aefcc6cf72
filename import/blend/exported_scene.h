#pragma once

// One frame of a Blender scene, as blender/kiln/instances.py writes it: a .kscene file of JSON, over a file of arrays.

#include <filesystem>
#include <map>
#include <memory>
#include <vector>

#include "core/blob.h"
#include "core/check.h"
#include "import/blend/exported_mesh.h"
#include "import/import_log.h"

namespace kiln {

// What any number of instances have in common.
struct Prototype {
  struct Part {
    const MeshPart* part = nullptr;
    uint32_t material = 0;
  };

  std::vector<Part> parts;
  // How rays treat it. The rest of this is left to each instance.
  Instance traits;
  bool moves = false;
};

// What Blender calls some instances.
struct ExportedObject {
  std::string name;
  std::string light_group;

  static void fields(auto& self, auto& io) {
    io.required("name", self.name);
    io.optional("light_group", self.light_group);
  }
};

struct ExportedScene {
  // By the hash of what they were made from.
  std::map<Hash, std::shared_ptr<const ExportedMesh>> meshes;
  std::vector<ModelMaterial> materials;
  std::vector<Prototype> prototypes;
  std::vector<Subdivision> subdivisions;
  std::vector<GridSet> grids;
  std::vector<ExportedObject> objects;
  // These have an entry for each instance, as does each attribute.
  std::vector<uint32_t> instance_objects;
  std::vector<uint32_t> instance_prototypes;
  std::vector<glm::mat4x3> instance_transforms;
  std::vector<Attribute> object_attributes;
  // Where each instance's Instance::motion starts among the transforms, and then their number. Empty if none moves.
  std::vector<size_t> motion_starts;
  std::vector<glm::mat4x3> motion_transforms;

  std::span<const glm::mat4x3> motion_of(size_t instance) const {
    if (motion_starts.empty()) return {};
    return std::span(motion_transforms).first(motion_starts[instance + 1]).subspan(motion_starts[instance]);
  }
};

bool is_exported_scene(const std::filesystem::path& file);

// `context` imports its materials' pictures, and `blobs` takes its volumes' grids. It shares whatever meshes it can
// with the frame `before`, if there is one. Throws InputError.
ExportedScene read_exported_scene(const std::filesystem::path& file, const CheckContext& context, ImportLog& log,
                                  BlobSink& blobs, const ExportedScene* before);

}  // namespace kiln
