#pragma once

#include <string>
#include <string_view>

#include "scene/scene.h"

namespace kiln {

inline constexpr uint32_t kMostStrands = 1 << 24;  // in one mesh
inline constexpr uint32_t kMostRibbonSteps = 16;

// The stored forms of a scene and its meshes. Decoding checks all that scene.h promises, and throws Error.
std::string encode_scene(const Scene& scene);
Scene decode_scene(std::string_view blob);

std::string encode_mesh(const Mesh& mesh);
Mesh decode_mesh(std::string_view blob);

}  // namespace kiln
