#pragma once

#include "client/console.h"
#include "picture/delivery.h"

namespace kiln {

using ByteSink = std::function<void(std::string_view)>;

// For `kiln render --stream`: prints each tile as it lands, as a line of JSON and then its pixels, and writes no file.
std::unique_ptr<Delivery> open_tile_stream(const Value& settings, ByteSink write = Console::print_bytes);

}  // namespace kiln
