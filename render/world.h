#pragma once

#include "core/blob.h"
#include "core/image.h"
#include "render/geometry/load_geometry.h"
#include "render/glass/wall_albedo.h"
#include "render/lights/gather_lights.h"
#include "render/lights/light_sampler.h"

namespace kiln::KILN_ISA {

class EquiangularSampler;
class Volumes;

// A scene made ready to trace. It is immutable, and shared by every thread and tile, and by frames that differ only
// in their camera. So its scene's own camera means nothing.
class World {
 public:
  // `terrains` holds the baked surface of each of the scene's terrains. It does not keep `blobs`, and reads the tiles
  // of mipmaps through `tiles`.
  World(Scene scene, std::span<const Image> terrains, BlobSource& blobs, std::shared_ptr<TileLoader> tiles = nullptr,
        std::shared_ptr<FrameCache> cache = nullptr);
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  const Scene& scene() const { return scene_; }
  TileLoader& tiles() const { return *tiles_; }
  const Materials& materials() const { return materials_; }
  const Geometry& geometry() const { return geometry_; }
  const RayCaster& caster() const { return caster_; }
  const EnvironmentMap& environment() const { return environment_; }
  const SceneLights& lights() const { return lights_; }
  const LightTables& light_tables() const { return lights_.tables; }
  const LightSampler& light_sampler() const { return light_sampler_; }
  const std::vector<KeySource>& key_sources() const { return lights_.keys; }
  const WallAlbedo& wall_albedo() const { return wall_albedo_; }
  // Around all the parts, if the environment has air.
  const Bounds& air_bounds() const { return air_bounds_; }
  // Around all of it, if there is any.
  const std::optional<Box>& frosted_glass() const { return frosted_glass_; }
  // Null if there are none, and then the sampler must not be asked for.
  const Volumes* volumes() const { return volumes_.get(); }
  const EquiangularSampler& equiangular() const { return *equiangular_; }

 private:
  Scene scene_;
  std::shared_ptr<TileLoader> tiles_;
  std::shared_ptr<FrameCache> cache_;
  Materials materials_;
  Geometry geometry_;
  EnvironmentMap environment_;
  SceneLights lights_;
  RayCaster caster_;
  LightSampler light_sampler_;
  WallAlbedo wall_albedo_{materials_};
  std::optional<Box> frosted_glass_;
  std::unique_ptr<const Volumes> volumes_;
  std::unique_ptr<const EquiangularSampler> equiangular_;
  Bounds air_bounds_;
};

}  // namespace kiln::KILN_ISA
