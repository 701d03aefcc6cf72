#pragma once

#include "job/staging/objects.h"
#include "job/staging/scene_builder.h"

namespace kiln {

// Reads the terrain job that an object names, chooses its materials, and adds it to `imported`. `transform` is the
// object's, and `place` its place in the job.
void import_terrain_object(const JobObject& object, const glm::dmat4& transform, const std::string& place,
                           const Staging& staging, MaterialTable& materials, ImportedObjects& imported);

// The job's environment, given a sky whose sun stands to one side of a camera that looks from this azimuth.
JobEnvironment outdoor_environment(const Staging& staging, double camera_azimuth);

// For each of a frame's terrains, the sample around which its view needs the most detail.
std::vector<glm::ivec2> terrain_focus(const PosedScene& posed);

}  // namespace kiln
