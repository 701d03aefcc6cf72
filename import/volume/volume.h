#pragma once

#include "core/blob.h"
#include "image_io/color_space.h"
#include "import/model/model.h"
#include "import/volume/voxels.h"

namespace kiln {

constexpr auto stored_names(GridSet::Interpolation) {
  return std::to_array<std::string_view>({"linear", "cubic", "nearest"});
}

// Stores the grids of one volume, and finds the box that they fill.
class VolumeBuilder {
 public:
  VolumeBuilder(GridSet::Interpolation interpolation, BlobSink& blobs, Warn warn)
      : grids_{.interpolation = interpolation}, blobs_(blobs), warn_(std::move(warn)) {}

  // Its InputErrors name the grid.
  void add(const std::string& name, const std::function<Voxels()>& read);

  const GridSet& grids() const { return grids_; }
  // It has no triangles if the grids are empty. Generated coordinates span `texture_space`, or else the voxels.
  MeshPart box(const std::optional<Bounds>& texture_space = std::nullopt) const;

 private:
  GridSet grids_;
  BlobSink& blobs_;
  Warn warn_;
  Bounds voxels_, reach_;
};

// A closed box, which faces outwards.
MeshPart box_around(const Bounds& bounds);

}  // namespace kiln
