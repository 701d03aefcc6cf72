#include "editor/brush_pictures.h"

#include <cstring>

#include "core/at_exit.h"
#include "core/bitmap.h"
#include "core/read_file.h"
#include "core/text.h"
#include "image_io/decoders.h"
#include "picture/formats/png_writer.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {
namespace {

void check_size(Size size) {
  if (std::min(size.width, size.height) < 2 || std::max(size.width, size.height) > kLargestPaintedSide)
    throw InputError("the brush takes pictures of 2 to {} pixels a side", kLargestPaintedSide);
}

// From 0 to 65,535.
template <class Sample>
std::vector<float> greys_of(const Bitmap& bitmap) {
  constexpr Sample kWhite = std::numeric_limits<Sample>::max();
  constexpr int kScale = std::numeric_limits<uint16_t>::max() / kWhite;
  std::vector<float> greys(bitmap.size().area());
  const auto* texel = static_cast<const Sample*>(bitmap.texels());
  for (float& grey : greys) {
    if (texel[0] != texel[1] || texel[0] != texel[2] || texel[3] != kWhite)
      throw InputError("it has colour or transparency, which the brush would lose");
    grey = static_cast<float>(texel[0] * kScale);
    texel += 4;
  }
  return greys;
}

}  // namespace

Hash store_painting(JobFolder& folder, Size size, std::string_view samples) {
  check_size(size);
  std::vector<uint16_t> rows(size.area());
  if (samples.size() != rows.size() * sizeof(uint16_t)) throw InputError("the samples do not fill the picture");
  std::memcpy(rows.data(), samples.data(), samples.size());
  const std::filesystem::path path = folder.scratch(random_hex(8) + ".png");
  const AtExit remove([&] {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  });
  PngWriter writer(path, size, {.channels = 1, .bits = 16});
  writer.write(std::span<const uint16_t>(rows));
  writer.commit();
  return folder.keep_picture(read_file(path));
}

void send_painting(JobFolder& folder, const std::string& name, const std::string& unsaved, const Packet::Sink& sink) {
  const std::string content =
      read_file(unsaved.empty() ? folder.inside(name) : folder.picture(Hash::from_hex(unsaved)));
  reading(shown(name), [&] {
    const DecodedImage decoded = decode_png(content);
    const Bitmap bitmap = Bitmap::view(decoded.bitmap);
    check_size(bitmap.size());
    Packet packet;
    const Value samples =
        packet.add(bitmap.format() == TexelFormat::kRgba8 ? greys_of<uint8_t>(bitmap) : greys_of<uint16_t>(bitmap));
    packet.send(
        sink, "painting",
        Value::object(
            {{"hash", folder.keep_picture(content).hex()}, {"size", pair_of(bitmap.size())}, {"samples", samples}}));
  });
}

}  // namespace kiln
