#pragma once

namespace kiln {

// Frames are traced in squares of this side, aligned to the frame. A square's paths always run together and in the
// same order, so no pixel depends on how the frame is cut into tiles.
inline constexpr int kRenderBlock = 16;
// A block's pixels are numbered in Z order, so each run of this many is a square of 4 x 4.
inline constexpr int kPixelsInSquare = 16;

// A frame is premultiplied RGBA. With guides, the albedo and the normal that the camera sees follow, three channels
// each.
inline constexpr int kAlbedoGuide = 4;
inline constexpr int kNormalGuide = 7;
inline constexpr int kGuidedChannels = 10;

}  // namespace kiln
