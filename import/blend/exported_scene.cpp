#include "import/blend/exported_scene.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include "core/read_file.h"
#include "import/blend/exported_volume.h"
#include "import/model/import_model.h"
#include "scene/finite.h"
#include "scene/motion.h"
#include "scene/stored.h"
#include "shaders/families.h"

namespace kiln {
namespace {

constexpr int kFormat = 1;

// The bits of RayKind, from the lowest.
enum class RayKindBit : uint8_t {};
constexpr auto stored_names(RayKindBit) {
  return std::to_array<std::string_view>({"camera", "shadow", "diffuse", "glossy", "transmission", "volume"});
}

struct StoredSubdivision : Subdivision {
  static void fields(auto& self, auto& io) {
    io.required("edge_length", self.edge_length);
    io.optional("in_pixels", self.in_pixels);
    io.optional("levels", self.levels);
    io.optional("smooth", self.smooth);
    if (!(self.edge_length >= 0) || !all_finite(self.edge_length) || self.levels < 0 ||
        self.levels > kMostSubdivisionLevels)
      throw InputError("it is out of range");
  }
};

struct StoredPrototype {
  uint32_t mesh = 0;
  // One for each of the mesh's slots.
  std::vector<std::string> materials;
  std::vector<RayKindBit> hidden_from;
  bool holdout = false;
  bool shadow_catcher = false;
  bool moves = false;
  std::optional<StoredSubdivision> subdivision;

  static void fields(auto& self, auto& io) {
    io.required("mesh", self.mesh);
    io.required("materials", self.materials);
    io.optional("hidden_from", self.hidden_from);
    io.optional("holdout", self.holdout);
    io.optional("shadow_catcher", self.shadow_catcher);
    io.optional("moves", self.moves);
    io.optional("subdivision", self.subdivision);
  }
};

struct StoredAttribute {
  std::string name;
  ArrayPlace values;

  static void fields(auto& self, auto& io) {
    io.required("name", self.name);
    io.required("values", self.values);
  }
};

struct StoredExport {
  int version = 0;
  // The name of the file of arrays, which is beside this one.
  std::string data;
  Value materials;
  std::vector<std::string> unused_materials;
  // Each has the range of its "bytes", within which its own arrays lie.
  std::vector<Value> meshes;
  std::vector<StoredPrototype> prototypes;
  std::vector<ExportedObject> objects;
  ArrayPlace instance_objects, instance_prototypes, instance_transforms;
  std::vector<StoredAttribute> object_attributes;
  // How many of the transforms each instance has while the shutter is open.
  ArrayPlace motion_steps, motion_transforms;

