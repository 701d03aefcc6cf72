#pragma once

#include <string_view>
#include <vector>

namespace kiln {

inline constexpr int kMaxFrames = 10'000;
inline constexpr int kLastFrame = 999'999;

// Reads "1-100", "1-100x5" or "3,7-9". Returns the frames in order, each once. Throws InputError with the cause.
std::vector<int> parse_frames(std::string_view text);

// Exposure is metered on every few frames, from frame 1, within a fixed reach of the frame that it is for.
inline constexpr int kMeterStep = 4;
inline constexpr int kMeterReach = 12;
inline constexpr int kMaxMeterFrames = kMaxFrames * (2 * kMeterReach / kMeterStep + 1);

// The frames to meter for these, in order. Only in a loop do they start before frame 1.
std::vector<int> meter_frames_for(const std::vector<int>& frames, bool loops);

// The frames just before and after these, and not among them. Both lists are in order.
std::vector<int> neighbour_frames_of(const std::vector<int>& frames);

// Frame 1 is the start of an animation.
constexpr double seconds_at(double frame, double fps) { return (frame - 1) / fps; }

}  // namespace kiln
