#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/rotation.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("vector_type", R"("point")", "point texture vector normal",
                   "Texture is the inverse of point, and so moves a pattern. The last two ignore the location"),
    vector_input("vector", "0", "The vector"),
    vector_input("location", "0", "Is added last"),
    vector_input("rotation", "0", "Radians about x, then y, then z"),
    vector_input("scale", "1", "Multiplies the vector first"),
});

// The matrix is a step of its own, so that it is worked out only once if it is constant.
auto columns_of(const Node& node) {
  return node.apply(
      [inverse = node.is("vector_type", "texture"), normal = node.is("vector_type", "normal")](const Vec3& angles,
                                                                                               const Vec3& scale) {
        const auto [x, y, z, origin] = euler_rotation(angles);
        const Vec3 by = inverse || normal ? safe_divide(Vec3(1.0F), scale) : scale;
        if (!inverse) return std::tuple(x * by.x, y * by.y, z * by.z);
        return std::tuple(Vec3(x.x, y.x, z.x) * by, Vec3(x.y, y.y, z.y) * by, Vec3(x.z, y.z, z.z) * by);
      },
      node.vector("rotation"), node.vector("scale"));
}

void compile(Node& node) {
  VectorSocket vector = node.vector("vector");
  if (node.is("vector_type", "texture")) vector = calculate(node, "subtract", vector, node.vector("location"));
  const auto [x, y, z] = columns_of(node);
  const auto formula = [unit = node.is("vector_type", "normal")](const Vec3& v, const Vec3& first, const Vec3& second,
                                                                 const Vec3& third, const Vec3& origin) {
    const Vec3 moved = Transform{first, second, third, origin}.point(v);
    return unit ? normalize(moved) : moved;
  };
  const VectorSocket origin = node.is("vector_type", "point") ? node.vector("location") : VectorSocket();
  node.give_vector("vector", node.apply(formula, vector, x, y, z, origin));
}

}  // namespace

extern constexpr ShaderNodeType mapping_shader_node{{"mapping", "Scales, turns and moves a vector", kParameters},
                                                    compile};

}  // namespace kiln::KILN_ISA
