#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <span>

namespace kiln {

// The finaliser of Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators", 2014.
class SplitMix {
 public:
  explicit SplitMix(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
  }
  // From 0 to just under 1.
  float unit() { return static_cast<float>(next() >> 40) * 0x1p-24F; }
  float between(float low, float high) { return low + (high - low) * unit(); }

 private:
  uint64_t state_;
};

// A square of Poisson-disc points that tiles the plane. No two are nearer than the spacing, even across its edges.
inline constexpr int kBlueNoisePeriod = 1 << 16;
inline constexpr int kBlueNoiseSpacing = 512;
// The points in a square whose side is the spacing, on average.
inline constexpr double kBlueNoiseDensity = 0.61;

struct BlueNoisePoint {
  glm::vec<2, uint16_t> place;
  // Spread evenly from 0 to 1. The points below any rank are blue noise too, with a wider spacing.
  float rank = 0;
};

// They are sorted by y.
std::span<const BlueNoisePoint> blue_noise();

}  // namespace kiln
