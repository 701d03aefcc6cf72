#include "shaders/graph/node.h"
#include "shaders/nodes/support/spaces.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    node_outputs("view_vector view_z_depth view_distance"),
});

void compile(Node& node) {
  // Bumps do not move it. It takes the position only so that a volume knows that it varies.
  const auto [direction, depth, distance] = node.apply_to_ray(
      [](const ShadingPoint& point, const Vec3& /*position*/) {
        const Transform view = view_to_world(point);
        const Vec3 seen = view.transposed(point.position - view.origin);
        return std::tuple(normalize(seen), seen.z, length(seen));
      },
      node.position());
  node.give_vector("view_vector", direction);
  node.give("view_z_depth", depth);
  node.give("view_distance", distance);
}

}  // namespace

extern constexpr ShaderNodeType camera_data_shader_node{
    {"camera_data", "Where the point lies from the camera", kParameters}, compile};

}  // namespace kiln::KILN_ISA
