#include "picture/frame_layout.h"

#include "picture/bands.h"
#include "picture/passes.h"

namespace kiln {

FrameLayout::FrameLayout(const RenderOptions& render)
    : windows{render.region(), Rect::of(render.size)},
      shown(render.crop && render.crop->keep_frame ? windows.display : windows.data) {}

FrameLayout::FrameLayout(const ImportedPicture& image)
    : windows{image.data_window(), image.display_window(), static_cast<float>(image.pixel_aspect.value_or(1))},
      shown(windows.display) {}

ShownPicture::ShownPicture(const FrameLayout& layout, const Raster& picture) : picture_(picture), shown_(layout.shown) {
  if (layout.shows_data_window()) return;
  shown_.x -= layout.windows.data.x;
  shown_.y -= layout.windows.data.y;
  moved_ = numbered_bands(shown_.size(), *this);
}

Blob ShownPicture::get(const Hash& name) {
  Image tile(moved_.tiling.rect(band_number(name)), Passes::kPictureChannels);
  const Rect wanted{shown_.x, shown_.y + tile.rect().y, shown_.width, tile.rect().height};
  if (const Rect known = wanted.intersection(Rect::of(picture_.size())); !known.empty()) {
    const Image part = picture_.read(known);
    for (int channel = 0; channel < std::min(tile.channels(), part.channels()); ++channel) {
      for (int y = known.y; y < known.bottom(); ++y)
        std::copy_n(part.cell(channel, known.x, y), known.width, tile.cell(channel, known.x - shown_.x, y - shown_.y));
    }
  }
  return std::make_shared<const std::string>(tile.encode());
}

}  // namespace kiln
