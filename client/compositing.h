#pragma once

#include <stop_token>

#include "picture/delivery.h"

namespace kiln {

// Has Blender apply a compositor to each frame of a render on its way to `files`. `compositor` is the content of a
// Blender file, as in Job. Blender is started when the first frame arrives.
std::unique_ptr<Delivery> with_compositor(std::unique_ptr<Delivery> files, const Value& settings,
                                          std::string compositor, const std::stop_token& stop);

}  // namespace kiln
