#pragma once

#include <array>

#include "core/parameter.h"

namespace kiln {

inline constexpr Range kPictureSide{1, 32768};

// The "image" in a post job's settings, where kImage stands for the name of any blob. Stores hold the settings of
// earlier versions, which must still pass.
inline constexpr auto kPictureParameters = std::to_array<Parameter>({
    {.name = "size", .type = Type::kSize, .required = true, .range = kPictureSide},
    {.name = "tile", .type = Type::kInteger, .required = true, .range = kPictureSide},
    {.name = "tiles", .type = Type::kImage, .count = Count::kList, .required = true},
    {.name = "transparent", .type = Type::kBoolean, .fallback = "false"},
});
inline constexpr Declaration kPicture{.name = "image", .parameters = kPictureParameters};

}  // namespace kiln
