#include "render/world.h"

#include "render/lights/equiangular.h"
#include "render/media/volumes.h"

namespace kiln::KILN_ISA {
namespace {

Materials load_materials(const Scene& scene, const FindBitmap& find_bitmap, FrameCache& cache) {
  Materials materials;
  for (const Value& parameters : scene.materials) {
    const auto make = [&] { return make_material(parameters, find_bitmap); };
    const std::string text = parameters.dump();
    // One that has a picture reads it through its own frame's tasks.
    materials.push_back(text.find(R"("file")") == std::string::npos ? cache.materials.get(Hash::of(text).hex(), make)
                                                                    : make());
  }
  return materials;
}

}  // namespace

World::World(Scene scene, std::span<const Image> terrains, BlobSource& blobs, std::shared_ptr<TileLoader> tiles,
             std::shared_ptr<FrameCache> cache)
    : scene_(std::move(scene)),
      tiles_(std::move(tiles)),
      cache_(cache ? std::move(cache) : std::make_shared<FrameCache>()),
      materials_(load_materials(scene_, FindBitmap(blobs, tiles_), *cache_)),
      geometry_(load_geometry(scene_, terrains, materials_, FindBitmap(blobs, tiles_), blobs, *cache_)),
      environment_(load_environment(scene_.environment, materials_, blobs)),
      lights_(gather_lights(scene_, environment_, materials_, geometry_)),
      caster_(geometry_, materials_, &cache_->trees),
      light_sampler_(lights_.tables, environment_, geometry_, materials_) {
  if (const Bounds frosted = bounds_of_parts(geometry_, Part::kFrosted); !frosted.empty())
    frosted_glass_.emplace(frosted);
  volumes_ = Volumes::of(scene_, geometry_, materials_, blobs);
  if (volumes_) equiangular_ = std::make_unique<EquiangularSampler>(lights_.tables, light_sampler_);
  if (scene_.environment.air) air_bounds_ = bounds_of_parts(geometry_, Part::kNone);
  if (air_bounds_.empty()) air_bounds_.include(glm::dvec3(0));
}

World::~World() = default;

}  // namespace kiln::KILN_ISA
