#pragma once

#include <span>

#include "core/blob.h"
#include "core/image.h"
#include "render/geometry/ray_caster.h"
#include "render/recent.h"

namespace kiln::KILN_ISA {

// What the frames of an animation need not make again. Each thing is named by all that it was made from, so a frame is
// the same whether it finds them here or not.
struct FrameCache {
  InUse<Material> materials;
  InUse<Geometry> still_geometry;
  SharedTrees trees;
};

// Decodes a scene's meshes, displaces them and lays them out. `terrains` holds the baked surface of each of its
// terrains.
Geometry load_geometry(const Scene& scene, std::span<const Image> terrains, const Materials& materials,
                       const FindBitmap& find_bitmap, BlobSource& blobs, FrameCache& cache);

}  // namespace kiln::KILN_ISA
