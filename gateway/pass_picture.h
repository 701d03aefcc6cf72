#pragma once

#include "picture/delivery.h"
#include "scene/settings.h"

namespace kiln {

// The layers of a render's EXR files, such as "albedo".
std::vector<std::string> pass_names(const RenderSettings& render);

// Writes one pass of a render's only frame as a PNG, for looking at: colours in sRGB, vectors about middle grey, depth
// from white to black, positions as a grid of metres, and a colour for each object. Throws InputError if the job has no
// such pass.
std::unique_ptr<Delivery> open_pass_picture(const RenderSettings& render, const std::string& pass,
                                            const std::filesystem::path& file);

}  // namespace kiln
