#pragma once

#include "picture/delivery.h"

namespace kiln {

// For `kiln render --stream`: prints each tile as it lands, as a line of JSON and then its pixels, and writes no file.
std::unique_ptr<Delivery> open_tile_stream(const Value& settings);

}  // namespace kiln
