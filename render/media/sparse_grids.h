#pragma once

#include <memory>
#include <vector>

#include "core/blob.h"
#include "render/media/volume_grids.h"
#include "scene/scene.h"

namespace kiln::KILN_ISA {

// One for each of the scene's sets of grids. Throws Error if a blob is damaged.
std::vector<std::shared_ptr<const VolumeGrids>> load_grids(const Scene& scene, BlobSource& blobs);

}  // namespace kiln::KILN_ISA
