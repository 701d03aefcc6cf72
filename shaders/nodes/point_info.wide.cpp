#include "shaders/nodes/support/strands.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    node_outputs("position radius random"),
});

void compile(Node& node) {
  const auto [position, radius] = node.apply_on_surface([](const ShadingPoint& point) {
    const RoundPoint round = point.queries->round_point();
    return std::tuple(select(round.on_sphere, round.middle, Vec3(0.0F)), select(round.on_sphere, round.radius, 0.0F));
  });
  node.give_vector("position", position);
  node.give("radius", radius);
  node.give("random", random_of(node, &RoundPoint::on_sphere, node.constant(0)));
}

}  // namespace

extern constexpr ShaderNodeType point_info_shader_node{
    {"point_info", "The sphere of a point cloud that is shaded, in world space", kParameters}, compile};

}  // namespace kiln::KILN_ISA
