#pragma once

#include <functional>
#include <string_view>

#include "core/image.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {

// Fused nodes take turns on one block of samples, which is small enough to stay in the cache.
inline constexpr int kNodeBlockWidth = 64;
inline constexpr int kNodeBlockHeight = 32;
inline constexpr int kNodeBlockArea = kNodeBlockWidth * kNodeBlockHeight;

// A node's values from a block's first sample on. A stride of zero repeats one row, or one channel.
struct FieldView {
  const float* first = nullptr;
  ptrdiff_t row_stride = 0;
  ptrdiff_t channel_stride = 0;

  static FieldView of(const Image& image, int channel, const Rect& block, int channels = 1) {
    return {image.cell(channel, block.x, block.y), image.stride(),
            channels > 1 ? image.stride() * image.rect().height : 0};
  }
  const float* at(int x, int y, int channel = 0) const { return first + channel * channel_stride + y * row_stride + x; }
};

struct NodeBlock {
  Rect rect;
  // Metres east and south by which a warp moves each sample, in two channels. Null where there is no warp.
  const FieldView* displacement = nullptr;
  int channels = 1;
  float* results = nullptr;

  // Counted from the block's first sample.
  float* result(int x, int y, int channel = 0) const {
    return results + ptrdiff_t{channel * kNodeBlockArea + y * kNodeBlockWidth + x};
  }
};

using BlockFunction = std::function<void(const NodeBlock&)>;

// What a fused node is given once for each tile.
struct Wiring {
  Value parameters;
  MapGrid grid;
  uint32_t seed = 0;
  // The values of a parameter that may name a node. The view follows the current block.
  std::function<const FieldView*(std::string_view parameter)> field;
  // Zero for the main result, then those of NodeType::extra_results.
  int result = 0;
};

}  // namespace kiln
