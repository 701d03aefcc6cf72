#pragma once

#include <functional>
#include <map>
#include <memory>

#include "core/bitmap.h"
#include "core/parameter.h"
#include "core/value.h"
#include "shaders/families.h"
#include "shaders/surface.h"

namespace kiln {
class TileLoader;
}

namespace kiln::KILN_ISA {

// Finds the pictures that materials name, while they are made. Those that share a picture share its memory.
class FindBitmap {
 public:
  FindBitmap() = default;
  // `blobs` must outlast it. Only mipmaps need `tiles`.
  explicit FindBitmap(BlobSource& blobs, std::shared_ptr<TileLoader> tiles = nullptr)
      : blobs_(&blobs), tiles_(std::move(tiles)) {}

  Bitmap operator()(const Hash& name) const { return Bitmap(blob(name)); }
  // A Bitmap's or a Mipmap's.
  Blob blob(const Hash& name) const;
  const std::shared_ptr<TileLoader>& tiles() const { return tiles_; }

 private:
  BlobSource* blobs_ = nullptr;
  std::shared_ptr<TileLoader> tiles_;
  mutable std::map<Hash, Blob> found_;
};

// Pictures of colours are sRGB. Those of normals and numbers are linear.
enum class TextureUse : uint8_t { kColor, kData };

class Texture {
 public:
  virtual ~Texture() = default;

  virtual Color color(const TexturePoint& point) const = 0;
  virtual Float number(const TexturePoint& point) const { return color(point).x; }
  // The distance in metres over which a bump map's slope is measured.
  virtual Float detail_size(const Surface& surface) const = 0;
};

// Each file in shaders/textures defines one, named <file>_texture.
struct TextureType {
  Declaration declaration;
  std::unique_ptr<Texture> (*create)(const Value& parameters, TextureUse use, const FindBitmap& find_bitmap);
};
std::span<const TextureType* const> texture_types();

template <class Kind>
std::unique_ptr<Texture> create_texture(const Value& parameters, TextureUse use, const FindBitmap& find_bitmap) {
  return std::make_unique<Kind>(parameters, use, find_bitmap);
}

// Whether a checked material has a shader node anywhere in it.
bool has_shader_node(const Value& parameters);
// The point's own, or what can be told of one without it.
ShadingPoint shading_point_at(const TexturePoint& point);

// A kColorMap or kNumberMap parameter: a constant or a texture. An absent one is zero.
class Map {
 public:
  Map(const Value& parameter, TextureUse use, const FindBitmap& find_bitmap);

  const Texture* texture() const { return texture_.get(); }
  bool is_constant(float value) const { return !texture_ && constant_ == glm::vec3(value); }

 protected:
  glm::vec3 constant_{0};
  std::unique_ptr<Texture> texture_;
};

struct ColorMap : Map {
  ColorMap(const Value& parameter, const FindBitmap& find_bitmap, TextureUse use = TextureUse::kColor)
      : Map(parameter, use, find_bitmap) {}
  KILN_INLINE Color operator()(const TexturePoint& point) const {
    return texture_ ? texture_->color(point) : Color(constant_);
  }
};

struct NumberMap : Map {
  NumberMap(const Value& parameter, const FindBitmap& find_bitmap) : Map(parameter, TextureUse::kData, find_bitmap) {}
  KILN_INLINE Float operator()(const TexturePoint& point) const {
    return texture_ ? texture_->number(point) : Float(constant_.x);
  }
};

constexpr Parameter color_map(std::string_view name, std::string_view fallback, std::string_view help) {
  return {.name = name,
          .type = Type::kColorMap,
          .fallback = fallback,
          .range = {0, 1e9},
          .family = texture_family,
          .help = help};
}

constexpr Parameter number_map(std::string_view name, std::string_view fallback, Range range, std::string_view help) {
  return {.name = name,
          .type = Type::kNumberMap,
          .fallback = fallback,
          .range = range,
          .family = texture_family,
          .help = help};
}

}  // namespace kiln::KILN_ISA
