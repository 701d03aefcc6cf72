#include "picture/frame_layout.h"

#include <cstring>

#include "picture/bands.h"
#include "picture/passes.h"

namespace kiln {
namespace {

Rect rect_at(glm::ivec2 position, const Value& size) {
  const glm::ivec2 sides(size.vec2());
  return {position.x, position.y, sides.x, sides.y};
}

// A float cannot hold every coordinate.
int coordinate(const Value& list, int index) { return static_cast<int>(list.items().at(index).integer()); }

Windows image_windows(const Value& image) {
  const Rect whole = rect_at({0, 0}, image["size"]);
  Windows windows{whole, whole, image.has("pixel_aspect") ? image["pixel_aspect"].number() : 1};
  if (const Value display = image["display"]; !display.is_null()) {
    windows.data = rect_at({coordinate(image["origin"], 0), coordinate(image["origin"], 1)}, image["size"]);
    windows.display = {coordinate(display, 0), coordinate(display, 1), coordinate(display, 2), coordinate(display, 3)};
  }
  return windows;
}

Windows render_windows(const Value& settings) {
  const Rect frame = rect_at({0, 0}, settings["size"]);
  const Value crop = settings["crop"];
  return {crop.is_null() ? frame : rect_at(glm::ivec2(crop["position"].vec2()), crop["size"]), frame};
}

}  // namespace

FrameLayout::FrameLayout(const Value& settings)
    : windows(settings.has("image") ? image_windows(settings["image"]) : render_windows(settings)),
      shown(settings.has("image") ? windows.display : windows.data) {}

ShownPicture::ShownPicture(const FrameLayout& layout, const Raster& picture) : picture_(picture), shown_(layout.shown) {
  if (layout.shows_data_window()) return;
  shown_.x -= layout.windows.data.x;
  shown_.y -= layout.windows.data.y;
  moved_ = {.tiling = {shown_.size(), {shown_.width, kBandRows}}, .blobs = this};
  for (int index = 0; index < moved_.tiling.count(); ++index)
    std::memcpy(moved_.tiles.emplace_back().digest.data(), &index, sizeof index);
}

Blob ShownPicture::get(const Hash& name) {
  int index = 0;
  std::memcpy(&index, name.digest.data(), sizeof index);
  Image tile(moved_.tiling.rect(index), Passes::kPictureChannels);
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
