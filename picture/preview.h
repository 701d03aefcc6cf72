#pragma once

#include "picture/delivery.h"

namespace kiln {

// Keeps a render's picture files up to date with its drafts, until `files` writes them for good. They have no passes,
// effects or denoising meanwhile, and a video waits for its end. It returns `files` itself unless the settings ask for
// a preview.
std::unique_ptr<Delivery> with_preview(std::unique_ptr<Delivery> files, const Value& settings,
                                       const Destination& destination);

}  // namespace kiln
