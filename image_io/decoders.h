#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/rect.h"
#include "image_io/color_space.h"

namespace kiln {

// How a photograph's stored pixels must be turned to stand upright.
struct Orientation {
  // Stored rows become columns.
  bool transposed = false;
  // These count the stored columns from the right, and the stored rows from the bottom.
  bool flip_x = false;
  bool flip_y = false;

  // From the code that Exif and TIFF share.
  static Orientation of_code(unsigned code);
};

struct Exif {
  Orientation orientation;
  // A camera that is set to Adobe RGB says so here, and stores no profile.
  bool is_adobe_rgb = false;
};

// Takes a file's Exif block, with or without the "Exif" that JPEG puts before it.
Exif read_exif(std::string_view block);

enum class Alpha : uint8_t {
  kStraight,
  kPremultiplied,
  // The picture is opaque. A fourth channel, such as a selection saved in a TIFF file, is only a number.
  kNone,
};

// A picture's numbers as its file has them, and what the file says they mean.
struct DecodedImage {
  // A Bitmap blob. Its floats are finite, and may be negative.
  std::string bitmap;
  ColorSpace color;
  Alpha alpha = Alpha::kStraight;
  Orientation orientation;
  bool is_cube_map = false;

  // An EXR file's, unless both are the same and start at zero.
  struct Windows {
    Rect data, display;
  };
  std::optional<Windows> windows;
  float pixel_aspect = 1;
};

// Each throws InputError with the cause. This one tells the format by the content.
DecodedImage decode_file(std::string_view file, const Warn& warn);

DecodedImage decode_png(std::string_view file);
DecodedImage decode_jpeg(std::string_view file, const Warn& warn);
DecodedImage decode_webp(std::string_view file);
DecodedImage decode_radiance(std::string_view file);
DecodedImage decode_exr(std::string_view file, const Warn& warn);
// Nothing unless it is a run-length BMP file.
std::optional<DecodedImage> decode_bmp_runs(std::string_view file);
// Nothing unless it is a DDS file of uncompressed pixels that OpenImageIO may not know.
std::optional<DecodedImage> decode_plain_dds(std::string_view file);
// A DDS file of compressed blocks, with a header that OpenImageIO knows. Empty if the file needs no other.
std::string plainer_dds(std::string_view file);
// Nothing unless it is in one of the formats that are left to OpenImageIO.
std::optional<DecodedImage> decode_with_openimageio(std::string_view file, const Warn& warn);
// BMP, TGA, GIF, and the commonest kinds of PSD and PNM.
DecodedImage decode_with_stb(std::string_view file);
bool is_deep_pnm(std::string_view file);

// The content of one of a PSD file's resources. Empty if it has none, or is another kind of file.
std::string_view psd_resource(std::string_view file, uint32_t id);

// Refuses a large picture whose file is far too short to hold it, before memory is set aside for it.
void expect_enough_bytes(std::string_view file, Size size);

// The unsigned number in up to four bytes of a file. Bytes past its end are left out.
uint32_t big_endian(std::string_view file, size_t start, size_t count);
uint32_t little_endian(std::string_view file, size_t start, size_t count);

// Brighter float texels are clamped to this, so that their squares and sums stay finite.
inline constexpr float kBrightestTexel = 1e15F;

}  // namespace kiln