  static void fields(auto& self, auto& io) {
    io.required("version", self.version);
    if (self.version != kFormat) throw InputError("it is from another version of Kiln; install this one's add-on");
    io.required("data", self.data);
    io.required("materials", self.materials);
    io.optional("unused_materials", self.unused_materials);
    io.required("meshes", self.meshes);
    io.required("prototypes", self.prototypes);
    io.optional("objects", self.objects);
    io.optional("instance_objects", self.instance_objects);
    io.required("instance_prototypes", self.instance_prototypes);
    io.required("instance_transforms", self.instance_transforms);
    io.optional("object_attributes", self.object_attributes);
    io.optional("motion_steps", self.motion_steps);
    io.optional("motion_transforms", self.motion_transforms);
  }
};

// Returns them in the file's order.
std::vector<const ExportedMesh*> read_meshes(std::span<const Value> entries, std::string_view data, BlobSink& blobs,
                                             ImportLog& log, const ExportedScene* before, ExportedScene& scene) {
  struct Source {
    Value description;
    std::string_view bytes;
    Hash key;
  };
  std::vector<Source> sources(entries.size());
  tbb::parallel_for(size_t{0}, entries.size(), [&](size_t i) {
    ArrayPlace range;
    FieldReader(entries[i]).required("bytes", range);
    Source& source = sources[i] = {entries[i].with("bytes", {}), range.within(data)};
    source.key = Hash::of(source.description.dump() + Hash::of(source.bytes).hex());
  });
  std::vector<const Source*> fresh;
  for (const Source& source : sources) {
    const bool is_old = before != nullptr && before->meshes.contains(source.key);
    if (scene.meshes.emplace(source.key, is_old ? before->meshes.at(source.key) : nullptr).second && !is_old)
      fresh.push_back(&source);
  }
  tbb::parallel_for_each(fresh, [&](const Source* source) {
    const Value volume = source->description["volume"];
    scene.meshes.at(source->key) = std::make_shared<const ExportedMesh>(
        volume.is_null() ? read_exported_mesh(source->description, source->bytes)
                         : read_exported_volume(volume, source->bytes, blobs, log));
  });
  std::vector<const ExportedMesh*> meshes(sources.size());
  std::ranges::transform(sources, meshes.begin(), [&](const Source& one) { return scene.meshes.at(one.key).get(); });
  return meshes;
}

// They are in order of name, but for the unused ones at the end.
std::vector<ModelMaterial> read_materials(const StoredExport& stored, CheckContext context) {
  if (!stored.materials.is_object()) throw InputError("materials: expected an object");
  context.locate = [](const std::string& place) { return place; };
  std::vector<ModelMaterial> materials;
  for (const auto& [name, written] : stored.materials.entries())
    materials.push_back({name, check_variant(material_family, written, context, place_of("materials", name))});
  const Value blank = check_variant(material_family, "graph");
  for (const std::string& name : stored.unused_materials) materials.push_back({name, blank});
  return materials;
}

Prototype read_prototype(const StoredPrototype& stored, std::span<const ExportedMesh* const> meshes,
                         std::span<const ModelMaterial> materials) {
  if (stored.mesh >= meshes.size() || stored.materials.size() != meshes[stored.mesh]->parts.size())
    throw InputError("a prototype does not suit its mesh");
  Prototype prototype{.traits = {.holdout = stored.holdout, .shadow_catcher = stored.shadow_catcher},
                      .moves = stored.moves};
  for (const RayKindBit bit : stored.hidden_from) prototype.traits.hidden_from |= 1 << static_cast<int>(bit);
  for (size_t slot = 0; const MeshPart& part : meshes[stored.mesh]->parts) {
    const std::string& name = stored.materials[slot++];
    const auto material = std::ranges::lower_bound(materials, name, {}, &ModelMaterial::name);
    if (material == materials.end() || material->name != name)
      throw InputError("there is no material {}", in_quotes(name));
    if (part.mesh.primitives() > 0)
      prototype.parts.push_back({&part, static_cast<uint32_t>(material - materials.begin())});
  }
  return prototype;
}

void read_motion(const StoredExport& stored, std::string_view data, ExportedScene& scene) {
  const std::span<const uint32_t> counts = stored.motion_steps.array_in<uint32_t>(data);
  if (counts.empty()) return;
  scene.motion_transforms = stored.motion_transforms.copy_in<glm::mat4x3>(data);
  scene.motion_starts.push_back(0);
  for (const uint32_t steps : counts) {
    if (steps == 1 || steps > kMostMotionSteps) throw InputError("a motion must have 2 to {} steps", kMostMotionSteps);
    scene.motion_starts.push_back(scene.motion_starts.back() + steps);
  }
  if (counts.size() != scene.instance_prototypes.size() || scene.motion_starts.back() != scene.motion_transforms.size())
    throw InputError("each step of an instance's motion must have one transform");
}

void read_instances(const StoredExport& stored, std::string_view data, ExportedScene& scene) {
  scene.instance_prototypes = stored.instance_prototypes.copy_in<uint32_t>(data);
  scene.instance_transforms = stored.instance_transforms.copy_in<glm::mat4x3>(data);
  const size_t count = scene.instance_prototypes.size();
  if (scene.instance_transforms.size() != count) throw InputError("each instance must have one transform");
  scene.objects = stored.objects.empty() ? std::vector<ExportedObject>{{"object"}} : stored.objects;
  scene.instance_objects = stored.instance_objects.copy_in<uint32_t>(data);
  scene.instance_objects.resize(count);
  if (std::ranges::any_of(scene.instance_objects, [&](uint32_t index) { return index >= scene.objects.size(); }))
    throw InputError("an instance has no object");
  size_t parts = 0;
  for (const uint32_t index : scene.instance_prototypes) {
    if (index >= scene.prototypes.size()) throw InputError("an instance has no prototype");
    parts += scene.prototypes[index].parts.size();
  }
  if (parts > kMaxInstances) throw InputError("a scene may have at most {} instances", kMaxInstances);
  for (const auto& [name, range] : stored.object_attributes) {
    std::vector<glm::vec4> values = range.copy_in<glm::vec4>(data);
    if (values.size() != count) throw InputError("each instance must have one value of {}", in_quotes(name));
    std::ranges::replace_if(values, [](const glm::vec4& value) { return !all_finite(value); }, glm::vec4(0));
    if (count > 0) scene.object_attributes.push_back({name, std::move(values)});
  }
}

}  // namespace

bool is_exported_scene(const std::filesystem::path& file) { return file.extension() == ".kscene"; }

ExportedScene read_exported_scene(const std::filesystem::path& file, const CheckContext& context, ImportLog& log,
                                  BlobSink& blobs, const ExportedScene* before) {
  const std::string text = log.read(file);
  return reading(shown(file.filename()), [&] {
    const auto stored = from_stored<StoredExport>(Value::parse(text));
    const std::string data = log.read(file.parent_path() / std::filesystem::path(stored.data).filename());
    ExportedScene scene{.materials = read_materials(stored, context)};
    const std::span used = std::span(scene.materials).first(scene.materials.size() - stored.unused_materials.size());
    const std::vector<const ExportedMesh*> meshes = read_meshes(stored.meshes, data, blobs, log, before, scene);
    for (const StoredPrototype& prototype : stored.prototypes) {
      scene.prototypes.push_back(read_prototype(prototype, meshes, used));
      if (const GridSet& grids = meshes[prototype.mesh]->grids; !grids.grids.empty()) {
        scene.prototypes.back().traits.grids = static_cast<int32_t>(scene.grids.size());
        scene.grids.push_back(grids);
      }
      if (!prototype.subdivision) continue;
      scene.prototypes.back().traits.subdivision = static_cast<int32_t>(scene.subdivisions.size());
      scene.subdivisions.push_back(*prototype.subdivision);
    }
    read_instances(stored, data, scene);
    read_motion(stored, data, scene);
    if (std::ranges::any_of(meshes, [](const ExportedMesh* mesh) { return mesh->dropped > 0; }))
      log.warn("scene", "some triangles, strands or points are not finite, and are not drawn");
    return scene;
  });
}

}  // namespace kiln
