#include "import/model/model.h"

namespace kiln {

glm::dmat4 NodePose::matrix() const {
  glm::dmat4 result = glm::mat4_cast(glm::normalize(rotation));
  for (int axis = 0; axis < 3; ++axis) result[axis] *= scale[axis];
  result[3] = {translation, 1};
  return result;
}

uint32_t duplicate_vertex(MeshPart& part, uint32_t vertex) {
  for_each_attribute(part, [vertex](auto& values) {
    if (!values.empty()) values.push_back(values[vertex]);
  });
  return static_cast<uint32_t>(part.mesh.positions.size() - 1);
}

Model rigid_model(std::vector<MeshPart> parts, std::vector<ModelMaterial> materials) {
  Node node;
  for (uint32_t i = 0; i < parts.size(); ++i) node.parts.push_back({.part = i, .material = i});
  return {.nodes = {std::move(node)}, .parts = std::move(parts), .materials = std::move(materials)};
}

}  // namespace kiln
