#include "picture/held_picture.h"

#include "picture/bands.h"

namespace kiln {

HeldPicture::HeldPicture(Image picture)
    : picture_(std::move(picture)), raster_(numbered_bands(picture_.rect().size(), *this)) {}

Blob HeldPicture::get(const Hash& name) {
  Image band(raster_.tiling.rect(band_number(name)), picture_.channels());
  band.paste(picture_);
  return std::make_shared<const std::string>(band.encode());
}

}  // namespace kiln
