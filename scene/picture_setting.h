#pragma once

#include <array>

#include "core/parameter.h"

namespace kiln {

inline constexpr Range kPictureSide{1, 32768};
// As in OpenEXR.
inline constexpr Range kPicturePlace{1 - 0x1p30, 0x1p30 - 1};

// The "image" in a post job's settings, where kImage stands for the name of any blob. Stores hold the settings of
// earlier versions, which must still pass.
inline constexpr auto kPictureParameters = std::to_array<Parameter>({
    {.name = "size", .type = Type::kSize, .required = true, .range = kPictureSide},
    {.name = "tile", .type = Type::kInteger, .required = true, .range = kPictureSide},
    {.name = "tiles", .type = Type::kImage, .count = Count::kList, .required = true},
    {.name = "transparent", .type = Type::kBoolean, .fallback = "false"},
    // An EXR file's windows, in its own coordinates: the corner of the first, and x, y, width and height of the second.
    {.name = "origin", .type = Type::kSize, .range = kPicturePlace},
    {.name = "display", .type = Type::kInteger, .count = Count::kList, .range = kPicturePlace},
    {.name = "pixel_aspect", .range = {1e-7, 1e7}},
});
inline constexpr Declaration kImportedPicture{.name = "image", .parameters = kPictureParameters};

}  // namespace kiln
