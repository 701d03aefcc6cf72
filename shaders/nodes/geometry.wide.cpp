#include "shaders/graph/node.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/tangents.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    node_outputs("position normal tangent true_normal incoming parametric backfacing pointiness random_per_island"),
});

void compile(Node& node) {
  node.give_vector("position", node.position());
  node.give_vector("normal", node.normal());
  node.give_vector("tangent", surface_tangent(node));
  node.give_vector("true_normal", node.apply_on_surface([](const ShadingPoint& point) { return point.face_normal; }));
  node.give_vector("incoming", node.apply_to_ray([](const ShadingPoint& point) { return point.view; }));
  node.give_vector("parametric",
                   node.apply([](const Vec3& of) { return Vec3(1.0F - of.x - of.y, of.x, 0.0F); }, node.weights()));
  node.give("backfacing", node.apply_to_ray([](const ShadingPoint& point) { return one_if(point.backfacing); }));
  node.give("pointiness", node.attribute(".pointiness").value.x);
  node.give("random_per_island", node.attribute(".random_per_island").value.x);
}

}  // namespace

extern constexpr ShaderNodeType geometry_shader_node{
    {"geometry", "The shape of the surface where it is shaded, in world space", kParameters}, compile};

}  // namespace kiln::KILN_ISA
