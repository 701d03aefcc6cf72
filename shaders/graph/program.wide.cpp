#include "shaders/graph/program.h"

namespace kiln::KILN_ISA {

Program::Results Program::run(const ShadingPoint& point, Closures* closures) const {
  Results values;
  run(point, results, values.data(), closures);
  return values;
}

void Program::run(const ShadingPoint& point, std::span<const VectorSocket> sockets, Vec3* values,
                  Closures* closures) const {
  std::array<Float, 1024> on_stack;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would be cleared first.
  const std::unique_ptr<Float[]> on_heap(registers > std::ssize(on_stack) ? new Float[registers] : nullptr);
  const Evaluation evaluation{point, on_heap ? on_heap.get() : on_stack.data(), closures};
  for (const auto [index, value] : constants) evaluation.registers[index] = value;
  for (const std::shared_ptr<const Step>& step : steps) step->run(evaluation);
  for (const VectorSocket& socket : sockets) *values++ = evaluation[socket];
}

Transform Transform::inverse() const {
  const Float volume = dot(x, cross(y, z));
  const Float scale = select(abs(volume) > 1e-37F, 1.0F / volume, 0.0F);
  const Transform rows{cross(y, z) * scale, cross(z, x) * scale, cross(x, y) * scale};
  return {{rows.x.x, rows.y.x, rows.z.x},
          {rows.x.y, rows.y.y, rows.z.y},
          {rows.x.z, rows.y.z, rows.z.z},
          -rows.transposed(origin)};
}

Vec2 ShadingPoint::weights_at(const Vec3& offset) const {
  const auto [first, second, third] = queries->corners();
  const Vec3 across = cross(third - first, face_normal);
  const Float area = dot(second - first, across);
  const Float scale = select(abs(area) > 1e-30F, 1.0F / area, 0.0F);
  return {fma(dot(offset, across), scale, weights.x),
          fma(dot(offset, cross(face_normal, second - first)), scale, weights.y)};
}

}  // namespace kiln::KILN_ISA
