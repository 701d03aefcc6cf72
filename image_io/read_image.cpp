#include "image_io/read_image.h"

#include <tbb/parallel_for.h>

#include <atomic>
#include <glm/common.hpp>
#include <vector>

#include "core/bitmap.h"
#include "core/error.h"
#include "core/isa_list.h"
#include "core/tiling.h"
#include "image_io/linear_texels.h"
#include "shaders/effect.h"

namespace kiln {
namespace {

using Row = std::span<glm::vec4>;

constexpr int kPictureTile = 256;

// Calls visit(y, row) for each row of a float bitmap, from several threads.
template <class Visit>
void for_each_row(std::string& bitmap, const Visit& visit) {
  const Size size = Bitmap::view(bitmap).size();
  auto* texels = static_cast<glm::vec4*>(Bitmap::texels_of(bitmap));
  tbb::parallel_for(0, size.height, [&](int y) { visit(y, Row(texels + int64_t{y} * size.width, size.width)); });
}

void drop_negatives(Row row) {
  for (glm::vec4& texel : row) texel = glm::max(texel, 0.0F);
}

// Returns a float bitmap whose rows are made by fill(y, row). One that the picture holds is used again.
template <class Fill>
std::string as_floats(DecodedImage& picture, const LinearTexels& source, const Fill& fill) {
  std::string fresh = source.is_float() ? "" : Bitmap::allocate(source.size(), TexelFormat::kRgbaFloat);
  std::string& bitmap = source.is_float() ? picture.bitmap : fresh;
  for_each_row(bitmap, fill);
  return std::move(bitmap);
}

// Eight bits would band, and floats would take twice the memory.
std::string as_srgb(const LinearTexels& source) {
  const Size size = source.size();
  std::string bitmap = Bitmap::allocate(size, TexelFormat::kRgba16);
  auto* codes = static_cast<uint16_t*>(Bitmap::texels_of(bitmap));
  tbb::parallel_for(0, size.height, [&](int y) {
    std::vector<glm::vec4> row(size.width);
    source.read_straight(0, y, row);
    KILN_WIDE(active_isa(), encode_srgb_texels)(&row[0].x, size.width, codes + int64_t{4} * y * size.width);
  });
  return bitmap;
}

// What lies outside a data window.
glm::vec4 empty_texel(const DecodedImage& picture) { return {0, 0, 0, picture.alpha == Alpha::kNone ? 1 : 0}; }

// Makes the bitmap cover another part of the plane that the windows lie in.
void move_data_window(DecodedImage& picture, const Rect& wanted) {
  const Rect data = std::exchange(picture.windows->data, wanted);
  if (data == wanted) return;
  const Rect shared = data.intersection(wanted);
  const auto* stored = static_cast<const glm::vec4*>(Bitmap::texels_of(picture.bitmap));
  std::string moved = Bitmap::allocate(wanted.size(), TexelFormat::kRgbaFloat);
  for_each_row(moved, [&](int index, Row row) {
    std::ranges::fill(row, empty_texel(picture));
    const int y = wanted.y + index;
    if (y < shared.y || y >= shared.bottom()) return;
    std::copy_n(stored + int64_t{y - data.y} * data.width + (shared.x - data.x), shared.width,
                &row[shared.x - wanted.x]);
  });
  picture.bitmap = std::move(moved);
}

// Windows that do not meet would leave nothing, so the pixels then stand for the whole picture.
void show_display_window(DecodedImage& picture) {
  if (!picture.windows || picture.windows->data.intersection(picture.windows->display).empty()) return;
  move_data_window(picture, picture.windows->display);
}

Image upright_tile(const LinearTexels& source, const Orientation& turn, const Rect& rect) {
  const auto flipped = [](bool flip, int size, int start, int count) { return flip ? size - start - count : start; };
  const Rect turned = turn.transposed ? Rect{rect.y, rect.x, rect.height, rect.width} : rect;
  const int left = flipped(turn.flip_x, source.size().width, turned.x, turned.width);
  Image tile(rect, 4);
  const ptrdiff_t step = turn.transposed ? tile.stride() : 1;
  std::vector<glm::vec4> row(turned.width);
  for (int line = turned.y; line < turned.bottom(); ++line) {
    source.read_premultiplied(left, flipped(turn.flip_y, source.size().height, line, 1), row);
    if (turn.flip_x) std::ranges::reverse(row);
    for (int channel = 0; channel < 4; ++channel) {
      float* cells = turn.transposed ? tile.cell(channel, line, rect.y) : tile.cell(channel, rect.x, line);
      for (int i = 0; i < turned.width; ++i) cells[i * step] = (&row[i].x)[channel];
    }
  }
  return tile;
}

bool is_opaque(const Image& tile) {
  for (int y = tile.rect().y; y < tile.rect().bottom(); ++y) {
    const std::span alphas(tile.cell(3, tile.rect().x, y), tile.rect().width);
    if (std::ranges::any_of(alphas, [](float alpha) { return alpha < 1; })) return false;
  }
  return true;
}

}  // namespace

std::string make_texture(DecodedImage picture, TextureRole role, const Warn& warn) {
  show_display_window(picture);
  const bool is_float = Bitmap::view(picture.bitmap).format() == TexelFormat::kRgbaFloat;
  if (role != TextureRole::kColor) {
    if (is_float && role == TextureRole::kAmount)
      for_each_row(picture.bitmap, [](int, Row row) { drop_negatives(row); });
    return std::move(picture.bitmap);
  }
  if (!is_float && picture.alpha != Alpha::kPremultiplied &&
      make_color_transform(picture.color, false, warn).is_default) {
    return std::move(picture.bitmap);
  }
  const LinearTexels source(picture, warn);
  if (!is_float && !source.exceeds_white()) return as_srgb(source);
  return as_floats(picture, source, [&](int y, Row row) {
    source.read_straight(0, y, row);
    drop_negatives(row);
  });
}

bool suits_every_role(const DecodedImage& picture) {
  return Bitmap::view(picture.bitmap).format() != TexelFormat::kRgbaFloat && picture.alpha != Alpha::kPremultiplied &&
         make_color_transform(picture.color, false, ignore_warning).is_default;
}

std::string decode_image(std::string_view file_bytes) {
  return make_texture(decode_file(file_bytes, ignore_warning), TextureRole::kColor, ignore_warning);
}

std::string decode_environment(std::string_view file_bytes, const Warn& warn) {
  DecodedImage picture = decode_file(file_bytes, warn);
  if (picture.is_cube_map) throw InputError("this is a cube map; save it in latitude and longitude");
  show_display_window(picture);
  const LinearTexels source(picture, warn);
  return as_floats(picture, source, [&](int y, Row row) {
    source.read_premultiplied(0, y, row);
    for (glm::vec4& texel : row) texel = {glm::max(glm::vec3(texel), 0.0F), 1};
  });
}

ImportedPicture import_picture(std::string_view file_bytes, BlobSink& blobs, const Value& effects, const Warn& warn) {
  DecodedImage picture = decode_file(file_bytes, warn);
  const auto spreads = [](const Value& effect) { return effect_named(effect["type"].text()).spreads; };
  if (picture.windows && std::ranges::any_of(effects.items(), spreads)) {
    const auto [data, display] = *picture.windows;
    move_data_window(picture,
                     Rect::between(std::min(data.x, display.x), std::min(data.y, display.y),
                                   std::max(data.right(), display.right()), std::max(data.bottom(), display.bottom())));
  }
  const LinearTexels source(picture, warn);
  const Size stored = source.size();
  const Tiling tiling{picture.orientation.transposed ? Size{stored.height, stored.width} : stored,
                      {kPictureTile, kPictureTile}};
  std::vector<Hash> names(tiling.count());
  std::atomic<bool> transparent = false;
  tbb::parallel_for(0, tiling.count(), [&](int index) {
    const Image tile = upright_tile(source, picture.orientation, tiling.rect(index));
    if (!is_opaque(tile)) transparent = true;
    names[index] = blobs.put(tile.encode());
  });
  ImportedPicture imported{
      .size = tiling.grid, .tile = kPictureTile, .transparent = transparent, .tiles = std::move(names)};
  if (picture.pixel_aspect != 1) imported.pixel_aspect = picture.pixel_aspect;
  if (picture.windows) {
    const auto& [data, display] = *picture.windows;
    imported.origin = {data.x, data.y};
    imported.display = display;
    if (data.intersection(display) != display && picture.alpha != Alpha::kNone) imported.transparent = true;
  }
  return imported;
}

}  // namespace kiln
