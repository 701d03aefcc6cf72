#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("operation", R"("add")",
                   "add subtract multiply divide multiply_add cross_product project reflect refract faceforward "
                   "dot_product distance length scale normalize absolute power sign minimum maximum round floor ceil "
                   "fraction modulo wrap snap sine cosine tangent",
                   "Those that math also has apply to each component"),
    vector_input("vector", "0", "The first operand"),
    vector_input("vector_2", "0", "The second operand"),
    vector_input("vector_3", "0", "The third operand of multiply_add, faceforward and wrap"),
    number_input("scale", "1", "The factor of scale, or the ratio of indices of refract"),
    node_outputs("vector value"),
});

Vec3 refracted(const Vec3& incident, const Vec3& towards, Float ratio) {
  const Vec3 normal = normalize(towards);
  const Float cosine = dot(normal, incident);
  const Float squared = 1.0F - square(ratio) * (1.0F - square(cosine));
  return select(squared < 0.0F, Vec3(0.0F), incident * ratio - normal * fma(ratio, cosine, safe_sqrt(squared)));
}

VectorSocket vector_result(const Node& node, std::string_view operation, const VectorSocket& a) {
  if (operation == "scale") return calculate(node, "multiply", a, VectorSocket::of(node.number("scale")));
  if (operation == "normalize") return node.apply([](const Vec3& v) { return normalize(v); }, a);
  if (operation == "fraction") return calculate(node, "fract", a);
  const VectorSocket b = node.vector("vector_2");
  if (operation == "cross_product") return node.apply([](const Vec3& v, const Vec3& w) { return cross(v, w); }, a, b);
  if (operation == "project") {
    return node.apply([](const Vec3& v, const Vec3& on) { return on * safe_divide(dot(v, on), dot(on, on)); }, a, b);
  }
  if (operation == "reflect") {
    return node.apply([](const Vec3& v, const Vec3& normal) { return -reflect(v, normalize(normal)); }, a, b);
  }
  if (operation == "refract") return node.apply(refracted, a, b, node.number("scale"));
  const VectorSocket c = node.vector("vector_3");
  if (operation != "faceforward") return calculate(node, operation, a, b, c);
  return node.apply([](const Vec3& v, const Vec3& incident,
                       const Vec3& reference) { return select(dot(reference, incident) < 0.0F, v, -v); },
                    a, b, c);
}

void compile(Node& node) {
  const std::string operation = node.parameters()["operation"].text();
  const VectorSocket a = node.vector("vector");
  if (operation == "dot_product") {
    node.give("value", node.apply([](const Vec3& v, const Vec3& w) { return dot(v, w); }, a, node.vector("vector_2")));
  } else if (operation == "length" || operation == "distance") {
    const VectorSocket span = operation == "length" ? a : calculate(node, "subtract", a, node.vector("vector_2"));
    node.give("value", node.apply([](const Vec3& v) { return length(v); }, span));
  } else {
    node.give_vector("vector", vector_result(node, operation, a));
  }
}

}  // namespace

extern constexpr ShaderNodeType vector_math_shader_node{{"vector_math", "Arithmetic on vectors", kParameters}, compile};

}  // namespace kiln::KILN_ISA
