#pragma once

#include <memory>
#include <unordered_map>

#include "core/blob.h"
#include "core/check.h"
#include "import/import_log.h"
#include "import/pictures.h"
#include "scene/settings.h"

namespace kiln {

struct CheckedRenderJob;  // in job/declarations.h

struct ExportedScene;  // in import/blend/exported_scene.h
struct MeshPart;

using MeshNames = std::unordered_map<const MeshPart*, Hash>;

// A .blend's animation is staged one frame at a time. Each takes from the one before the meshes that have not changed.
struct FrameSequence {
  int frame = 0;
  std::shared_ptr<const ExportedScene> last_scene;
  // Of that scene's parts.
  MeshNames mesh_names;
};

// A render job on its way to becoming scenes.
struct Staging {
  const CheckedRenderJob& job;
  const CheckContext& context;
  ImportLog& log;
  Pictures& pictures;
  BlobSink& blobs;
  FrameSequence* sequence = nullptr;
};

// Imports a render job's files and stores a scene for each of its frames. Throws InputError.
RenderSettings stage_job(const Staging& staging);

// Adds what was staged for the next frame of a sequence to what was staged for those before.
void add_frame(RenderSettings& settings, RenderSettings next);

}  // namespace kiln
