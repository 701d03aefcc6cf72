#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "import/gltf/document.h"

namespace kiln::gltf {

inline constexpr std::string_view kPointerExtension = "KHR_animation_pointer";
inline constexpr std::string_view kVisibilityPath = "extensions/KHR_node_visibility/visible";

// What an animation's channel changes. "/nodes/2/weights/0" is the path "weights/0" in item 2 of the nodes.
struct Pointer {
  enum class List : uint8_t { kNodes, kMeshes, kMaterials, kCameras, kLights };

  List list = List::kNodes;
  uint32_t index = 0;
  std::string_view path;
};

// Of a channel's target, which may also name a node in the plain way. Nothing if it leads to none of those lists.
std::optional<Pointer> pointer_of(const Document& document, const Field& target);

// The items of a list in which any animation changes a path that starts so.
std::set<uint32_t> animated_items(const Document& document, Pointer::List list, std::string_view path = {});

// A parameter of Kiln's that follows some of a glTF property's numbers.
struct MaterialTarget {
  std::string_view parameter;
  // The numbers in the property, and those of them that this takes.
  size_t width = 1;
  size_t first = 0;
  size_t count = width;
  std::string_view picture_key = "factor";
  std::optional<uint32_t> element;
  bool is_angle = false;
};

// Nothing for a path in a material that Kiln does not know, and no targets for one that changes no picture.
std::optional<std::vector<MaterialTarget>> material_targets(std::string_view path);

}  // namespace kiln::gltf
