#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "job/staging/camera.h"
#include "job/staging/environment.h"
#include "job/staging/interior_lights.h"
#include "job/staging/materials.h"

namespace kiln {

// All that is particular to one frame.
struct PosedScene {
  std::vector<PlacedPart> parts;
  std::vector<PlacedTerrain> terrains;
  std::vector<PlacedLight> lights;
  PlacedCamera camera;
  PlacedCamera dicing_camera;
  // The point that becomes the scene's origin. It is zero unless the scene is far from that.
  glm::dvec3 origin{0};
  // It owns the parts that last only for this frame.
  std::shared_ptr<const Snapshot> snapshot;
  // Its moment in the models' animations.
  double seconds = 0;
};

// Decides what a job leaves open: the camera, the light and the floor. Nothing that it decides depends on which frames
// are asked for.
class SceneBuilder {
 public:
  // It may add the floor's material to the table.
  SceneBuilder(const Staging& staging, std::span<const SceneObject> objects, MaterialTable& materials);

  // Several threads may call these at once.
  PosedScene pose(int frame) const;
  Surroundings surroundings() const;

  // The job's "size". Without one, the largest picture of the camera's shape that fits in the default.
  Size size() const;
  // Roughly how far it is across the scene at the start, and from the camera to its back. Neither is zero.
  struct Extent {
    double width, farthest;
  };
  Extent extent() const;
  // The last frame in which anything new happens.
  int last_frame() const;
  // The parts that any number of frames may share.
  std::vector<const MeshPart*> lasting_parts() const;

 private:
  const Subject& subject();
  float studio_strength(const MaterialTable& materials) const;
  // Then a sky takes the studio's place.
  bool is_outdoors() const { return !first_->terrains.empty(); }
  bool wants_floor() const;
  void lay_floor(MaterialTable& materials);
  void light_interior(const MaterialTable& materials);
  void turn(ShutterInterval interval, PosedScene& posed) const;

  const Staging& staging_;
  std::span<const SceneObject> objects_;
  double duration_;
  std::shared_ptr<const Snapshot> first_;
  std::shared_ptr<const Snapshot> brightest_;
  std::optional<Subject> subject_;
  CameraRig camera_;
  std::optional<CameraRig> dicing_camera_;
  std::vector<PlacedLight> lights_;
  LightOptions environment_options_;
  float model_light_scale_;
  // Zero if there is no studio.
  float studio_strength_;
  std::set<const MeshPart*> outline_shells_;
  MeshPart floor_part_;
  std::optional<PlacedPart> floor_;
  std::vector<InteriorLight> interior_lights_;
  glm::dvec3 origin_{0};
};

}  // namespace kiln
