#pragma once

// How a pixel's samples are grouped. The grouping is the same whatever their number, and however they are shared among
// tasks, so the sums of floats are too.

#include <bit>

namespace kiln {

// A wave has this many samples of each pixel: enough to keep vectors full for several bounces, and few enough that
// its queues stay in the cache.
inline constexpr int kSamplesInWave = 16;

// Waves are averaged in pairs, and pairs of pairs, within a run. Each run is then added to all the samples before it.
// So a render can be carried on from the end of any run: 16, 32, 48, 64, 96, ... 256, 320, 384, 448, 512, 640, ...
constexpr int length_of_run_at(int sample) {
  if (sample < 256) return sample < 64 ? kSamplesInWave : 2 * kSamplesInWave;
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(sample))) / 4;
}
constexpr int start_of_run_at(int sample) { return sample - sample % length_of_run_at(sample); }
constexpr int end_of_run_at(int sample) { return start_of_run_at(sample) + length_of_run_at(sample); }

}  // namespace kiln
