#pragma once

#include <functional>

#include "import/elevation/map_frame.h"

namespace kiln {

// False only if the crop surely needs nothing of the file. `first` is the first of the node's files.
bool may_meet_crop(const HeightReader& file, const HeightReader& first, const Value& crop);

// The frame of the area that an import's "crop" names. Its samples are those of the finest file there, unless they
// cannot make up its "size". An area that reaches past the files ends with them, with a warning. Throws InputError.
MapFrame frame_of_crop(const std::vector<const HeightReader*>& files, const Value& crop,
                       const std::function<void(const std::string& warning)>& warn);

// Closes the files that lie outside the frame, and narrows the others to what it needs of them.
void narrow_to_frame(std::vector<HeightReader>& files, const MapFrame& frame);

}  // namespace kiln
