#include "core/attribute.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/strands.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    node_outputs("is_strand intercept length thickness tangent_normal random"),
});

void compile(Node& node) {
  const auto [is_strand, intercept, thickness] = node.apply_on_surface([](const ShadingPoint& point) {
    const RoundPoint round = point.queries->round_point();
    return std::tuple(one_if(round.on_strand), round.intercept, select(round.on_strand, 2.0F * round.radius, 0.0F));
  });
  node.give("is_strand", is_strand);
  node.give("intercept", intercept);
  node.give("length", node.attribute(kLengthAttribute).value.x);
  node.give("thickness", thickness);
  node.give_vector("tangent_normal", node.apply_to_ray([](const ShadingPoint& point) {
    const RoundPoint round = point.queries->round_point();
    return select(round.on_strand, normalize(fma(round.tangent, -dot(round.tangent, point.view), point.view)),
                  Vec3(0.0F));
  }));
  node.give("random", random_of(node, &RoundPoint::on_strand, node.constant(0)));
}

}  // namespace

extern constexpr ShaderNodeType curves_info_shader_node{
    {"curves_info", "The strand that is shaded. The intercept runs from 0 at its root to 1 at its tip", kParameters},
    compile};

}  // namespace kiln::KILN_ISA
