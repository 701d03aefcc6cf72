#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/decoders.h"

namespace kiln {
namespace {

// Empty if the file has none.
std::string_view find_chunk(const WebPData& file, const char* type) {
  const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> chunks(WebPDemux(&file), WebPDemuxDelete);
  WebPChunkIterator found{};
  if (!chunks || WebPDemuxGetChunk(chunks.get(), type, 1, &found) == 0) return {};
  return {reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size};
}

}  // namespace

DecodedImage decode_webp(std::string_view file) {
  const WebPData data{reinterpret_cast<const uint8_t*>(file.data()), file.size()};
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(data.bytes, data.size, &features) == VP8_STATUS_OK) {
    if (features.has_animation != 0) throw InputError("the WebP image is animated; save one frame of it");
    const Size size{features.width, features.height};
    DecodedImage decoded{.bitmap = Bitmap::allocate(size, TexelFormat::kRgba8),
                         .color = {.icc_profile = std::string(find_chunk(data, "ICCP"))},
                         .orientation = read_exif(find_chunk(data, "EXIF")).orientation};
    auto* texels = static_cast<uint8_t*>(Bitmap::texels_of(decoded.bitmap));
    if (WebPDecodeRGBAInto(data.bytes, data.size, texels, size.area() * 4, size.width * 4) != nullptr) return decoded;
  }
  throw InputError("the WebP image is damaged or cut short");
}

}  // namespace kiln
