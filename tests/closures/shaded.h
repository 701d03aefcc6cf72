#pragma once

#include <cmath>
#include <string>

#include "core/check.h"
#include "core/wide_sampling.h"
#include "shaders/closures/closures.h"
#include "shaders/graph/compiler.h"

namespace kiln::KILN_ISA {

inline glm::vec3 view_from(float degrees) {
  const float angle = degrees * kPi / 180;
  return {0.8F * std::sin(angle), 0.6F * std::sin(angle), std::cos(angle)};
}

inline ShadingPoint seen_from(float degrees, bool backfacing = false) {
  return {.backfacing = Mask::every(backfacing), .view = view_from(degrees), .ray = {.kinds = kCameraRay}};
}

inline glm::vec3 lane_of(const Vec3& v, int lane = 0) {
  return {v.x.lanes()[lane], v.y.lanes()[lane], v.z.lanes()[lane]};
}

// Evenly spread pairs, from a Fibonacci lattice.
inline Vec2 lattice_pair(int first, int count) {
  const Uint index = Uint::lane_index() + first;
  return {(to_float(as<Int>(index)) + 0.5F) / static_cast<float>(count), to_unit(index * 0x9e3779b9U + 0x12345678U)};
}

struct CompiledShader {
  explicit CompiledShader(const Value& surface) {
    const FindBitmap no_bitmaps;
    GraphCompiler compiler(check_variant(material_family, Value::object({{"type", "graph"}, {"surface", surface}})),
                           no_bitmaps);
    const GraphCompiler::Shader shader = compiler.shader("surface");
    program = compiler.program(shader.transparency, shader.emission, /*with_closures=*/true);
  }

  Program program;
};

// One shader's closures at one point.
struct Shaded {
  Shaded(const Value& surface, const ShadingPoint& at, const Closures::Options& options = {}) : point(at) {
    closures.begin(point, options);
    const Program::Results results = CompiledShader(surface).program.run(point, &closures);
    closures.finish();
    transparency = lane_of(results[0]);
    emission = lane_of(results[1]);
  }

  // Of one sample, as a path would carry it.
  Color weight(const Vec2& random) const {
    const Closures::Sample sample = closures.sample(random);
    const Closures::Scatter scatter = closures.evaluate(sample.direction);
    return select(sample.valid & (scatter.density > 0.0F), scatter.value / scatter.density, Color(0.0F));
  }

  template <class Term>
  static glm::vec3 mean(int count, const Term& term) {
    Color sum(0.0F);
    for (int first = 0; first < count; first += kLanes) sum += term(lattice_pair(first, count));
    return glm::vec3(lane_sum(sum.x), lane_sum(sum.y), lane_sum(sum.z)) / static_cast<float>(count);
  }
  glm::vec3 sampled_albedo() const {
    return mean(1 << 14, [&](const Vec2& random) { return weight(random); });
  }
  // From evaluate() alone.
  glm::vec3 integrated_albedo() const {
    return mean(1 << 18, [&](const Vec2& random) {
      return closures.evaluate(cap_direction(sample_disc(random), 2.0F)).value * (4 * kPi);
    });
  }

  ShadingPoint point;
  Closures closures;
  glm::vec3 transparency, emission;
};

}  // namespace kiln::KILN_ISA
