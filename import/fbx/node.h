#pragma once

#include <optional>
#include <vector>

#include "import/fbx/document.h"
#include "import/fbx/take.h"

namespace kiln::fbx {

// An object of the type "Model", in its place in the scene.
struct SceneNode {
  const Object* object = nullptr;
  // It comes earlier in the list.
  std::optional<uint32_t> parent;
  // By a display layer, a level of detail or a visibility that no take changes, here or above.
  bool is_hidden = false;
  // It shows only while the animated visibility of each of these is on.
  std::vector<const Object*> switches;

  // "Show" hides a node without its children.
  bool can_show() const { return !is_hidden && object->properties.integer("Show", 1) != 0; }
};

// Throws InputError.
std::vector<SceneNode> read_hierarchy(const Document& document);

// A node's place within its parent, over the time of a take. It outlives the document.
class LocalTransform {
 public:
  LocalTransform(const Object& node, const Take& take);

  static bool depends_on(std::string_view property);
  void apply(double seconds, NodePose& pose) const;

 private:
  std::vector<AnimatedValue> values_;
  // Whether the order and the turns before and after the node's own apply.
  bool has_rotation_space_;
  RotationOrder order_;
};

// Places a node's mesh within it, and not its children.
glm::dmat4 geometric_transform(const Object& node);

ScaleInheritance scale_inheritance(const Object& node);

// From the file's own axes and unit to Kiln's.
glm::dmat4 root_transform(const Document& document);

// A node for the camera, to go inside the one that `node` makes. Nothing, with a warning, if it cannot be used.
std::optional<Node> read_camera(const Document& document, const Object& node, const Object& camera);

}  // namespace kiln::fbx
