#pragma once

#include <array>

#include "core/parameter.h"

namespace kiln {

inline constexpr auto kCropAreaParameters = std::to_array<Parameter>({
    {.name = "latitude",
     .type = Type::kVector2,
     .range = {-90, 90},
     .unit = "degrees",
     .help = "[south, north], or with a size, the one number of the middle. South of the equator is negative."},
    {.name = "longitude",
     .type = Type::kVector2,
     .range = {-360, 360},
     .unit = "degrees",
     .help = "[west, east], or with a size, the one number of the middle. West of Greenwich is negative."},
    {.name = "easting", .type = Type::kVector2, .help = "As a longitude, but in the first file's own coordinates."},
    {.name = "northing", .type = Type::kVector2, .help = "As a latitude, but in the first file's own coordinates."},
    {.name = "center",
     .type = Type::kVector2,
     .unit = "m",
     .help = "In place of those: the area's middle, east and south of the middle of the files."},
    {.name = "size",
     .type = Type::kVector2,
     .range = {1e-3, 1e8},
     .unit = "m",
     .help = "The area's width and length, around its middle."},
});
inline constexpr Declaration kCropArea{"area", "The part of some georeferenced files that is read.",
                                       kCropAreaParameters};
inline constexpr Parameter kCropParameter{
    .name = "crop", .type = Type::kObject, .object = &kCropArea, .help = "Reads only this area."};

}  // namespace kiln
