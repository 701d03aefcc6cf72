#include "render/geometry/load_geometry.h"

#include <tbb/parallel_for.h>

#include <map>
#include <set>

#include "core/error.h"
#include "render/geometry/displacement.h"
#include "render/geometry/motion_steps.h"
#include "render/geometry/round_meshes.h"
#include "render/landscape/landscape.h"
#include "scene/scene_blob.h"
#include "shaders/support/tile_cache.h"

namespace kiln::KILN_ISA {
namespace {

uint32_t instance_flags(const Instance& instance) {
  return uint32_t{instance.hidden_from} << Part::kHiddenShift |
         (instance.camera_only ? Part::kCameraOnly : Part::kNone) | (instance.holdout ? Part::kHoldout : Part::kNone) |
         (instance.shadow_catcher ? Part::kShadowCatcher : Part::kNone);
}

uint32_t material_flags(const Material& material, bool mesh_has_alpha) {
  uint32_t flags = 0;
  if (material.uses_graph()) flags |= Part::kUsesGraph;
  if (material.has_closures()) flags |= Part::kHasClosures;
  if (material.volume() != nullptr) flags |= Part::kHasVolume | Part::kUsesGraph;
  if (!material.has_surface()) flags |= Part::kNoSurface;
  if (material.is_tinted()) flags |= Part::kTinted;
  if (material.uses_tangents()) flags |= Part::kUsesTangents;
  if (const std::optional<Glass> glass = material.glass()) {
    flags |=
        Part::kGlass | (glass->solid ? Part::kSolid : Part::kNone) | (glass->frosted ? Part::kFrosted : Part::kNone);
  }
  if (material.emits()) flags |= Part::kEmits;
  if (!material.double_sided() && (flags & Part::kSolid) == 0) flags |= Part::kSingleSided;
  if (!material.is_opaque(mesh_has_alpha)) {
    flags |= Part::kSeeThrough;
  }
  if (!material.casts_shadows()) flags |= Part::kCameraOnly;
  return flags;
}

class GeometryLoader {
 public:
  GeometryLoader(const Scene& scene, const Materials& materials, const FindBitmap& find_bitmap, BlobSource& blobs)
      : scene_(scene), materials_(materials), find_bitmap_(find_bitmap), blobs_(blobs) {}

  Geometry lay_out(std::span<const Instance> chosen, std::span<const Image> terrains, Motion motion) const {
    std::vector<Instance> instances(chosen.begin(), chosen.end());
    std::vector<Mesh> meshes = decode_meshes(instances);
    if (!terrains.empty()) add_landscapes(scene_, terrains, blobs_, meshes, instances);
    if (scene_.dicing) displace(scene_, find_bitmap_, meshes, instances);
    refine_motion(instances);

    // Working out the flags reads a mesh's colours, so it is done once for all its instances with one material.
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> known;
    std::vector<uint32_t> flags;
    const auto is_clear = [](const glm::vec4& color) { return color.w < 1; };
    for (const Instance& instance : instances) {
      const auto [entry, is_new] = known.try_emplace({instance.mesh, instance.material});
      if (is_new) {
        entry->second =
            material_flags(*materials_[instance.material], std::ranges::any_of(meshes[instance.mesh].colors, is_clear));
      }
      flags.push_back(entry->second | instance_flags(instance));
    }
    return lay_out_geometry(meshes, instances, flags, motion);
  }

  // Of all that lay_out() reads for these instances, but for their objects' numbers, which shift as others come and go.
  Hash name_of(std::span<const Instance> instances) const {
    Scene read{.instances = {instances.begin(), instances.end()}};
    std::map<uint32_t, Hash> meshes;
    std::set<uint32_t> materials;
    for (const Instance& instance : instances) {
      meshes.try_emplace(instance.mesh, scene_.meshes[instance.mesh]);
      materials.insert(instance.material);
    }
    for (const auto& [index, name] : meshes) read.meshes.push_back(name);
    bool is_diced = std::ranges::any_of(instances, [](const Instance& one) { return one.subdivision >= 0; });
    for (const uint32_t index : materials) {
      const Material& material = *materials_[index];
      read.materials.emplace_back(
          fmt::format("{} {}", material_flags(material, false), material_flags(material, true)));
      if (!displaces(scene_.materials[index])) continue;
      read.materials.push_back(scene_.materials[index]);
      is_diced = true;
    }
    if (is_diced) {
      read.subdivisions = scene_.subdivisions;
      read.dicing = scene_.dicing;
      read.object_attributes = scene_.object_attributes;
      for (Attribute& attribute : read.object_attributes) keep_values_of(instances, attribute);
    } else {
      for (Instance& instance : read.instances) instance.object = -1;
    }
    return Hash::of(encode_scene(read));
  }

 private:
  static void keep_values_of(std::span<const Instance> instances, Attribute& attribute) {
    std::vector<glm::vec4> kept;
    for (const Instance& instance : instances) {
      if (instance.object >= 0) kept.push_back(attribute.values[instance.object]);
    }
    attribute.values = std::move(kept);
  }

  // Those that the instances do not use are left empty.
  std::vector<Mesh> decode_meshes(std::span<const Instance> instances) const {
    std::vector<Mesh> meshes(scene_.meshes.size());
    std::vector<bool> used(meshes.size());
    for (const Instance& instance : instances) used[instance.mesh] = true;
    tbb::parallel_for(size_t{0}, meshes.size(), [&](size_t i) {
      if (used[i]) meshes[i] = decode_mesh(*blobs_.get(scene_.meshes[i]));
      if (meshes[i].kind != MeshKind::kTriangles) add_round_primitives(meshes[i]);
    });
    return meshes;
  }

  const Scene& scene_;
  const Materials& materials_;
  const FindBitmap& find_bitmap_;
  BlobSource& blobs_;
};

}  // namespace

Geometry load_geometry(const Scene& scene, std::span<const Image> terrains, const Materials& materials,
                       const FindBitmap& find_bitmap, BlobSource& blobs, FrameCache& cache) {
  if (terrains.size() != count_terrain_inputs(scene))
    throw InputError("the job does not bake each of the scene's terrains");
  const GeometryLoader loader(scene, materials, find_bitmap, blobs);
  const std::span<const Instance> still = std::span(scene.instances).first(scene.still_instances);
  const std::span<const Instance> others = std::span(scene.instances).subspan(scene.still_instances);
  Geometry geometry = loader.lay_out(others, terrains, scene.shares_trees ? Motion::kMoving : Motion::kStill);
  if (!still.empty()) {
    const auto make = [&] { return std::make_shared<const Geometry>(loader.lay_out(still, {}, Motion::kStill)); };
    // If a displacement's picture cannot be fetched, this must throw before another frame can take the result.
    const auto checked = [&] { return find_bitmap.tiles() ? find_bitmap.tiles()->reading_from(blobs, make) : make(); };
    geometry = join_geometry(cache.still_geometry.get(loader.name_of(still).hex(), checked), geometry,
                             others.empty() && terrains.empty() ? 0 : geometry.parts.size());
    for (size_t i = 0; i < std::min(still.size(), geometry.objects.size()); ++i)
      geometry.objects[i].object = still[i].object;
  }
  for (const auto& [name, values] : scene.object_attributes) geometry.object_attributes[attribute_id(name)] = values;
  return geometry;
}

}  // namespace kiln::KILN_ISA
