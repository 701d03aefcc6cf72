#include "image_io/openimageio/module.h"

#include <OpenImageIO/imageio.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace kiln {
namespace {

using Input = OIIO::ImageInput::unique_ptr;

Input open_as(const char* format, const char* path, bool raw_color) {
  OIIO::ImageSpec options;
  options.attribute("oiio:UnassociatedAlpha", 1);
  options.attribute("oiio:RawColor", raw_color ? 1 : 0);
  Input input = OIIO::ImageInput::create(format);
  if (!input) throw std::runtime_error(OIIO::geterror());
  OIIO::ImageSpec spec;
  if (!input->open(path, spec, options)) throw std::runtime_error(input->geterror());
  // What it has got past, such as a damaged thumbnail, is forgotten.
  input->geterror();
  return input;
}

bool has_inks(const OIIO::ImageSpec& spec) {
  const auto space = spec.get_string_attribute("tiff:ColorSpace");
  return space == "CMYK" || (space == "color separated" && spec.nchannels > 4);
}

// These would be read as something other than the picture.
void refuse_misleading(const OIIO::ImageSpec& spec) {
  if (spec.depth > 1 || spec.deep) throw std::runtime_error("it is a volume");
  if (OIIO::Strutil::starts_with(spec.get_string_attribute("tiff:ColorSpace"), "LOGL")) {
    throw std::runtime_error("it is in LogLuv; save it with floats");
  }
  if (spec.get_int_attribute("tiff:subfiletype") == 1 && !spec.get_string_attribute("Make").empty()) {
    throw std::runtime_error("it is a camera's raw file; develop it first");
  }
}

int colors_of(std::string_view format, const OIIO::ImageSpec& spec) {
  if (has_inks(spec)) return 4;
  if (spec.nchannels == 2 && format == "dds" && spec.channelnames[1] != "A") return 2;
  return spec.nchannels < 3 || spec.alpha_channel == 1 ? 1 : 3;
}

SampleLayout layout_of(std::string_view format, const OIIO::ImageSpec& spec) {
  SampleLayout layout{.size = {spec.width, spec.height}, .colors = colors_of(format, spec)};
  layout.channels = std::min(spec.nchannels, layout.colors + 1);
  if (layout.channels < layout.colors) throw std::runtime_error("it lacks a channel");
  layout.sample_bytes = spec.format.is_floating_point() ? 4 : std::min(static_cast<int>(spec.format.size()), 2);
  if (layout.colors == 4) layout.sample_bytes = std::min(layout.sample_bytes, 2);
  const bool says_not_alpha = format == "tiff" && spec.alpha_channel < 0 && !has_inks(spec);
  layout.has_alpha = layout.channels > layout.colors && !says_not_alpha;
  layout.is_premultiplied =
      format == "iff" || (format == "tiff" && !has_inks(spec) && spec.get_int_attribute("oiio:UnassociatedAlpha") == 0);
  layout.is_cineon_log = spec.get_string_attribute("oiio:ColorSpace") == "KodakLog" ||
                         spec.get_string_attribute("dpx:Transfer") == "Printing density";
  layout.is_cube_map = spec.get_string_attribute("textureformat") == "CubeFace Environment";
  layout.orientation = spec.get_int_attribute("Orientation", 1);
  return layout;
}

// The rows that are read at once. OpenImageIO 2.4 overlooks damage in a TIFF strip that it unpacks whole, so rows come
// singly wherever the file allows that.
int band_rows(const OIIO::ImageSpec& spec) {
  if (spec.tile_width > 0) return spec.tile_height;
  return spec.get_string_attribute("planarconfig") == "separate"
             ? spec.get_int_attribute("tiff:RowsPerStrip", spec.height)
             : 1;
}

bool read_band(OIIO::ImageInput& input, int top, int rows, const OIIO::TypeDesc& type, char* into) {
  const OIIO::ImageSpec& spec = input.spec();
  const int y = spec.y + top;
  if (spec.tile_width > 0) {
    return input.read_tiles(0, 0, spec.x, spec.x + spec.width, y, y + rows, spec.z, spec.z + 1, 0, spec.nchannels, type,
                            into);
  }
  if (rows == 1) return input.read_scanline(y, spec.z, type, into);
  return input.read_scanlines(0, 0, y, y + rows, spec.z, 0, spec.nchannels, type, into);
}

// A band at a time, so that a file which overstates its size fails before it has taken the memory.
void append_samples(OIIO::ImageInput& input, const SampleLayout& layout, std::string& result) {
  const OIIO::ImageSpec spec = input.spec();
  const OIIO::TypeDesc integers = layout.sample_bytes == 1 ? OIIO::TypeUInt8 : OIIO::TypeUInt16;
  const OIIO::TypeDesc type = layout.sample_bytes == 4 ? OIIO::TypeFloat : integers;
  const size_t kept_bytes = layout.channels * type.size();
  const size_t pixel_bytes = spec.nchannels * type.size();
  result.reserve(result.size() + kept_bytes * layout.size.area());
  const int band = std::clamp(band_rows(spec), 1, spec.height);
  // Its pages are taken only as they are written.
  const std::unique_ptr<char, void (*)(void*)> pixels(static_cast<char*>(std::calloc(pixel_bytes * spec.width, band)),
                                                      std::free);
  if (!pixels) throw std::bad_alloc();
  for (int top = 0; top < spec.height; top += band) {
    const int rows = std::min(band, spec.height - top);
    // Some readers note an error and still report success.
    if (!read_band(input, top, rows, type, pixels.get()) || input.has_error())
      throw std::runtime_error(input.geterror());
    const size_t bytes = pixel_bytes * spec.width * rows;
    if (kept_bytes == pixel_bytes) {
      result.append(pixels.get(), bytes);
    } else {
      for (size_t at = 0; at < bytes; at += pixel_bytes) result.append(pixels.get() + at, kept_bytes);
    }
  }
}

}  // namespace

void kiln_read_samples(const char* format, const char* path, const std::function<void(Size)>& check_size,
                       std::string& result) {
  // Pictures are read side by side already. The attribute alone would first start a thread for each core.
  setenv("OPENIMAGEIO_THREADS", "1", 1);  // NOLINT(concurrency-mt-unsafe): this process has no other thread.
  OIIO::attribute("threads", 1);
  OIIO::attribute("try_all_readers", 0);
  // BC5 is for normal maps, and leaves their blue to be worked out.
  OIIO::attribute("dds:bc5normal", 1);
  Input input = open_as(format, path, false);
  if (has_inks(input->spec())) input = open_as(format, path, true);
  const OIIO::ImageSpec& spec = input->spec();
  refuse_misleading(spec);
  SampleLayout layout = layout_of(format, spec);
  check_size(layout.size);
  const OIIO::ParamValue* profile = spec.find_attribute("ICCProfile");
  layout.profile_bytes = profile != nullptr ? profile->datasize() : 0;
  result.assign(reinterpret_cast<const char*>(&layout), sizeof layout);
  if (profile != nullptr) result.append(static_cast<const char*>(profile->data()), layout.profile_bytes);
  append_samples(*input, layout, result);
}

}  // namespace kiln
