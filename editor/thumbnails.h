#pragma once

#include "editor/preview.h"

namespace kiln {

// Sends a small map of each of the job's own nodes, unless the page has it, and the fault of each that has none.
void send_thumbnails(const EditedJob& job, const PreviewRequest& request, const PreviewEngine& engine,
                     const Packet::Sink& sink, const std::stop_token& stop);

}  // namespace kiln
