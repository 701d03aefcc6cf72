#pragma once

// The kernels that work on traced tiles, and cast no ray.

#include "core/stage.h"

namespace kiln {

// Takes MergeParameters.
Image merge_pieces(const KernelCall& call);

// Takes DevelopParameters. Its input may lie elsewhere in its grid than the tile does in its own.
Image develop_picture(const KernelCall& call);

// The channels of each input in turn.
Image join_channels(const KernelCall& call);

// The same cells, with this corner.
Image moved_to(Image image, int x, int y);

}  // namespace kiln
