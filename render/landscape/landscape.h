#pragma once

#include <span>

#include "core/blob.h"
#include "core/image.h"
#include "scene/scene.h"

namespace kiln {

// How many of a kernel's inputs, from the first, are what was baked of the scene's terrains.
size_t count_terrain_inputs(const Scene& scene);

// Appends the ground, water, grass and scattered models of a scene's terrains, in as much detail as its dicing asks
// for. `inputs` holds what was baked of them.
void add_landscapes(const Scene& scene, std::span<const Image> inputs, BlobSource& blobs, std::vector<Mesh>& meshes,
                    std::vector<Instance>& instances);

// Lifts a camera whose heights are measured from the ground, and the dicing's camera if it is the same.
void resolve_grounded_view(Scene& scene, std::span<const Image> inputs);

}  // namespace kiln
