// Radiance's RGBE format. stb's reader takes only one orientation, and neither CRLF headers nor the older runs.

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <vector>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/decoders.h"

namespace kiln {
namespace {

using Rgbe = std::array<uint8_t, 4>;

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t count) {
    if (count > rest_.size()) throw InputError("the HDR image is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  uint8_t byte() { return take(1)[0]; }
  Rgbe texel() { return {byte(), byte(), byte(), byte()}; }
  std::string_view line() {
    std::string_view text = take(rest_.find('\n'));
    byte();
    if (text.ends_with('\r')) text.remove_suffix(1);
    return text;
  }

 private:
  std::string_view rest_;
};

struct Layout {
  Size size;
  bool bottom_first = false;
  bool right_first = false;
  std::optional<Primaries> primaries;
};

std::optional<Primaries> read_primaries(std::string_view numbers) {
  std::istringstream stream{std::string(numbers)};
  Primaries primaries{};
  for (glm::dvec2* xy : {&primaries.red, &primaries.green, &primaries.blue, &primaries.white}) stream >> xy->x >> xy->y;
  // Photoshop writes zeros where it has nothing to say.
  return stream && primaries.white != glm::dvec2(0) ? std::optional(primaries) : std::nullopt;
}

Layout read_header(Cursor& cursor) {
  constexpr std::string_view kPrimaries = "PRIMARIES=";
  std::optional<Primaries> primaries;
  bool is_xyz = false;
  for (std::string_view line = cursor.line(); !line.empty(); line = cursor.line()) {
    is_xyz |= line.starts_with("FORMAT=32-bit_rle_xyze");
    if (line.starts_with(kPrimaries)) primaries = read_primaries(line.substr(kPrimaries.size()));
  }
  std::istringstream resolution{std::string(cursor.line())};
  std::string down;
  std::string across;
  Size size;
  resolution >> down >> size.height >> across >> size.width;
  if (!resolution || (down != "-Y" && down != "+Y") || (across != "+X" && across != "-X")) {
    throw InputError("the HDR image's resolution line is not of the form \"-Y height +X width\"");
  }
  return {size, down == "+Y", across == "-X", is_xyz ? kCieXyz : primaries};
}

void check_run(size_t length, size_t room) {
  if (length == 0 || length > room) throw InputError("the HDR image is damaged: a run does not fit its row");
}

void read_planar_runs(Cursor& cursor, std::vector<Rgbe>& row) {
  for (int channel = 0; channel < 4; ++channel) {
    for (size_t x = 0; x < row.size();) {
      const int code = cursor.byte();
      const bool repeats = code > 128;
      const size_t length = repeats ? code - 128 : code;
      check_run(length, row.size() - x);
      const std::string_view values = cursor.take(repeats ? 1 : length);
      for (size_t i = 0; i < length; ++i) row[x++][channel] = values[repeats ? 0 : i];
    }
  }
}

// In the older encoding, a texel of (1, 1, 1, n) repeats the one before it.
void read_whole_texels(Cursor& cursor, std::vector<Rgbe>& row) {
  int shift = 0;
  for (size_t x = 1; x < row.size();) {
    const Rgbe texel = cursor.texel();
    if (texel[0] == 1 && texel[1] == 1 && texel[2] == 1 && shift <= 8) {
      const size_t length = size_t{texel[3]} << shift;
      if (length > 0) check_run(length, row.size() - x);
      std::fill_n(&row[x], length, row[x - 1]);
      x += length;
      shift += 8;
    } else {
      row[x++] = texel;
      shift = 0;
    }
  }
}

void read_row(Cursor& cursor, std::vector<Rgbe>& row) {
  row[0] = cursor.texel();
  if (row[0][0] == 2 && row[0][1] == 2 && row[0][2] * 256 + row[0][3] == std::ssize(row) && row[0][2] < 128) {
    read_planar_runs(cursor, row);
  } else {
    read_whole_texels(cursor, row);
  }
}

}  // namespace

DecodedImage decode_radiance(std::string_view file) {
  Cursor cursor(file);
  const auto [size, bottom_first, right_first, primaries] = read_header(cursor);
  expect_enough_bytes(file, size);
  std::string bitmap = Bitmap::allocate(size, TexelFormat::kRgbaFloat);

  std::array<float, 256> scales{};
  for (int exponent = 1; exponent < 256; ++exponent) scales[exponent] = std::ldexp(1.0F, exponent - 136);

  std::vector<Rgbe> row(size.width);
  for (int y = 0; y < size.height; ++y) {
    read_row(cursor, row);
    if (right_first) std::ranges::reverse(row);
    const int64_t place = bottom_first ? size.height - 1 - y : y;
    float* out = static_cast<float*>(Bitmap::texels_of(bitmap)) + place * size.width * 4;
    for (const Rgbe& texel : row) {
      for (int channel = 0; channel < 3; ++channel) {
        *out++ = std::min(static_cast<float>(texel[channel]) * scales[texel[3]], kBrightestTexel);
      }
      *out++ = 1;
    }
  }
  return {.bitmap = std::move(bitmap), .color = {.primaries = primaries}};
}

}  // namespace kiln
