#pragma once

#include <algorithm>
#include <vector>

#include "core/value.h"
#include "core/wide_math.h"

namespace kiln::KILN_ISA {

// Joins pairs of an input and its result without overshooting. It is level beyond the first and the last.
class MonotoneCurve {
 public:
  // There must be a point. Those with the same input keep their order, and make a step.
  MonotoneCurve(const Value& pairs, bool smooth) {
    std::vector<glm::vec2> points;
    for (const Value& written : pairs.items()) {
      const glm::vec2 point = written.vec2();
      points.insert(std::ranges::upper_bound(points, point.x, {}, [](glm::vec2 each) { return each.x; }), point);
    }
    first_ = points.at(0).y;
    spans_ = spans_through(points, smooth);
  }

  KILN_INLINE Float operator()(Float value) const {
    Float result = first_;
    for (const Span& span : spans_) {
      const Mask reached = value >= span.start.x;
      if (!any(reached)) break;
      const Float t = saturate((value - span.start.x) / span.length);
      result = select(reached, fma(fma(fma(t, span.cubic, span.quadratic), t, span.linear), t, span.start.y), result);
    }
    return result;
  }

 private:
  // A cubic in t, which runs from 0 to 1 between two points.
  struct Span {
    glm::vec2 start;
    float length;
    float linear;
    float quadratic;
    float cubic;
  };

  // Tangents are the harmonic means of the neighbouring slopes, which keeps the curve monotone (Fritsch and Butland).
  static std::vector<Span> spans_through(const std::vector<glm::vec2>& points, bool smooth) {
    const auto slope = [&](size_t i) {
      const glm::vec2 step = points[i + 1] - points[i];
      return step.x > 0 ? step.y / step.x : 0;
    };
    const auto tangent = [&](size_t span, size_t neighbour) {
      if (!smooth || neighbour >= points.size() - 1) return slope(span);
      const float product = slope(span) * slope(neighbour);
      return product > 0 ? 2 * product / (slope(span) + slope(neighbour)) : 0;
    };
    std::vector<Span> spans;
    for (size_t i = 0; i + 1 < points.size(); ++i) {
      const glm::vec2 step = points[i + 1] - points[i];
      const float leaving = tangent(i, i - 1) * step.x;
      const float arriving = tangent(i, i + 1) * step.x;
      spans.push_back({points[i], std::max(step.x, std::numeric_limits<float>::min()), leaving,
                       3 * step.y - 2 * leaving - arriving, leaving + arriving - 2 * step.y});
    }
    return spans;
  }

  float first_;
  std::vector<Span> spans_;
};

}  // namespace kiln::KILN_ISA
