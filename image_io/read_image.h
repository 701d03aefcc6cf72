#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/blob.h"
#include "core/value.h"
#include "image_io/decoders.h"
#include "scene/settings.h"

namespace kiln {

// These take the content of a file in any format that docs/pictures.md lists, whatever its name. They throw InputError
// with the cause; the caller adds the file's name.

enum class TextureRole : uint8_t {
  // Converted from the file's colour space, with straight alpha.
  kColor,
  // The file's own numbers, such as roughness. Negative ones become 0.
  kAmount,
  // The file's own numbers, such as heights and normals.
  kSigned,
};

// Returns a Bitmap blob, which covers an EXR file's display window.
std::string make_texture(DecodedImage picture, TextureRole role, const Warn& warn);
// Whether make_texture() gives the same in every role.
bool suits_every_role(const DecodedImage& picture);
// The texture of a file's colours.
std::string decode_image(std::string_view file_bytes);

// Returns a Bitmap blob of opaque linear floats.
std::string decode_environment(std::string_view file_bytes, const Warn& warn = ignore_warning);

// Stores the picture as tiles of premultiplied linear RGBA, and turns a photograph upright. If one of a post job's
// checked `effects` spreads light, an EXR file's data window grows to fill its display window.
ImportedPicture import_picture(std::string_view file_bytes, BlobSink& blobs, const Value& effects = {},
                               const Warn& warn = ignore_warning);

}  // namespace kiln
