#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scene/formats/classic_material.h"

namespace kiln::fbx {

struct Picture {
  std::string path;
  std::optional<std::string> embedded;
};

// What Kiln takes from an FBX file, as plain values that can pass between processes.
struct Contents {
  // It has no materials yet.
  Model model;
  // In place of a ticket, each map has an index of `pictures`.
  std::vector<ClassicMaterial> materials;
  std::vector<Picture> pictures;
  bool has_blend_shapes = false;
};

// Throws InputError with the cause. On a damaged file, Assimp may also crash, or take all the memory that there is.
Contents read_contents(std::string_view file);

// The bytes are for this same program, and are never stored.
std::string pack(const Contents& contents);
Contents unpack(std::string bytes);

}  // namespace kiln::fbx
