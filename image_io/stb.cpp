#include <stb/stb_image.h>

#include <climits>
#include <cstring>
#include <memory>
#include <utility>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/decoders.h"

namespace kiln {
namespace {

constexpr uint32_t kPsdProfile = 1039;

// stb makes up zeros past the end of a file, so this notices when it asks for them.
struct Source {
  // What stb asks for when it fills its buffer. Any other request is for bytes that it needs.
  static constexpr int kBufferBytes = 128;

  std::string_view rest;
  bool started = false;
  bool overrun = false;

  static int read(void* user, char* into, int wanted) {
    auto& source = *static_cast<Source*>(user);
    const auto count = static_cast<int>(source.rest.copy(into, wanted));
    source.rest.remove_prefix(count);
    std::memset(into + count, 0, wanted - count);
    // Probing for the format may look anywhere in the first buffer.
    if (!std::exchange(source.started, true)) return wanted;
    source.overrun |= count < wanted && (count == 0 || wanted != kBufferBytes);
    return count;
  }
  static void skip(void* user, int count) {
    std::string_view& rest = static_cast<Source*>(user)->rest;
    rest.remove_prefix(std::min<size_t>(count, rest.size()));
  }
  static int at_end(void* user) { return static_cast<Source*>(user)->rest.empty() ? 1 : 0; }
};

int length_of(std::string_view file) { return static_cast<int>(std::min<size_t>(file.size(), INT_MAX)); }

}  // namespace

bool is_deep_pnm(std::string_view file) {
  return file.starts_with('P') &&
         stbi_is_16_bit_from_memory(reinterpret_cast<const stbi_uc*>(file.data()), length_of(file)) != 0;
}

DecodedImage decode_with_stb(std::string_view file) {
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.data());
  Size size;
  if (stbi_info_from_memory(bytes, length_of(file), &size.width, &size.height, nullptr) == 0) {
    throw InputError("this is not a PNG, JPEG, EXR, HDR, TIFF, TGA, DDS or other picture that Kiln can read");
  }
  // A BMP whose top row comes first has a negative height.
  size.height = std::abs(std::max(size.height, -INT_MAX));
  expect_enough_bytes(file, size);
  std::string bitmap = Bitmap::allocate(size, TexelFormat::kRgba8);

  const stbi_io_callbacks callbacks{Source::read, Source::skip, Source::at_end};
  Source source{file};
  Size loaded;
  const std::unique_ptr<stbi_uc, void (*)(void*)> texels(
      stbi_load_from_callbacks(&callbacks, &source, &loaded.width, &loaded.height, nullptr, 4), stbi_image_free);
  if (source.overrun) throw InputError("the image is cut short");
  if (!texels) throw InputError("the image cannot be read: {}", stbi_failure_reason());
  if (loaded != size) throw InputError("the image is damaged: it has two sizes");
  std::memcpy(Bitmap::texels_of(bitmap), texels.get(), size.area() * 4);
  return {.bitmap = std::move(bitmap), .color = {.icc_profile = std::string(psd_resource(file, kPsdProfile))}};
}

}  // namespace kiln
