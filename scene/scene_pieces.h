#pragma once

// A large scene of an animation is stored as a list of pieces, so that frames share the pieces that do not change.

#include <string_view>
#include <vector>

#include "core/blob.h"
#include "scene/scene.h"

namespace kiln {

// Takes what encode_scene() gave. Returns the name to load it by, and adds those of any pieces to `pieces`.
Hash store_in_pieces(std::string_view scene, BlobSink& blobs, std::vector<Hash>& pieces);

// Whether it was stored whole or in pieces. Throws Error.
Scene load_scene(const Hash& name, BlobSource& blobs);

}  // namespace kiln
