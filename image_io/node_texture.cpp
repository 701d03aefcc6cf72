#include "image_io/node_texture.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/error.h"
#include "core/isa_list.h"
#include "image_io/read_image.h"

namespace kiln {
namespace {

ColorSpace color_space_named(std::string_view name) {
  constexpr int kSrgbCurve = 13;
  const auto srgb = ColorSpace::of_cicp(1, kSrgbCurve, /*full_range=*/true).curve;
  const auto rec1886 = ColorSpace::gamma(2.4);
  const auto linear = ColorSpace::gamma(1);
  const std::array<std::pair<std::string_view, ColorSpace>, 8> spaces{{
      {"display_p3", {.primaries = kDisplayP3, .curve = srgb}},
      {"rec1886", {.primaries = kRec709, .curve = rec1886}},
      {"rec2020", {.primaries = kRec2020, .curve = rec1886}},
      {"linear_p3", {.primaries = kDisplayP3, .curve = linear}},
      {"linear_rec2020", {.primaries = kRec2020, .curve = linear}},
      {"linear_xyz", {.primaries = kCieXyz, .curve = linear}},
      {"acescg", {.primaries = kAcesAp1, .curve = linear}},
      {"aces", {.primaries = kAcesAp0, .curve = linear}},
  }};
  for (const auto& [known, space] : spaces) {
    if (known == name) return space;
  }
  throw Error("there is no colour space named {}", name);
}

// Calls visit(texels, white) with the bitmap's texels as arrays of their own type.
template <class Visit>
void visit_texels(std::string& bitmap, const Visit& visit) {
  const Bitmap view = Bitmap::view(bitmap);
  const auto as = [&]<class Number>(Number white) {
    visit(std::span(static_cast<std::array<Number, 4>*>(Bitmap::texels_of(bitmap)), view.size().area()), white);
  };
  if (view.format() == TexelFormat::kRgba8) as(std::numeric_limits<uint8_t>::max());
  if (view.format() == TexelFormat::kRgba16) as(std::numeric_limits<uint16_t>::max());
  if (view.format() == TexelFormat::kRgbaFloat) as(1.0F);
}

bool is_opaque(std::string& bitmap) {
  bool opaque = false;
  visit_texels(bitmap, [&](auto texels, auto white) {
    opaque = std::ranges::all_of(texels, [&](const auto& texel) { return texel[3] == white; });
  });
  return opaque;
}

void make_opaque(std::string& bitmap) {
  visit_texels(bitmap, [](auto texels, auto white) {
    for (auto& texel : texels) texel[3] = white;
  });
}

void premultiply(std::string& bitmap) {
  visit_texels(bitmap, []<class Number>(auto texels, Number white) {
    constexpr float kRounding = std::is_integral_v<Number> ? 0.5F : 0;
    for (auto& texel : texels) {
      const float alpha = static_cast<float>(texel[3]) / white;
      for (int i = 0; i < 3; ++i) texel[i] = static_cast<Number>(texel[i] * alpha + kRounding);
    }
  });
}

std::string tile_of(const Bitmap& level, const Rect& rect) {
  const size_t bytes = texel_bytes(level.format());
  std::string tile(MipmapIndex::kTileHeader);
  tile.reserve(tile.size() + rect.size().area() * bytes);
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    tile.append(static_cast<const char*>(level.texels()) + (y * level.size().width + rect.x) * bytes,
                rect.width * bytes);
  }
  return tile;
}

std::string halved(const Bitmap& larger, bool is_srgb, Size size) {
  std::string bitmap = Bitmap::allocate(size, larger.format());
  auto* rows = static_cast<char*>(Bitmap::texels_of(bitmap));
  const size_t row_bytes = size.width * texel_bytes(larger.format());
  tbb::parallel_for(0, size.height,
                    [&](int y) { KILN_WIDE(active_isa(), halve_row)(larger, is_srgb, size, y, rows + y * row_bytes); });
  return bitmap;
}

}  // namespace

NodeBitmap make_node_texture(DecodedImage picture, const NodeTextureOptions& options, const Warn& warn) {
  const auto& [space, alpha_mode] = options;
  const bool is_data = space == "non_color";
  const bool keeps_numbers = is_data || space == "linear" || space == "srgb";
  const bool is_packed = is_data || alpha_mode == "channel_packed";
  if (!keeps_numbers && space != "auto") picture.color = color_space_named(space);
  if (alpha_mode == "none" || (alpha_mode == "auto" && picture.alpha == Alpha::kNone && !is_data)) {
    picture.alpha = Alpha::kNone;
    make_opaque(picture.bitmap);
  } else if (alpha_mode != "auto" && picture.alpha != Alpha::kNone) {
    picture.alpha = alpha_mode == "premultiplied" ? Alpha::kPremultiplied : Alpha::kStraight;
  }
  // Converting colours leaves them straight.
  const bool is_premultiplied = keeps_numbers && picture.alpha == Alpha::kPremultiplied;
  NodeBitmap texture{
      make_texture(std::move(picture), keeps_numbers ? TextureRole::kSigned : TextureRole::kColor, warn)};
  texture.is_srgb = holds_srgb(space, Bitmap::view(texture.bitmap).format());
  texture.is_opaque = is_opaque(texture.bitmap);
  if (!texture.is_opaque && !is_packed && !is_premultiplied) premultiply(texture.bitmap);
  return texture;
}

MipmapIndex store_mipmap(NodeBitmap texture, BlobSink& blobs) {
  std::string& bitmap = texture.bitmap;
  MipmapIndex index{Bitmap::view(bitmap).size(), Bitmap::view(bitmap).format()};
  for (const Tiling& tiling : index.levels()) {
    const size_t first = index.tiles.size();
    if (first > 0) bitmap = halved(Bitmap::view(bitmap), texture.is_srgb, tiling.grid);
    index.tiles.resize(first + tiling.count());
    tbb::parallel_for(0, tiling.count(), [&](int tile) {
      index.tiles[first + tile] = blobs.put(tile_of(Bitmap::view(bitmap), tiling.rect(tile)));
    });
  }
  return index;
}

}  // namespace kiln
