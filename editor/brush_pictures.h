#pragma once

#include "core/rect.h"
#include "editor/job_folder.h"
#include "editor/packet.h"

namespace kiln {

// The brush works on grey PNG files, which the page holds as 16-bit samples. Both functions throw InputError.

inline constexpr int kLargestPaintedSide = 4097;

// Keeps the samples as an unsaved picture, and returns its hash.
Hash store_painting(JobFolder& folder, Size size, std::string_view samples);

// Sends the samples of an unsaved picture, or else of the file with this name, of which a copy is then kept.
void send_painting(JobFolder& folder, const std::string& name, const std::string& unsaved, const Packet::Sink& sink);

}  // namespace kiln
