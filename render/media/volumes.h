#pragma once

#include "render/geometry/ray_caster.h"
#include "render/geometry/solids.h"
#include "render/media/volume.h"

namespace kiln::KILN_ISA {

// A scene's volumes, and where rays are in them. A ray finds that out for itself, from the faces that lie ahead of it,
// so a path need not remember what it has entered.
class Volumes {
 public:
  // Null if the scene has none. All that it is given must outlive it.
  static std::unique_ptr<const Volumes> of(const Scene& scene, const Geometry& geometry, const Materials& materials,
                                           BlobSource& blobs);

  const Volume& operator[](int index) const { return volumes_[index]; }

  struct Rays {
    Ray ray;
    Float start, end;
    Mask lanes;
    Mask stops;  // at a surface or a lamp. The others leave the scene, and with it any open mesh
    // Where an open mesh overhead or ahead may count as entered. The other rays must have come through it.
    Mask looks_up;
    bool from_camera = false;  // which, as in Cycles, is only in a mesh whose bounds hold it
    Int visibility;            // as in CastOptions, like the next two
    const int32_t* sets_of_part = nullptr;
    Int blockers = 0;
  };
  // Where a ray crosses a mesh.
  struct Crossing {
    int32_t lane, volume;
    float distance;
    bool enters;
  };
  // Calls `visit` with stretches of the rays, each of which lies in one volume. It has scratch space in `crossings`.
  using Visit = std::function<void(Int volume, Float start, Float end, Mask lanes)>;
  void for_each_span(const Rays& rays, std::vector<Crossing>& crossings, const Visit& visit) const;

 private:
  struct Boundary {
    int32_t volume = -1;
    bool is_inside_out = false;
    Bounds in_world;
  };
  struct Query;
  // By their first triangles, so that instances measure their mesh once.
  using Shapes = std::map<uint32_t, std::pair<Bounds, MeshMeasures>>;

  explicit Volumes(const Geometry& geometry) : geometry_(geometry) {}

  void add_part(int part, const VolumeShader& shader, std::shared_ptr<const VolumeGrids> grids, Shapes& shapes);
  void add_world(const WorldVolume& world, const Materials& materials);
  void finish();

  void cross_meshes(const Ray& ray, Mask lanes, std::vector<Crossing>& crossings) const;
  void for_each_span_in_meshes(const Rays& rays, std::vector<Crossing>& crossings, const Visit& visit) const;
  static void note_crossings(const RTCFilterFunctionNArguments* arguments);

  const Geometry& geometry_;
  std::vector<Volume> volumes_;
  std::vector<int32_t> parts_;        // of each volume, or -1
  std::vector<int32_t> simple_;       // the volumes that fill the world or a box
  std::vector<uint32_t> mesh_parts_;  // the parts of the others
  std::vector<Boundary> boundaries_;  // of each part
  bool any_open_ = false;
  std::optional<Accelerator> meshes_;
};

}  // namespace kiln::KILN_ISA
