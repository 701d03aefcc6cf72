#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <glm/vec3.hpp>

#include "core/image.h"

namespace kiln {

inline glm::vec3 mean_color(const Image& image, const Rect& region) {
  glm::dvec3 sum(0);
  for (int y = region.y; y < region.bottom(); ++y) {
    for (int x = region.x; x < region.right(); ++x)
      sum += glm::dvec3(image.at(0, x, y), image.at(1, x, y), image.at(2, x, y));
  }
  return sum / static_cast<double>(region.size().area());
}

inline glm::vec3 mean_color(const Image& image) { return mean_color(image, image.rect()); }

// Each channel is within a share of the expected value, or of 0.001 if that is more.
inline testing::AssertionResult is_near(const glm::vec3& actual, const glm::vec3& expected, float share = 0.01F) {
  for (int i = 0; i < 3; ++i) {
    if (std::abs(actual[i] - expected[i]) <= share * std::max(expected[i], 0.001F)) continue;
    return testing::AssertionFailure() << fmt::format("({}, {}, {}) is not ({}, {}, {})", actual.x, actual.y, actual.z,
                                                      expected.x, expected.y, expected.z);
  }
  return testing::AssertionSuccess();
}

}  // namespace kiln
