#include <libexif/exif-data.h>

#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <string>

#include "image_io/decoders.h"

namespace kiln {

Orientation Orientation::of_code(unsigned code) {
  constexpr std::array<Orientation, 9> kByCode{{{},
                                                {},
                                                {.flip_x = true},
                                                {.flip_x = true, .flip_y = true},
                                                {.flip_y = true},
                                                {.transposed = true},
                                                {.transposed = true, .flip_y = true},
                                                {.transposed = true, .flip_x = true, .flip_y = true},
                                                {.transposed = true, .flip_x = true}}};
  return code < kByCode.size() ? kByCode[code] : Orientation();
}

Exif read_exif(std::string_view block) {
  if (block.empty()) return {};
  constexpr std::string_view kMark("Exif\0\0", 6);
  const std::string marked = std::string(block.starts_with(kMark) ? "" : kMark).append(block);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(reinterpret_cast<const uint8_t*>(marked.data()), marked.size()), exif_data_unref);
  if (!data) throw std::bad_alloc();
  Exif exif;
  const ExifEntry* turn = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (turn != nullptr && turn->format == EXIF_FORMAT_SHORT && turn->size >= sizeof(ExifShort)) {
    exif.orientation = Orientation::of_code(exif_get_short(turn->data, exif_data_get_byte_order(data.get())));
  }
  const ExifEntry* rules =
      exif_content_get_entry(data->ifd[EXIF_IFD_INTEROPERABILITY], EXIF_TAG_INTEROPERABILITY_INDEX);
  exif.is_adobe_rgb =
      rules != nullptr && std::string_view(reinterpret_cast<const char*>(rules->data), rules->size).starts_with("R03");
  return exif;
}

}  // namespace kiln
