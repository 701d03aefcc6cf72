#pragma once

#include <cstdint>
#include <vector>

#include "tests/support/scratch_folder.h"

namespace kiln {

inline constexpr uint32_t kMillionTriangleCells = 708;

// Writes one model, a square of that many cells a side, in each format that Kiln imports. Returns the files.
std::vector<std::filesystem::path> write_hills(const ScratchFolder& folder, uint32_t cells);

}  // namespace kiln
