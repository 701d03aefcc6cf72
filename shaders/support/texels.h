#pragma once

#include <glm/vec4.hpp>

#include "core/bitmap.h"
#include "core/wide_records.h"

namespace kiln::KILN_ISA {

enum class Wrap : uint8_t { kRepeat, kClamp, kMirror, kClip };

inline Wrap wrap_named(std::string_view name) {
  if (name == "repeat") return Wrap::kRepeat;
  if (name == "mirror") return Wrap::kMirror;
  return name == "clip" ? Wrap::kClip : Wrap::kClamp;
}

// Brings the coordinate of a picture that repeats or is mirrored into [0, 1].
KILN_INLINE Float folded(Float coordinate, Wrap wrap) {
  if (wrap == Wrap::kRepeat) return fract(coordinate);
  return wrap == Wrap::kMirror ? 2.0F * abs(0.5F * coordinate - round(0.5F * coordinate)) : coordinate;
}

// The two texels on either side of a coordinate, along one axis.
struct Neighbours {
  Int first, second;
  Float towards_second;
};

KILN_INLINE Neighbours neighbours(Float coordinate, int size, Wrap wrap) {
  const Float position = fma(saturate(folded(coordinate, wrap)), static_cast<float>(size), -0.5F);
  const Float whole = floor(position);
  // Clamped as integers too, so that no coordinate, not even NaN, reads outside the bitmap.
  const Int first = clamp(to_int(whole), -1, size - 1);
  const Int second = first + 1;
  const bool repeats = wrap == Wrap::kRepeat;
  return {select(first < 0, repeats ? size - 1 : 0, first), select(second == size, repeats ? 0 : size - 1, second),
          position - whole};
}

// decode_srgb() within 0.02%, without its logarithm: a least-squares polynomial, exact at 1.
KILN_INLINE Float decode_srgb_texel(Float encoded) {
  Float curve = 0.0F;
  for (const float term :
       {0.1183605F, -0.46598177F, 0.79197944F, -0.8253395F, 0.86003335F, 0.48470023F, 0.035396096F, 0.00085165813F})
    curve = fma(curve, encoded, term);
  return select(encoded <= 0.04045F, encoded * (1 / 12.92F), select(encoded < 1.0F, curve, 1.0F));
}

KILN_INLINE Color decode_srgb_texel(const Color& encoded) {
  return {decode_srgb_texel(encoded.x), decode_srgb_texel(encoded.y), decode_srgb_texel(encoded.z)};
}

KILN_INLINE Quad float_texel(const Bitmap& bitmap, Int index) {
  return gather_records(static_cast<const glm::vec4*>(bitmap.texels()), index);
}

// RGBA as stored, with integers scaled to [0, 1].
KILN_INLINE Quad texel(const void* texels, TexelFormat format, Int index) {
  if (format == TexelFormat::kRgbaFloat) return gather_records(static_cast<const glm::vec4*>(texels), index);
  const auto* words = static_cast<const uint32_t*>(texels);
  const auto field = [](Uint word, int shift, uint32_t most) {
    return to_float(as<Int>((word >> shift) & most)) * (1.0F / static_cast<float>(most));
  };
  if (format == TexelFormat::kRgba8) {
    const Uint word = gather(words, index);
    return {{field(word, 0, 0xff), field(word, 8, 0xff), field(word, 16, 0xff)}, field(word, 24, 0xff)};
  }
  const Uint low = gather(words, index + index);
  const Uint high = gather(words + 1, index + index);
  return {{field(low, 0, 0xffff), field(low, 16, 0xffff), field(high, 0, 0xffff)}, field(high, 16, 0xffff)};
}

KILN_INLINE Quad texel(const Bitmap& bitmap, Int index) { return texel(bitmap.texels(), bitmap.format(), index); }

// Blends what `read(index)` gives for four texels.
template <class Read>
KILN_INLINE auto bilinear(const Neighbours& column, const Neighbours& row, int width, const Read& read) {
  const Int upper = row.first * width;
  const Int lower = row.second * width;
  return mix(mix(read(upper + column.first), read(upper + column.second), column.towards_second),
             mix(read(lower + column.first), read(lower + column.second), column.towards_second), row.towards_second);
}

KILN_INLINE Int nearest(const Neighbours& pair) { return select(pair.towards_second < 0.5F, pair.first, pair.second); }

}  // namespace kiln::KILN_ISA
