#include "render/world.h"

#include <tbb/parallel_for.h>

#include <map>

#include "core/error.h"
#include "render/geometry/terrain_mesh.h"
#include "scene/scene_blob.h"

namespace kiln::KILN_ISA {
namespace {

Materials load_materials(const Scene& scene, const FindBitmap& find_bitmap) {
  Materials materials;
  for (const Value& parameters : scene.materials) materials.push_back(make_material(parameters, find_bitmap));
  return materials;
}

uint32_t instance_flags(const Instance& instance) {
  return uint32_t{instance.hidden_from} << Part::kHiddenShift |
         (instance.camera_only ? Part::kCameraOnly : Part::kNone) | (instance.holdout ? Part::kHoldout : Part::kNone) |
         (instance.shadow_catcher ? Part::kShadowCatcher : Part::kNone);
}

uint32_t material_flags(const Material& material, const Mesh& mesh) {
  uint32_t flags = 0;
  if (material.uses_graph()) flags |= Part::kUsesGraph;
  if (material.has_closures()) flags |= Part::kHasClosures;
  if (material.is_tinted()) flags |= Part::kTinted;
  if (material.uses_tangents()) flags |= Part::kUsesTangents;
  if (const std::optional<Glass> glass = material.glass()) {
    flags |=
        Part::kGlass | (glass->solid ? Part::kSolid : Part::kNone) | (glass->frosted ? Part::kFrosted : Part::kNone);
  }
  if (material.emits()) flags |= Part::kEmits;
  if (!material.double_sided() && (flags & Part::kSolid) == 0) flags |= Part::kSingleSided;
  if (!material.is_opaque(std::ranges::any_of(mesh.colors, [](const glm::vec4& color) { return color.w < 1; }))) {
    flags |= Part::kSeeThrough;
  }
  if (!material.casts_shadows()) flags |= Part::kCameraOnly;
  return flags;
}

Geometry load_geometry(const Scene& scene, std::span<const Image> terrains, const Materials& materials,
                       BlobSource& blobs) {
  if (terrains.size() != scene.terrains.size()) throw InputError("the job does not bake each of the scene's terrains");
  std::vector<Mesh> meshes(scene.meshes.size());
  tbb::parallel_for(size_t{0}, meshes.size(), [&](size_t i) { meshes[i] = decode_mesh(*blobs.get(scene.meshes[i])); });
  std::vector<Instance> instances = scene.instances;
  for (size_t i = 0; i < terrains.size(); ++i) {
    const TerrainObject& terrain = scene.terrains[i];
    instances.push_back({static_cast<uint32_t>(meshes.size()), terrain.material, terrain.transform});
    meshes.push_back(terrain_mesh(terrains[i], terrain.extent));
  }

  // Working out the flags reads a mesh's colours, so it is done once for all its instances with one material.
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> known;
  std::vector<uint32_t> flags;
  for (const Instance& instance : instances) {
    const auto [entry, is_new] = known.try_emplace({instance.mesh, instance.material});
    if (is_new) entry->second = material_flags(*materials[instance.material], meshes[instance.mesh]);
    flags.push_back(entry->second | instance_flags(instance));
  }
  Geometry geometry = lay_out_geometry(meshes, instances, flags);
  for (const auto& [name, values] : scene.object_attributes) geometry.object_attributes[attribute_id(name)] = values;
  return geometry;
}

}  // namespace

World::World(Scene scene, std::span<const Image> terrains, BlobSource& blobs, std::shared_ptr<TileLoader> tiles)
    : scene_(std::move(scene)),
      tiles_(std::move(tiles)),
      materials_(load_materials(scene_, FindBitmap(blobs, tiles_))),
      geometry_(load_geometry(scene_, terrains, materials_, blobs)),
      environment_(load_environment(scene_.environment, materials_, blobs)),
      lights_(gather_lights(scene_, environment_, materials_, geometry_)),
      caster_(geometry_, materials_),
      light_sampler_(lights_.tables, environment_, geometry_, materials_) {
  if (const Bounds frosted = bounds_of_parts(geometry_, Part::kFrosted); !frosted.empty())
    frosted_glass_.emplace(frosted);
}

}  // namespace kiln::KILN_ISA
