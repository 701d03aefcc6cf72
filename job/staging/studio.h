#pragma once

#include <string>

#include "import/model/model.h"

namespace kiln {

// A photographer's studio, for scenes that bring no light of their own.

// A Bitmap of soft key, fill and rim lights, for a camera that stands where the map's middle is.
std::string studio_map();

// Towards the key light, for a camera that looks from this azimuth.
glm::dvec3 studio_key_light(double camera_azimuth);

// The radiance of the floor far from the subject. With this as the backdrop, there is no horizon.
glm::vec3 studio_backdrop();

// A disc that seems endless around a subject of radius one, and is lighter near it.
MeshPart studio_floor();
Value studio_floor_material();

}  // namespace kiln
